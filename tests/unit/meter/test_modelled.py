import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.errors import RigFault
from joulegate.meter.load import Load
from joulegate.meter.modelled import ModelledMeter

IDLE_MA = 100.3


def active_mj(lead_s, steps):
    load = Load(IDLE_MA)
    meter = ModelledMeter(load)
    load.draw(1234.5, 50)
    meter.start()
    load.draw(lead_s, IDLE_MA)
    start_s = load.now_s
    for seconds, extra_ma in [(0.001, 0), *steps, (0.001, 0)]:
        load.draw(seconds, IDLE_MA + extra_ma)
    end_s = load.now_s
    return meter.stop().energy_mj(start_s, end_s) - 5 * IDLE_MA * (end_s - start_s)


@given(st.floats(0, 0.01), st.floats(0.02, 2), st.integers(100, 380))
def test_computing_is_exact_at_any_phase(lead_s, seconds, tenths_ma):
    steps = [(seconds, tenths_ma / 10)]
    assert active_mj(lead_s, steps) == pytest.approx(5 * seconds * tenths_ma / 10, rel=1e-4)


@given(
    st.floats(0, 0.01), st.lists(st.tuples(st.floats(1e-4, 1e-3), st.floats(80, 140)), min_size=1)
)
def test_bursts_shorter_than_a_conversion_count_in_full(lead_s, steps):
    exact_mj = sum(5 * seconds * extra_ma for seconds, extra_ma in steps)
    assert active_mj(lead_s, steps) == pytest.approx(exact_mj, rel=2e-3)


def test_a_new_idle_current_applies_from_now():
    load = Load(100)
    load.draw(1, 120)
    load.idle_ma = 40
    assert load.mean_ma(0.5, 1.5) == 80


def test_start_abandons_the_running_capture():
    load = Load(100)
    meter = ModelledMeter(load)
    meter.start()
    load.draw(1, 200)
    meter.start()
    load.draw(1, 120)
    trace = meter.stop()
    assert trace.mean_current_ma(1, 2) == pytest.approx(120, abs=0.01)
    with pytest.raises(RigFault, match="no window"):
        trace.energy_mj(0.5, 2)
    with pytest.raises(RigFault, match="no capture"):
        meter.stop()


def test_clipping_is_a_fault():
    with pytest.raises(RigFault, match="640 mA"):
        active_mj(0, [(0.01, 600)])


def test_memory_does_not_grow_in_or_between_captures():
    load = Load(100)
    meter = ModelledMeter(load)
    tracemalloc.start()
    for step in range(10_000):
        load.draw(0.01, 100 + step % 2)
        if step < 2000 and step % 10 in (0, 5):
            meter.stop() if step % 10 else meter.start()
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes < 20_000
