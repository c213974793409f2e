"""The virtual rig's network, and the version of its whole model."""

from joulegate.cache import digest
from joulegate.chips.chip import Chip

# Raise this in any release that moves a figure through this package, the emulator or a toolchain.
# It is part of the rig's identity, so users' baselines become `no-baseline`, and never a false
# regression. tests/integration/virtual/test_revision.py fails until it is done.
REVISION = 4

ROUND_TRIP_S = 0.05
"""A quarter of the 0.2 s that no clock shortens in Suárez-Albela et al. (2019), Table 3."""
LINK_BYTES_PER_S = 20e6 / 8
"""TCP over the air (ESP-IDF guide, ESP32 Wi-Fi Throughput)."""


def version(chip: Chip) -> str:
    return f"{REVISION} ({digest(repr((chip, ROUND_TRIP_S, LINK_BYTES_PER_S)))[:8]})"
