"""The host's TLS settings for an exchange, and its checks on what was negotiated."""

import ssl
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding

from joulegate.config.keys import certificate_bytes, key_bytes
from joulegate.device.exchange import Exchange
from joulegate.errors import Crash, RigFault, UsageError

OPENSSL_VERSION = " ".join(ssl.OPENSSL_VERSION.split()[:2])
_OPENSSL_CURVES = {"secp192r1": "prime192v1", "secp256r1": "prime256v1"}


def host_context(exchange: Exchange) -> ssl.SSLContext:
    mode, identity = exchange.mode, exchange.identity
    serving = mode.device_is_client
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if serving else ssl.PROTOCOL_TLS_CLIENT)
    version = ssl.TLSVersion.TLSv1_3 if mode.tls13 else ssl.TLSVersion.TLSv1_2
    context.minimum_version = context.maximum_version = version
    # Level 1 lets RSA-1024 and secp192r1 through. Only the device can pin a TLS 1.3 suite.
    context.set_ciphers(f"{'ECDHE+AESGCM' if mode.tls13 else exchange.suite}:@SECLEVEL=1")
    if not mode.x25519:
        _offer_only(context, exchange.curve)
    if not mode.resume:
        context.options |= ssl.OP_NO_TICKET
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=certificate_bytes(identity.trust, Encoding.DER))
    if serving or mode.mutual:
        with tempfile.TemporaryDirectory() as private:  # ssl reads keys only from files
            path = Path(private, "identity.pem")
            chain = certificate_bytes(identity.chain, Encoding.PEM)
            path.write_bytes(key_bytes(identity.key, Encoding.PEM) + chain)
            context.load_cert_chain(path)
    return context


def openssl_name(curve: str) -> str:
    return _OPENSSL_CURVES.get(curve, curve)


def _offer_only(context: ssl.SSLContext, curve: str) -> None:
    try:
        context.set_ecdh_curve(openssl_name(curve))
    except (ValueError, ssl.SSLError) as error:
        raise _lacks(curve) from error


def _lacks(curve: str) -> RigFault:
    return RigFault(
        f"this Python's {OPENSSL_VERSION} has no {curve} for TLS; use a Python built on "
        "OpenSSL 3, or take the key out of joulegate.toml"
    )


def check_session(connection: ssl.SSLSocket, exchange: Exchange, resumed: bool) -> None:
    suite, _, _ = connection.cipher() or ("none", "", 0)
    if suite != exchange.suite:
        raise Crash(f"the device negotiated {suite}, not {exchange.suite}")
    if connection.session_reused != resumed:
        raise Crash(
            "the session was not resumed" if resumed else "the handshake was not a full one"
        )


def classify(error: OSError, exchange: Exchange) -> Exception:
    """Whose fault a failed connection is, as far as the host can tell."""
    if isinstance(error, ssl.SSLCertVerificationError) and "signature" not in error.verify_message:
        # The device sends the chain as it was given, so the fault is in the files.
        return UsageError(f"the key's certificate does not verify: {error.verify_message}")
    if getattr(error, "reason", None) in ("NO_CIPHERS_AVAILABLE", "NO_SUITABLE_GROUPS"):
        return _lacks(exchange.curve)
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        return Crash(f"TLS failed: {error.reason or error}")
    return RigFault(f"the connection to the device failed ({error}); check the access point")
