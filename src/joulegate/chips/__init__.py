"""The chips, a file each."""

from joulegate.chips import esp32, esp32c3, esp32c6, esp32s3
from joulegate.chips.chip import Chip

CHIPS = {chip.target: chip for chip in (esp32.CHIP, esp32s3.CHIP, esp32c3.CHIP, esp32c6.CHIP)}
DEFAULT_CHIP = esp32.CHIP


def chip_named(name: str) -> Chip:
    """`ESP32-C3` is `esp32c3`. Raises `ValueError` for any other chip."""
    if chip := CHIPS.get(name.strip().lower().replace("-", "")):
        return chip
    raise ValueError(f"Joulegate has no chip {name}; it has {', '.join(CHIPS)}")
