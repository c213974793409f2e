"""The ways to make a request, and the combinations that cannot exist."""

from dataclasses import dataclass

from joulegate.options.sdkconfig import Sdkconfig
from joulegate.options.symbols import PREFIX

# Neither TLS 1.3 nor a client's default list of groups has these.
_RETIRED_CURVES = ("secp192r1", "secp224r1")


@dataclass(frozen=True)
class Mode:
    """By default TLS 1.2, AES-256-GCM and a full handshake, with the device as server."""

    plain: bool = False
    tls13: bool = False
    aes_bits: int = 256
    x25519: bool = False
    mutual: bool = False
    resume: bool = False
    device_is_client: bool = False
    requests: int = 1
    """On one connection. Figures are per request."""
    needs: tuple[str, ...] = ()
    """The `CONFIG_MBEDTLS_` options that must be on."""

    @property
    def device_verifies(self) -> bool:
        """Whether the device checks its peer's certificate."""
        return self.mutual or self.device_is_client

    @property
    def device_has_key(self) -> bool:
        return not (self.plain or self.device_is_client)

    def obstacle(self, curve: str | None, sdkconfig: Sdkconfig) -> str | None:
        """Why there can be no such request with a key on this curve (None for RSA)."""
        if self.tls13 and curve in _RETIRED_CURVES:
            return f"TLS 1.3 has no {curve}"
        if self.x25519 and curve in _RETIRED_CURVES:
            return f"Python's ssl cannot offer both X25519 and {curve}"
        if self.plain:
            return None
        needs = ["TLS_CLIENT" if self.device_is_client else "TLS_SERVER", "GCM_C", *self.needs]
        if self.aes_bits == 256:  # before ESP-IDF 6, SHA-384 comes with SHA-512
            needs.append("SHA384_C" if sdkconfig.has(f"{PREFIX}SHA384_C") else "SHA512_C")
        if not self.tls13:
            needs += ["SSL_PROTO_TLS1_2", f"KEY_EXCHANGE_ECDHE_{'ECDSA' if curve else 'RSA'}"]
        return curve_obstacle(curve, sdkconfig) or _first_off(needs, sdkconfig)


def curve_obstacle(curve: str | None, sdkconfig: Sdkconfig) -> str | None:
    """Why the firmware cannot load a key on this curve."""
    return _first_off([f"ECP_DP_{curve.upper()}_ENABLED"], sdkconfig) if curve else None


def _first_off(names: list[str], sdkconfig: Sdkconfig) -> str | None:
    return sdkconfig.obstacle(PREFIX + name for name in names)


MODES = {
    "https": Mode(),
    "plain": Mode(plain=True),
    "mutual": Mode(mutual=True),
    "client": Mode(device_is_client=True),
    "resume": Mode(resume=True, needs=("SERVER_SSL_SESSION_TICKETS", "CLIENT_SSL_SESSION_TICKETS")),
    "keep_alive": Mode(requests=10),
    "tls13": Mode(tls13=True, needs=("SSL_PROTO_TLS1_3", "SSL_TLS1_3_KEXM_EPHEMERAL")),
    "aes128": Mode(aes_bits=128),
    "x25519": Mode(x25519=True, needs=("ECP_DP_CURVE25519_ENABLED",)),
}
