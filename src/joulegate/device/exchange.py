"""One kind of request, as both ends must agree on it."""

from dataclasses import dataclass
from functools import cached_property

from joulegate.config.keys import CURVE_IDS, Identity
from joulegate.device.modes import Mode

_TLS_1_2, _TLS_1_3 = 0x0303, 0x0304
_X25519 = 29
_REQUEST = b"GET / HTTP/1.1\r\nHost: joulegate\r\nConnection: %s\r\n\r\n"
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
# By OpenSSL's name, their numbers in TLS.
_SUITE_IDS = {
    "ECDHE-ECDSA-AES128-GCM-SHA256": 0xC02B,
    "ECDHE-ECDSA-AES256-GCM-SHA384": 0xC02C,
    "ECDHE-RSA-AES128-GCM-SHA256": 0xC02F,
    "ECDHE-RSA-AES256-GCM-SHA384": 0xC030,
    "TLS_AES_256_GCM_SHA384": 0x1302,
}


@dataclass(frozen=True)
class Exchange:
    mode: Mode
    identity: Identity
    """Both ends use the same one. Plain HTTP uses none of it."""
    payload: bytes
    body_bytes: int
    """A body longer than the payload repeats it."""

    @cached_property
    def body(self) -> bytes:
        return (self.payload * (self.body_bytes // len(self.payload) + 1))[: self.body_bytes]

    @staticmethod
    def request(last: bool = True) -> bytes:
        return _REQUEST % (b"close" if last else b"keep-alive")

    @property
    def response(self) -> bytes:
        return _RESPONSE % (len(self.body), self.body)

    @property
    def suite(self) -> str:
        if self.mode.tls13:
            return "TLS_AES_256_GCM_SHA384"
        signature = "ECDSA" if self.identity.curve else "RSA"
        digest_bits = {128: 256, 256: 384}[self.mode.aes_bits]
        return f"ECDHE-{signature}-AES{self.mode.aes_bits}-GCM-SHA{digest_bits}"

    @property
    def curve(self) -> str:
        """For ECDHE, unless the mode is X25519."""
        return self.identity.curve or "secp256r1"

    def device_fields(self) -> dict[str, int | str]:
        mode = self.mode
        if mode.plain:
            return {"bytes": self.body_bytes, "version": 0}
        return {
            "bytes": self.body_bytes,
            "version": _TLS_1_3 if mode.tls13 else _TLS_1_2,
            "suite": _SUITE_IDS[self.suite],
            "group": _X25519 if mode.x25519 else CURVE_IDS[self.curve],
            "client": mode.device_is_client,
            "verify": mode.device_verifies,
            "tickets": mode.resume,
            "hostname": self.identity.hostname,
        }
