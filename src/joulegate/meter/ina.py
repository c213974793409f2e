"""What TI's INA current monitors share: a shunt, one ADC, and big-endian registers on I2C."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

from joulegate.clock import RealClock
from joulegate.errors import UsageError
from joulegate.meter.spec import Sampler, Spec

CONFIG, RESET_BIT = 0, 0x8000
TEXAS_INSTRUMENTS = int.from_bytes(b"TI")

_WARMING_C = 10
"""How far the temperature is taken to move after the chip was zeroed."""
_BACKWARDS_MV = 0.3


class Link(Protocol):
    """Plain I2C transfers to one chip."""

    def write(self, data: bytes) -> None: ...

    def read(self, size: int) -> bytes: ...


class Field(NamedTuple):
    """A number in the top bits of a register."""

    register: int
    size: int = 2
    shift: int = 0
    signed: bool = False


class Registers:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._pointer: int | None = None

    def write(self, register: int, word: int) -> None:
        self._pointer = None
        self._link.write(bytes([register]) + word.to_bytes(2))

    def read(self, field: Field) -> int:
        register, size, shift, signed = field
        # The chip keeps its pointer, which saves two fifths of the time of a repeated read.
        if register != self._pointer:
            self._link.write(bytes([register]))
            self._pointer = register
        return int.from_bytes(self._link.read(size), signed=signed) >> shift

    def hold(self, values: dict[Field, int]) -> bool:
        return all(self.read(field) == value for field, value in values.items())


class Range(NamedTuple):
    """One gain of the shunt's ADC."""

    full_scale_mv: float
    lsb_mv: float
    worst_offset_mv: float


@dataclass(frozen=True, kw_only=True)
class Ina(Spec):
    """The defaults suit a breakout board in the USB supply of an ESP32-DevKitC."""

    bus: str = "/dev/joulegate-i2c"
    address: int = 0x40
    shunt_ohms: float = 0.1
    range_ma: float = 800
    min_volts: float = 4.6
    """What the board's regulator needs to make 3.3 V."""
    zero_ua: float | None = None
    """What it reads when no current flows."""

    ids: ClassVar[dict[Field, int]]
    ranges: ClassVar[tuple[Range, ...]]
    """The narrowest first."""
    shunt_field: ClassVar[Field]
    shunt_s: ClassVar[float]
    """The time of a conversion, as `configuration` sets it."""
    lsbs_per_step: ClassVar[int] = 1
    bus_field: ClassVar[Field]
    bus_s: ClassVar[float]
    bus_lsb_v: ClassVar[float]
    has_bus_pin: ClassVar[bool] = True
    """Without one, it measures the voltage after the shunt."""
    drift_mv_per_c: ClassVar[float]
    """Of the offset, at worst. Only a chip that has `zero_ua` in its `limits` needs it."""

    limits: ClassVar[tuple[str, ...]] = ("range_ma", "min_ma", "min_volts", "zero_ua")
    place_form = "BUS[,ADDRESS[,OHMS]]"
    right_way_round = "VIN+ goes to the supply and VIN- to the board"

    @abstractmethod
    def configuration(self, *, with_bus: bool) -> dict[Field, int]:
        """What makes it convert the shunt without end, or the shunt and the bus by turns."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0x40 <= self.address <= 0x4F:
            raise UsageError(f"an {self.name}'s address is 0x40 to 0x4f, not {self.address:#x}")
        for name in ("shunt_ohms", "range_ma"):
            if not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"{name} must be a number above 0")
        if not 0 <= self.min_volts < math.inf:
            raise UsageError("min_volts must be a number, 0 or above")
        if self._range_mv > (most_mv := self.ranges[-1].full_scale_mv):
            raise UsageError(
                f"with {self.shunt_ohms:g} ohm an {self.name} reads up to"
                f" {most_mv / self.shunt_ohms:g} mA, not {self.range_ma:g};"
                " lower range_ma or fit a smaller shunt"
            )
        most_ua = self._floor_a(self.range.worst_offset_mv) * 1e6
        if not abs(self.zero_ua or 0) <= most_ua:
            raise UsageError(
                f"with {self.shunt_ohms:g} ohm an {self.name}'s zero_ua is within"
                f" {most_ua:.3g} of 0; `joulegate doctor --zero` measures it"
            )

    @classmethod
    def at(cls, place: Sequence[str]) -> Self:
        bus, address, ohms = *place, *["", str(cls.address), str(cls.shunt_ohms)][len(place) :]
        # Whoever uses it gives the range. Until then, one that suits any shunt.
        return cls(bus=bus, address=int(address, 0), shunt_ohms=float(ohms), range_ma=1)

    @property
    def name(self) -> str:
        return self.kind.upper()

    @property
    def _range_mv(self) -> float:
        return round(self.range_ma * self.shunt_ohms, 6)

    @property
    def range(self) -> Range:
        return next(each for each in self.ranges if each.full_scale_mv >= self._range_mv)

    @property
    def identity(self) -> dict[str, str]:
        zero = "" if self.zero_ua is None else f", zero at {self.zero_ua:g} uA"
        wiring = f"{self.shunt_ohms:g} ohm, {self.range.full_scale_mv:g} mV"
        return {"meter": f"{self.name}, {wiring}{zero}"}

    @property
    def place(self) -> str:
        return f"{self.address:#x} on {self.bus}"

    @property
    def resolution_a(self) -> float:
        return self.range.lsb_mv * self.lsbs_per_step / 1000 / self.shunt_ohms

    @property
    def floor_a(self) -> float:
        if self.zero_ua is None:
            return self._floor_a(self.range.worst_offset_mv)
        return self._floor_a(self.drift_mv_per_c * _WARMING_C)

    def _floor_a(self, offset_mv: float) -> float:
        return offset_mv / 1000 / self.shunt_ohms + self.resolution_a / 2

    @property
    def backwards_ma(self) -> float:
        return _BACKWARDS_MV / self.shunt_ohms

    def sampler(self) -> Sampler:
        # Not before, since every run reads the settings of every rig.
        from joulegate.meter.i2c import I2cLink
        from joulegate.meter.sampler import InaSampler

        return InaSampler(I2cLink(self), RealClock(), self)
