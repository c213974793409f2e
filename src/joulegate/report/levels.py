"""The test keys by strength, so that charts put keys of equal security side by side."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

from joulegate.report import charts
from joulegate.report.page import Chart

# As in Suárez-Albela et al. (2019), which counts the 192-bit curve as 80-bit.
SECURITY_BITS = {
    "rsa1024": 80,
    "secp192r1": 80,
    "rsa2048": 112,
    "secp224r1": 112,
    "rsa3072": 128,
    "secp256r1": 128,
    "secp384r1": 192,
}
EQUALS = {
    bits: (rsa, curve)
    for (rsa, bits), (curve, same) in pairwise(SECURITY_BITS.items())
    if bits == same
}
"""By bits of security, the RSA key and the curve that have it."""


def by_strength(keys: Iterable[str]) -> list[str]:
    """Users' own keys come last."""
    given = dict.fromkeys(keys)
    return [key for key in SECURITY_BITS | given if key in given]


def strength(key: str) -> str:
    return f"{SECURITY_BITS[key]}-bit" if key in SECURITY_BITS else ""


def with_strength(key: str) -> str:
    return " · ".join(filter(None, [key, strength(key)]))


def by_clock(title: str, values: Mapping[tuple[str, int], float], modelled: bool) -> Chart:
    """Values by key and clock, as a group of bars for each key."""
    keys = by_strength(key for key, _ in values)
    series = {
        f"{mhz} MHz": [values.get((key, mhz)) for key in keys]
        for mhz in sorted({mhz for _, mhz in values})
    }
    if len(series) == 1:
        title += f", at {next(iter(series))}"
    return charts.bars(title, list(map(with_strength, keys)), series, modelled=modelled)
