"""The tables of joulegate.toml."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    StringConstraints,
    model_validator,
)

from joulegate.config.base import KeyName, ProjectPath, Table, UnknownName
from joulegate.config.battery import Battery
from joulegate.config.board import BoardSettings
from joulegate.config.firmware import Firmware
from joulegate.config.gateway import PLAIN, GatewaySettings
from joulegate.config.gating import Gating
from joulegate.config.rig import RigTable

TEST_KEYS = ("rsa1024", "rsa2048", "rsa3072", "secp192r1", "secp224r1", "secp256r1", "secp384r1")
CLOCKS_MHZ = (80, 160, 240)
BODY_LIMIT_BYTES = 128 * 1024
PAYLOAD_LIMIT_BYTES = 32 * 1024
"""What the device holds in RAM. A longer body repeats the payload."""


def check_clock(mhz: int) -> int:
    if mhz not in CLOCKS_MHZ:
        raise ValueError(f"the ESP32 runs Wi-Fi at 80, 160 or 240 MHz, not {mhz}")
    return mhz


def _distinct(values: list[object]) -> list[object]:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{value} is there twice")
    return values


def _known_kind(table: object) -> object:
    kinds = ["virtual", "board", "gateway"]
    if isinstance(table, dict) and "kind" not in table:
        raise ValueError(f"a rig needs a kind: {', '.join(kinds)}")
    if isinstance(table, dict) and table["kind"] not in kinds:
        raise UnknownName("kind", str(table["kind"]), kinds)
    return table


Distinct = AfterValidator(_distinct)
Clocks = Annotated[list[Annotated[int, AfterValidator(check_clock)]], Field(min_length=1), Distinct]
Keys = Annotated[list[KeyName], Field(min_length=1), Distinct]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Matrix(Table):
    keys: Keys = list(TEST_KEYS)
    mhz: Clocks = list(CLOCKS_MHZ)
    payload: ProjectPath | None = None


class Primitives(Table):
    mhz: Clocks = [240]
    bytes: list[Annotated[int, Field(ge=1, le=PAYLOAD_LIMIT_BYTES)]] = [64, 16384]


class Protocols(Table):
    keys: Keys = ["secp256r1"]
    mhz: Clocks = [240]
    bytes: list[Annotated[int, Field(ge=1, le=BODY_LIMIT_BYTES)]] = [32, 16384, BODY_LIMIT_BYTES]


class OwnKey(Table):
    """A user's key. The files are PEM or DER."""

    key: ProjectPath
    chain: list[ProjectPath] = Field(min_length=1)
    """The device's certificate first, then any that lead to `trust`."""
    trust: ProjectPath | None = None
    """By default the last certificate of the chain."""
    hostname: str | None = None
    """By default the first DNS name in the device's certificate."""


class VirtualSettings(RigTable, Gating):
    kind: Literal["virtual"]
    deadline_s: PositiveFloat = 10
    """Seconds of the host's CPU after which firmware counts as hung. It outruns the chip."""

    parallel = True


RigSettings = VirtualSettings | BoardSettings | GatewaySettings


class Settings(Table):
    default_rig: str = "virtual"
    firmware: Firmware = Field(default={}, validate_default=True)
    matrix: Matrix = Matrix()
    primitives: Primitives = Primitives()
    protocols: Protocols = Protocols()
    keys: dict[KeyName, OwnKey] = {}
    battery: Battery | None = None
    rigs: dict[
        Name, Annotated[RigSettings, Field(discriminator="kind"), BeforeValidator(_known_kind)]
    ] = {"virtual": VirtualSettings(kind="virtual")}

    @model_validator(mode="after")
    def _keys_exist(self) -> Self:
        known = [*TEST_KEYS, *self.keys]
        limited = [limit.key for rig in self.rigs.values() for limit in rig.limits]
        for key in [*self.matrix.keys, *self.protocols.keys, *limited]:
            if key not in (*known, None, PLAIN):
                raise UnknownName("key", str(key), known)
        return self
