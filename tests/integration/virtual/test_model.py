"""The bundled toolchain's cycles are as near to the published timings as the docs say."""

from statistics import mean

import pytest

from bench.model import errors
from bench.model_timings import Rigs, published
from joulegate.chips import CHIPS

ROWS = published()


def test_a_chip_is_called_validated_only_if_it_has_timings():
    assert {name for name, chip in CHIPS.items() if chip.validated} == {row.chip for row in ROWS}


@pytest.mark.parametrize("chip", ["esp32", "esp32s3"])
def test_errors(chip):
    rows = [row for row in ROWS if row.chip == chip]
    found = dict(zip(rows, abs(errors(Rigs(), rows)), strict=True))
    big_numbers = {row: error for row, error in found.items() if not row.is_cipher}

    assert mean(error for row, error in big_numbers.items() if row.left_out) < 0.035
    assert {row for row, error in big_numbers.items() if error > 0.1} == set()
    assert {row for row in rows if found[row] > 0.2} == set()
