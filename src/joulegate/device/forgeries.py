"""Credentials that no device may accept, made from a good key and chain without their authority."""

import ssl
from collections.abc import Iterator
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding

from joulegate.certs import draft
from joulegate.config.keys import Identity, key_bytes
from joulegate.device.tls import credentials

_ROOT, _INTERMEDIATE = "Made-up root", "Made-up intermediate"


class Forgery(NamedTuple):
    fault: str
    credentials: bytes
    trust: x509.Certificate | None = None
    """A made-up root for the device to trust, where the fault takes the root's key to make."""


def forgeries(identity: Identity) -> Iterator[Forgery]:
    """All of them are for the identity's host name. Its key stands in for every authority's."""

    def certificate(subject: str, issuer: str, extension: x509.ExtensionType) -> x509.Certificate:
        unsigned = draft(subject, issuer, identity.key).add_extension(extension, critical=False)
        return unsigned.sign(identity.key, hashes.SHA256())

    def authority(name: str, ca: bool = True) -> x509.Certificate:
        return certificate(name, _ROOT, x509.BasicConstraints(ca=ca, path_length=None))

    key = key_bytes(identity.key, Encoding.PEM)
    root, intermediate = authority(_ROOT), authority(_INTERMEDIATE)
    names = x509.SubjectAlternativeName([x509.DNSName(identity.hostname)])
    leaf = certificate("Impostor", _INTERMEDIATE, names)

    yield Forgery(
        "a certificate from an unknown authority", credentials(key, [leaf, intermediate, root])
    )
    yield Forgery(
        "a certificate with a forged signature under its authority's name",
        credentials(key, [_altered(identity.chain[0]), *identity.chain[1:]]),
    )
    yield Forgery(
        "an intermediate certificate with a forged signature",
        credentials(key, [leaf, _altered(intermediate)]),
        root,
    )
    yield Forgery(
        "a certificate whose issuer is no authority",
        credentials(key, [leaf, authority(_INTERMEDIATE, ca=False)]),
        root,
    )
    yield Forgery(
        "a good certificate from a peer that does not have its key",
        credentials(_wrong_secret(identity), identity.chain),
    )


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
