"""The gate: samples and a baseline in, verdicts out. It touches no hardware."""

from joulegate.gate.figures import estimate

__all__ = ["estimate"]
