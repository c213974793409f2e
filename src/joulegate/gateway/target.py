"""What a cell asks of a server."""

from dataclasses import dataclass

from joulegate.device.exchange import Exchange

TIMEOUT_S = 10
"""A server that is silent for this long has hung."""


@dataclass(frozen=True)
class Target:
    url: str
    exchange: Exchange
    """The suite, the kind of key and the body. A `body_bytes` of 0 allows any body."""
    gzip: bool = False
    ours: bool = True
    """We started the server, so its certificate and body are known to the byte."""

    @property
    def suite(self) -> str | None:
        return None if self.exchange.mode.plain else self.exchange.suite

    @property
    def headers(self) -> list[str]:
        return ["Accept-Encoding: gzip"] if self.gzip else []
