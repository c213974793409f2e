"""Where a meter is and what it should see, in a form that needs no validation library."""

import math
from dataclasses import dataclass

from joulegate.errors import UsageError

RANGES_MV = (40, 80, 160, 320)
"""The INA219's full scale across the shunt, by gain code."""
_OFFSETS_MV = (0.1, 0.125, 0.15, 0.2)
_STEP_MV = 0.02
LONGEST_CAPTURE_S = 1800
MAX_GAP_ERROR = 0.05
LIMITS = ("range_ma", "min_ma", "min_volts")
"""The settings that describe the load, which a client of a meter service chooses."""
DEFAULT_NAME = "board"
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]*"


@dataclass(frozen=True)
class Spec:
    """The defaults suit a breakout board in the USB supply of an ESP32-DevKitC."""

    bus: str = "/dev/joulegate-i2c"
    address: int = 0x40
    shunt_ohms: float = 0.1
    range_ma: float = 800
    min_ma: float = 15
    """An ESP32 that is awake draws 20 mA or more, even with its radio off."""
    min_volts: float = 4.6
    """What the board's regulator needs to make 3.3 V."""
    longest_capture_s: float = LONGEST_CAPTURE_S

    def __post_init__(self) -> None:
        if not 0x40 <= self.address <= 0x4F:
            raise UsageError(f"an INA219's address is 0x40 to 0x4f, not {self.address:#x}")
        for name in ("shunt_ohms", "range_ma"):
            if not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"{name} must be a number above 0")
        for name in ("min_ma", "min_volts"):
            if not 0 <= getattr(self, name) < math.inf:
                raise UsageError(f"{name} must be a number, 0 or above")
        if self._range_mv > RANGES_MV[-1]:
            raise UsageError(
                f"with {self.shunt_ohms:g} ohm an INA219 reads up to"
                f" {RANGES_MV[-1] / self.shunt_ohms:g} mA, not {self.range_ma:g};"
                " lower range_ma or fit a smaller shunt"
            )

    @property
    def _range_mv(self) -> float:
        return round(self.range_ma * self.shunt_ohms, 6)

    @property
    def gain(self) -> int:
        return next(gain for gain, mv in enumerate(RANGES_MV) if mv >= self._range_mv)

    @property
    def resolution_a(self) -> float:
        return _STEP_MV / 1000 / self.shunt_ohms

    @property
    def floor_a(self) -> float:
        return _OFFSETS_MV[self.gain] / 1000 / self.shunt_ohms + self.resolution_a / 2

    @property
    def identity(self) -> dict[str, str]:
        return {"meter": f"INA219, {self.shunt_ohms:g} ohm, {RANGES_MV[self.gain]} mV"}

    @property
    def place(self) -> str:
        return f"{self.address:#x} on {self.bus}"
