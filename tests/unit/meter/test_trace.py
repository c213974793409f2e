import io
import math
import tempfile
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.errors import RigFault
from joulegate.meter.spool import spooled
from joulegate.meter.trace import Integrator, Trace


def rows_of(steps):
    rows = bytearray()
    totals = Integrator(10, rows.extend)
    for seconds, current_ma in steps:
        totals.add(totals.time_s + seconds, current_ma, 5)
        totals.write_row()
    return bytes(rows)


STAIRS = rows_of([(1, 100), (1, 200), (2, 50)])


def test_windows_cut_through_samples():
    trace = Trace(STAIRS)
    assert trace.energy_mj(10.5, 12.5) == 5 * (50 + 200 + 25)
    assert trace.mean_power_mw(10, 14) == 500
    assert trace.mean_current_ma(10.25, 10.5) == 100
    assert trace.outline_ma(10, 14, 2) == [150, 50]
    assert (trace.span_s, trace.samples_per_s, trace.longest_gap_s) == ((10, 14), 0.75, 2)


def test_charge_peak_and_steps_on_the_callers_clock():
    trace = Trace(STAIRS, to_meter_s=lambda time_s: 10 + 2 * time_s)
    assert trace.charge_mc(0.25, 1.5) == 25 + 100 + 25
    assert [trace.peak_current_ma(*window) for window in [(0, 0.5), (0, 0.6), (1, 2)]] == [
        100,
        200,
        50,
    ]
    assert list(trace.steps(0.25, 1.5)) == [(0.25, 0.5, 100), (0.5, 1, 200), (1, 1.5, 50)]
    assert list(trace.steps(0.6, 0.7)) == [(0.6, 0.7, 200)]


@pytest.mark.parametrize("window", [(9.9, 11), (13, 14.1), (12, 11), (11, 11), (math.nan, 11)])
def test_a_window_outside_the_trace_is_a_fault(window):
    with pytest.raises(RigFault, match="no window"):
        Trace(STAIRS).energy_mj(*window)


def test_rows_wait_in_a_file_if_there_is_room(monkeypatch):
    assert spooled(io.BytesIO(STAIRS * 1000).read) == STAIRS * 1000
    monkeypatch.setattr(tempfile, "TemporaryFile", partial(open, "/dev/full", "w+b"))
    with pytest.raises(RigFault, match="make room in TMPDIR"):
        spooled(io.BytesIO(STAIRS).read)


def test_energy_is_in_the_callers_seconds():
    trace = Trace(STAIRS, to_meter_s=lambda time_s: 10 + 2 * time_s)
    assert trace.energy_mj(0.5, 1) == 5 * 200 * 0.5


@given(
    st.lists(st.tuples(st.floats(1e-4, 1), st.floats(1, 2000)), min_size=1),
    st.floats(0.01, 0.99),
    st.integers(1, 50),
)
def test_the_parts_add_up_to_the_whole(steps, share, points):
    trace = Trace(rows_of(steps))
    start_s, end_s = trace.span_s
    cut_s = start_s + share * (end_s - start_s)
    exact_mj = sum(5 * seconds * current_ma for seconds, current_ma in steps)
    parts_mj = trace.energy_mj(start_s, cut_s) + trace.energy_mj(cut_s, end_s)
    bins_mj = 5 * sum(trace.outline_ma(start_s, end_s, points)) * (end_s - start_s) / points
    assert [parts_mj, bins_mj] == pytest.approx([exact_mj, exact_mj])
