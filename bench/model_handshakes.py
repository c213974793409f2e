"""The published handshakes that can be repeated like for like, and the same on the virtual rig.

They are sweetlilmre's, from docs/research/mbedtls4-perf-spike.md in github.com/sweetlilmre/smolbase
at 0b3210f: an ESP32 at 240 MHz and -Os, with ESP-IDF v6.0.2 and its Mbed TLS 4.1.0, connects to
api.github.com by TLS 1.2 from core 1. Its logs give 49 to 72 ms for TCP's round trip, so the rig's
network is left as it is. None of them is in the fit.
"""

from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from bench.model_timings import HERE, MHZ
from joulegate.certs import draft
from joulegate.certs.seeded import seeded_key
from joulegate.config.keys import Identity
from joulegate.config.options import Options
from joulegate.config.project import load_project
from joulegate.device.exchange import Exchange
from joulegate.device.modes import Mode
from joulegate.device.peer import Peer
from joulegate.rigs.virtual.model import ROUND_TRIP_S
from joulegate.rigs.virtual.rig import VirtualRig
from joulegate.workloads.boot import boot

_HOST = "api.example.com"
# GitHub's chain in that repository's src/core/spike_chain.h, and then the root.
_CURVES = {_HOST: 256, "Issuing CA": 256, "Cross-signed root": 384, "Root": 384}
_CONNECTIONS = 5


@dataclass(frozen=True)
class Handshake:
    options_off: tuple[str, ...]
    ms: float


PUBLISHED = (
    Handshake(("HARDWARE_MPI",), 2140),  # its section 2.3: the mean of two
    Handshake(("HARDWARE_MPI", "ECP_FIXED_POINT_OPTIM"), 2735),  # its open item 3
    Handshake(("ECP_FIXED_POINT_OPTIM",), 4063),  # the same; 4,512 to 4,702 in its section 2.8
)


def server() -> Identity:
    keys = {
        name: seeded_key(f"secp{bits}r1", depth)
        for depth, (name, bits) in enumerate(_CURVES.items())
    }
    certificates = []
    for name, issuer in pairwise([*_CURVES, "Root"]):
        is_leaf = name == _HOST
        extension = (
            x509.SubjectAlternativeName([x509.DNSName(name)])
            if is_leaf
            else x509.BasicConstraints(ca=True, path_length=None)
        )
        unsigned = draft(name, issuer, keys[name]).add_extension(extension, critical=not is_leaf)
        digest = hashes.SHA256() if _CURVES[issuer] == 256 else hashes.SHA384()
        certificates.append(unsigned.sign(keys[issuer], digest))
    *chain, root = certificates
    return Identity(keys[_HOST], tuple(chain), (root,), _HOST)


def modelled_ms(handshake: Handshake, mbedtls: Path) -> float:
    """From TCP's first packet to the end of the handshake, with the bundled toolchain."""
    off = [f"CONFIG_MBEDTLS_{name}=n" for name in ("SSL_PROTO_TLS1_3", *handshake.options_off)]
    project = load_project(Options("virtual", off), HERE).with_options(mbedtls_src=mbedtls)
    exchange = Exchange(Mode(device_is_client=True, pinned=False), server(), b"{}", 0)
    with closing(VirtualRig(project)) as rig:
        rig.load(rig.toolchain.build(project))
        device, peer = boot(rig, MHZ), Peer(exchange, rig.clock)
        device.store(exchange)
        device.configure(exchange)
        accounts = [peer.connect(device)[2] for _ in range(_CONNECTIONS)]
    ends = (step.began_cycles for each in accounts for step in each.steps if step.name == "http")
    return 1000 * ROUND_TRIP_S + mean(ends) / MHZ / 1000  # the account begins once TCP is up
