import shutil

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from joulegate.cli import main
from joulegate.config.keys import files_in, read_identity
from joulegate.config.settings import TEST_KEYS
from joulegate.errors import UsageError
from joulegate.paths import ASSETS

CERTS = ASSETS / "certs"


@pytest.fixture
def files(tmp_path):
    return files_in(shutil.copytree(CERTS / "secp256r1", tmp_path / "key"))


def pem(key, encryption):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )


@pytest.mark.parametrize("name", TEST_KEYS)
def test_a_test_key_is_what_it_is_called_says_so_and_never_expires(name):
    identity = read_identity(files_in(CERTS / name))
    assert name == (identity.curve or f"rsa{identity.key.key_size}")
    identity.chain[0].verify_directly_issued_by(identity.trust[0])
    for certificate in (*identity.chain, *identity.trust):
        assert "TEST ONLY" in certificate.subject.rfc4514_string()
        assert certificate.not_valid_before_utc.year == 1970
        assert certificate.not_valid_after_utc.year == 9999


def test_pem_saved_on_windows_reads_the_same(files):
    clean = read_identity(files)
    for path in (files.key, *files.chain, files.trust):
        blocks = path.read_bytes().partition(b"\n")[2]
        path.write_bytes(b"\xef\xbb\xbf" + blocks.replace(b"\n", b"\r\n"))
    saved = read_identity(files)
    assert (saved.key_der, saved.chain, saved.trust) == (clean.key_der, clean.chain, clean.trust)


def test_unusable_keys_are_refused_by_name(files):
    locked = pem(read_identity(files).key, serialization.BestAvailableEncryption(b"secret"))
    for content, message in [
        (locked, "is encrypted"),
        (pem(ed25519.Ed25519PrivateKey.generate(), serialization.NoEncryption()), "use RSA of"),
        (files.chain[0].read_bytes(), "not a private key"),
        ((CERTS / "secp384r1" / "key.pem").read_bytes(), "is not that of"),
        (bytes(40_000), "larger than the limit"),
    ]:
        files.key.write_bytes(content)
        with pytest.raises(UsageError, match=message):
            read_identity(files)


def test_certs_makes_new_keys_and_replaces_none_unasked(tmp_path):
    def certs(*arguments):
        return CliRunner().invoke(main, ["certs", "prime256v1", "--out", tmp_path, *arguments])

    def key():
        return read_identity(files_in(tmp_path / "secp256r1")).key_der

    assert certs().exit_code == 0
    first = key()
    assert (certs().exit_code, key()) == (4, first)
    assert certs("--force").exit_code == 0
    assert key() != first
