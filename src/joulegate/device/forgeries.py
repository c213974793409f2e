"""Credentials that no device may accept, made from a good key and chain without their authority."""

import ssl
from collections.abc import Iterator
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding

from joulegate.certs import draft
from joulegate.config.keys import Identity, PrivateKey, files_in, key_bytes, read_identity
from joulegate.device.tls import credentials
from joulegate.paths import ASSETS

_ROOT, _INTERMEDIATE, _IMPOSTOR = "Made-up root", "Made-up intermediate", "Impostor"


class Forgery(NamedTuple):
    fault: str
    credentials: bytes
    trust: x509.Certificate | None = None
    """A made-up root for the device to trust, where the fault takes the root's key to make."""


def forgeries(identity: Identity) -> Iterator[Forgery]:
    """All of them are for the identity's key and host name."""
    key = key_bytes(identity.key, Encoding.PEM)
    names = x509.SubjectAlternativeName([x509.DNSName(identity.hostname)])

    def leaf(issuer: str | x509.Name, signer: PrivateKey = identity.key) -> x509.Certificate:
        unsigned = draft(_IMPOSTOR, issuer, identity.key).add_extension(names, critical=False)
        return unsigned.sign(signer, hashes.SHA256())

    def authority(
        name: str | x509.Name,
        issuer: str | x509.Name,
        own: PrivateKey = identity.key,
        ca: bool = True,
    ) -> x509.Certificate:
        constraints = x509.BasicConstraints(ca=ca, path_length=None)
        unsigned = draft(name, issuer, own).add_extension(constraints, critical=False)
        return unsigned.sign(own, hashes.SHA256())

    root, intermediate = authority(_ROOT, _ROOT), authority(_INTERMEDIATE, _ROOT)
    trusted = identity.trust[0].subject
    other_kind, other_key = ("RSA", "rsa1024") if identity.curve else ("ECDSA", "secp256r1")
    other = read_identity(files_in(ASSETS / "certs" / other_key)).key
    for fault, chain, trust in (
        (
            "a certificate from an unknown authority",
            [leaf(_INTERMEDIATE), intermediate, root],
            None,
        ),
        ("a self-signed certificate", [leaf(_IMPOSTOR)], None),
        (
            "a certificate with a forged signature",
            [_altered(identity.chain[0]), *identity.chain[1:]],
            None,
        ),
        (
            "a certificate from an impostor with the trusted authority's name",
            [leaf(trusted, other), authority(trusted, trusted, other)],
            None,
        ),
        (
            f"a certificate with a forged {other_kind} signature",
            [_altered(leaf(_ROOT, other))],
            authority(_ROOT, _ROOT, other),
        ),
        (
            "an intermediate certificate with a forged signature",
            [leaf(_INTERMEDIATE), _altered(intermediate)],
            root,
        ),
        (
            "a certificate whose issuer is no authority",
            [leaf(_INTERMEDIATE), authority(_INTERMEDIATE, _ROOT, ca=False)],
            root,
        ),
    ):
        yield Forgery(fault, credentials(key, chain), trust)
    yield Forgery(
        "a good certificate from a peer that does not have its key",
        credentials(_wrong_secret(identity), identity.chain),
    )


def flipped(data: bytes, at: int) -> bytes:
    """With one bit of that byte turned over."""
    damaged = bytearray(data)
    damaged[at] ^= 1
    return bytes(damaged)


def _altered(certificate: x509.Certificate) -> x509.Certificate:
    """With another serial number. Its signature is then well formed, but is of other content."""
    der = bytearray(certificate.public_bytes(Encoding.DER))
    at = der.index(certificate.tbs_certificate_bytes)
    at += 2 + (der[at + 1] & 0x7F if der[at + 1] & 0x80 else 0)  # past the SEQUENCE's head
    if der[at] == 0xA0:  # and past the version
        at += 2 + der[at + 1]
    der[at + 1 + der[at + 1]] ^= 2
    return x509.load_der_x509_certificate(bytes(der))


def _wrong_secret(identity: Identity) -> bytes:
    """The key with its public half intact, which is all that OpenSSL matches to a certificate."""
    if isinstance(identity.key, rsa.RSAPrivateKey):
        numbers = identity.key.private_numbers()
        secrets = [numbers.d, numbers.dmp1]
    else:
        secrets = [identity.key.private_numbers().private_value]
    der = identity.key_der
    for secret in secrets:
        size = (secret.bit_length() + 7) // 8
        der = der.replace(secret.to_bytes(size), (secret ^ 2).to_bytes(size))
    label = "EC PRIVATE KEY" if identity.curve else "RSA PRIVATE KEY"
    return ssl.DER_cert_to_PEM_cert(der).replace("CERTIFICATE", label).encode()
