"""Makes test keys: for each kind, a certificate and the authority that signed it."""

from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from joulegate.config.keys import PrivateKey, files_in, key_bytes
from joulegate.files import write_atomically

HOSTNAME = "device.joulegate.test"
_WARNING = b"TEST ONLY. This key is public and protects nothing.\n"
# A board computer with no battery may boot in 1970. RFC 5280 reserves the second date for "never".
_VALID = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def write_test_key(folder: Path, name: str) -> None:
    """The authority's key is of the same kind, as in a real chain, and is thrown away."""
    key, authority_key = _generate(name), _generate(name)
    authority = f"Test authority for {name}"
    authority_id = x509.SubjectKeyIdentifier.from_public_key(authority_key.public_key())
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, False, False, False)
    ca = (
        draft(authority, authority, authority_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .add_extension(authority_id, critical=False)
    )
    uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(authority_id)
    leaf = (
        draft(HOSTNAME, authority, key)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(HOSTNAME)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        .add_extension(issuer_id, critical=False)
    )
    files = files_in(folder)
    write_atomically(files.key, _WARNING + key_bytes(key, Encoding.PEM))
    for path, unsigned in ((files.chain[0], leaf), (folder / "ca.pem", ca)):
        signed = unsigned.sign(authority_key, hashes.SHA256())
        write_atomically(path, _WARNING + signed.public_bytes(Encoding.PEM))


def _generate(name: str) -> PrivateKey:
    if name.startswith("rsa"):
        return rsa.generate_private_key(65537, int(name.removeprefix("rsa")))
    return ec.generate_private_key(getattr(ec, name.upper())())


def draft(
    subject: str | x509.Name, issuer: str | x509.Name, key: PrivateKey
) -> x509.CertificateBuilder:
    def named(name: str | x509.Name) -> x509.Name:
        if isinstance(name, x509.Name):
            return name
        organisation = x509.NameAttribute(NameOID.ORGANIZATION_NAME, "Joulegate TEST ONLY")
        return x509.Name([organisation, x509.NameAttribute(NameOID.COMMON_NAME, name)])

    serial = x509.random_serial_number()
    return x509.CertificateBuilder(named(issuer), named(subject), key.public_key(), serial, *_VALID)
