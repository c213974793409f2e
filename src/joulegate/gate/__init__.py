"""The gate: samples and a baseline in, verdicts out. It touches no hardware."""
