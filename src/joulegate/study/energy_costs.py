"""The arithmetic of Wander et al. (2005), on a device's samples. All energies are the device's."""

from collections.abc import Mapping
from dataclasses import dataclass

from joulegate.config.settings import BODY_LIMIT_BYTES
from joulegate.records.metrics import CYCLES, ENERGY, Samples
from joulegate.study import Mean, mean_cost

SMALL_BYTES = 32
_CHALLENGE_BYTES, _ID_BYTES = 16, 4


def is_rsa(key: str) -> bool:
    return key.startswith("rsa")


def signature_bytes(key: str) -> int:
    bits = int(key.removeprefix("rsa").removeprefix("secp").removesuffix("r1"))
    return bits // 8 * (1 if is_rsa(key) else 2)


@dataclass(frozen=True)
class Costs:
    samples: Mapping[tuple[str, str | int], Samples]
    """By operation and key, or by mode and the body's size."""
    mhz: int
    supply_volts: float | None = None
    """Where the energies were measured."""

    def sign(self, key: str) -> Mean:
        return self._mj("sign", key)

    def verify(self, key: str) -> Mean:
        return self._mj("verify", key)

    def exchange_client(self, key: str) -> Mean:
        """To encrypt a secret with RSA is the same exponentiation as to verify."""
        return self._mj("verify" if is_rsa(key) else "ecdh", key)

    def exchange_server(self, key: str) -> Mean:
        """To decrypt it is the same as to sign."""
        return self._mj("sign" if is_rsa(key) else "ecdh", key)

    def challenge(self, key: str) -> Mean:
        """To hear a challenge, sign it, and send an id and the signature."""
        radio_mj = self.byte_mj("plain") * (_CHALLENGE_BYTES + _ID_BYTES + signature_bytes(key))
        return self.sign(key)._replace(value=self.sign(key).value + radio_mj)

    def handshake(self, key: str) -> Mean:
        return self._mj("mutual", key)

    def computation_mj(self, key: str) -> float:
        """The handshake's cycles, at the energy that a cycle of signing takes."""
        signing, handshake = (
            mean_cost(self.samples[name, key], CYCLES).value for name in ("sign", "mutual")
        )
        return min(self.sign(key).value * handshake / signing, self.handshake(key).value)

    def byte_mj(self, mode: str) -> float:
        """What one more byte of the body costs."""
        extra_mj = self._mj(mode, BODY_LIMIT_BYTES).value - self._mj(mode, SMALL_BYTES).value
        return extra_mj / (BODY_LIMIT_BYTES - SMALL_BYTES)

    def handshake_share(self, key: str, payload_bytes: float) -> float:
        handshake_mj = self.handshake(key).value
        return handshake_mj / (handshake_mj + payload_bytes * self.byte_mj("keep_alive"))

    def payload_bytes(self, key: str, share: float) -> float:
        """The payload at which the handshake has fallen to this share of the energy."""
        return self.handshake(key).value * (1 / share - 1) / self.byte_mj("keep_alive")

    def _mj(self, name: str, of: str | int) -> Mean:
        return mean_cost(self.samples[name, of], ENERGY)
