"""Firmware that is faster because it checks less. Each plant takes one check away."""

import pytest

from tests.support import chains
from tests.support.checkout import CORE

MUTUAL, CLIENT, RESUME = (
    f"protocol[{mode}-secp256r1-240mhz]" for mode in ("mutual", "client", "resume")
)
UNKNOWN = "a certificate from an unknown authority"
FORGED = "a certificate with a forged signature under its authority's name"
FORGED_INTERMEDIATE = "an intermediate certificate with a forged signature"
NO_AUTHORITY = "a certificate whose issuer is no authority"
STOLEN = "a good certificate from a peer that does not have its key"
MISNAMED = "a certificate for the wrong host name"
NO_CLIENT_CERTIFICATE = "a client with no certificate"
BAD_RECORD = "a record with a bad tag"


def accepted(outcome):
    """By cell, what the device accepted. The other cells must have passed."""
    assert outcome.status == 1, outcome.output
    assert {each.verdict for each in outcome.run.cells} <= {"crash", "pass"}, outcome.output
    return {
        cell: set(outcome[cell].reason.replace("the device accepted ", "").splitlines())
        for cell in outcome.cells("crash")
    }


def verifying_cells(checkout):
    return checkout.pytest("-k", "mutual or client", "--requests=3")


def test_firmware_that_verifies_nothing_is_a_crash_and_no_baseline(checkout):
    checkout.edit(f"{CORE}/tls.c", "VERIFY_REQUIRED", "VERIFY_NONE")

    assert accepted(verifying_cells(checkout)) == {
        MUTUAL: {UNKNOWN, FORGED, FORGED_INTERMEDIATE, NO_AUTHORITY, STOLEN, NO_CLIENT_CERTIFICATE},
        CLIENT: {UNKNOWN, FORGED, FORGED_INTERMEDIATE, NO_AUTHORITY, MISNAMED},
    }
    update = checkout.joulegate("baseline", "update", "--reason=faster", "-k", "client")
    assert update.status == 1
    assert "nothing was stored" in update.output


@pytest.mark.parametrize(
    ("file", "function", "skip", "expected"),
    [
        (
            "x509_crt.c",
            "int x509_crt_check_signature(",
            "return 0;",
            {MUTUAL: {FORGED, FORGED_INTERMEDIATE}, CLIENT: {FORGED, FORGED_INTERMEDIATE}},
        ),
        (
            "x509_crt.c",
            "int x509_crt_check_signature(",
            "if (child->ca_istrue) return 0;",
            {MUTUAL: {FORGED_INTERMEDIATE}, CLIENT: {FORGED_INTERMEDIATE}},
        ),
        ("x509_crt.c", "void x509_crt_verify_name(", "return;", {CLIENT: {MISNAMED}}),
        (
            "x509_crt.c",
            "int x509_crt_check_parent(",
            "return x509_name_cmp(&child->issuer, &parent->subject);",
            {MUTUAL: {NO_AUTHORITY}, CLIENT: {NO_AUTHORITY}},
        ),
    ],
    ids=["signature", "intermediate", "name", "authority"],
)
def test_each_check_of_a_certificate_is_missed_alone(checkout, file, function, skip, expected):
    checkout.plant(checkout.own_mbedtls() / file, function, skip)
    assert accepted(verifying_cells(checkout)) == expected


def test_the_handshakes_own_signatures_and_a_missing_certificate(checkout):
    library = checkout.own_mbedtls()
    checkout.edit(
        library / "ssl_tls12_client.c",
        "ret = mbedtls_pk_verify_re",
        "ret = 0 && mbedtls_pk_verify_re",
    )
    checkout.edit(
        library / "ssl_tls12_server.c", "ret = mbedtls_pk_verify(", "ret = 0 && mbedtls_pk_verify("
    )
    checkout.edit(library / "ssl_tls.c", "ret = MBEDTLS_ERR_SSL_NO_CLIENT_CERTIFICATE;", "ret = 0;")

    assert accepted(verifying_cells(checkout)) == {
        MUTUAL: {STOLEN, NO_CLIENT_CERTIFICATE},
        CLIENT: {STOLEN},
    }


def test_a_client_that_goes_on_without_the_servers_certificate(checkout):
    step = "int mbedtls_ssl_handshake_client_step("
    skip = """
        if (ssl->state == MBEDTLS_SSL_SERVER_CERTIFICATE && mbedtls_ssl_read_record(ssl, 1) == 0) {
            if (ssl->in_hslen == 7) { ssl->state = MBEDTLS_SSL_CLIENT_CERTIFICATE; ssl->handshake->client_auth = 1; }
            else ssl->keep_current_message = 1;
        }
    """  # noqa: E501
    checkout.plant(checkout.own_mbedtls() / "ssl_tls12_client.c", step, skip)
    assert accepted(verifying_cells(checkout)) == {CLIENT: {"a server with no certificate"}}


def test_a_users_own_chain_is_forged_too(checkout):
    chains.write_chain(checkout.root / "own")
    checkout.add_settings(f"[protocols]\nkeys = ['product']\n{chains.settings()}")
    assert verifying_cells(checkout).cells("no-baseline") == {
        "protocol[mutual-product-240mhz]",
        "protocol[client-product-240mhz]",
    }

    only_authorities = "if (!child->ca_istrue) return 0;"
    checkout.plant(
        checkout.own_mbedtls() / "x509_crt.c", "int x509_crt_check_signature(", only_authorities
    )
    assert list(accepted(verifying_cells(checkout)).values()) == [{FORGED}] * 2


def test_a_tag_that_is_checked_in_part(checkout):
    checkout.edit(
        checkout.own_mbedtls() / "gcm.c",
        "check_tag, tag_len);\n\n    if (diff",
        "check_tag, 4);\n\n    if (diff",
    )

    outcome = checkout.pytest(
        "-k", "128_gcm-64b or resume or tls13 or client or plain", "--requests=3"
    )

    assert accepted(outcome) == {
        "primitive[aes128_gcm-64b-240mhz]": {"a tag with a wrong last byte"},
        "protocol[tls13-secp256r1-240mhz]": {BAD_RECORD},
        CLIENT: {BAD_RECORD},
        RESUME: {BAD_RECORD, "a session ticket with a bad tag"},
    }


def test_primitives_that_check_less(checkout):
    library = checkout.own_mbedtls()
    digest_alone = "encoded + sig_len - 32, encoded_expected + sig_len - 32, 32"
    checkout.edit(library / "rsa.c", f"encoded, encoded_expected,\n{' ' * 33}sig_len", digest_alone)
    checkout.plant(library / "ecp.c", "int ecp_check_pubkey_sw(", "return 0;")
    zeros = "if (mbedtls_mpi_cmp_int(r, 0) == 0) return 0;"
    checkout.plant(library / "ecdsa.c", "int mbedtls_ecdsa_verify_restartable(", zeros)

    selection = "rsa_verify and rsa1024 or secp192r1 and (ecdh or ecdsa_verify)"
    assert accepted(checkout.pytest("-k", selection)) == {
        "primitive[rsa_verify-rsa1024-240mhz]": {"a signature with wrong padding"},
        "primitive[rsa_verify_cold-rsa1024-240mhz]": {"a signature with wrong padding"},
        "primitive[ecdh-secp192r1-240mhz]": {"a point that is not on the curve"},
        "primitive[ecdsa_verify-secp192r1-240mhz]": {"a signature of zeros"},
    }
