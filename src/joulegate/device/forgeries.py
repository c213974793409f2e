"""Credentials that no device may accept, made from a good key and chain without their authority."""

import ssl
from collections.abc import Iterator

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding

from joulegate.certs import draft
from joulegate.config.keys import Identity, extension_of, key_bytes
from joulegate.device.tls import credentials

_STRANGER = "Unknown authority"


def forgeries(identity: Identity) -> Iterator[tuple[str, bytes]]:
    """What is wrong with each, and its key and chain as PEM."""
    key, chain = key_bytes(identity.key, Encoding.PEM), identity.chain
    leaf = chain[0]

    stranger = (
        draft(_STRANGER, _STRANGER, identity.key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(identity.key, hashes.SHA256())
    )
    yield (
        "a certificate from an unknown authority",
        credentials(key, [_issued_by(stranger, identity), stranger]),
    )

    for at, certificate in enumerate(chain):
        if at and certificate in identity.trust:
            break  # no verifier looks further
        which = "an intermediate certificate" if at else "a certificate"
        yield (
            f"{which} with a forged signature under its authority's name",
            credentials(key, [*chain[:at], _altered(certificate), *chain[at + 1 :]]),
        )

    constraints = extension_of(leaf, x509.BasicConstraints)
    if leaf not in identity.trust and not (constraints and constraints.ca):
        yield (
            "a certificate whose issuer is no authority",
            credentials(key, [_issued_by(leaf, identity), *chain]),
        )

    yield (
        "a good certificate from a peer that does not have its key",
        credentials(_wrong_secret(identity), chain),
    )


def _issued_by(issuer: x509.Certificate, identity: Identity) -> x509.Certificate:
    """A certificate for the identity's key and host name. `issuer` must have that key too."""
    builder = x509.CertificateBuilder(
        issuer_name=issuer.subject,
        subject_name=x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Impostor")]),
        public_key=identity.key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=issuer.not_valid_before_utc,
        not_valid_after=issuer.not_valid_after_utc,
    )
    names = extension_of(identity.chain[0], x509.SubjectAlternativeName)
    names = names or x509.SubjectAlternativeName([x509.DNSName(identity.hostname)])
    return builder.add_extension(names, critical=False).sign(identity.key, hashes.SHA256())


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
