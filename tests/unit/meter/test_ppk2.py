"""The PPK2's driver and its stream, on a simulated clock. `make bench` takes ten minutes of it."""

import tracemalloc
from functools import partial
from itertools import accumulate, chain, cycle, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ppk2lab.transport.mock import SimulatedPPK2

from joulegate.errors import RigFault
from joulegate.meter.stream import pieces
from tests.support.ppk2_simulation import Ppk2Simulation

CYCLE = [(0.5, 0.01), (0.005, 45), (0.00003, 550), (0.02, 120), (0.002, 300), (0.4, 0.01)]


def steady(current_ma=100, **options):
    return Ppk2Simulation(repeat((1, current_ma)), **options)


def losing(start_s, seconds):
    return lambda time_s, data: b"" if start_s <= time_s < start_s + seconds else data


@given(st.lists(st.tuples(st.integers(1, 150), st.floats(-0.001, 1000)), min_size=1, max_size=20))
def test_pieces_keep_the_charge_and_the_peak_in_few_rows(runs):
    currents_ma = [ma for samples, ma in runs for _ in range(samples)]
    found = list(pieces(currents_ma))
    assert sum(piece.samples for piece in found) == len(currents_ma)
    assert sum(piece.samples * piece.mean_ma for piece in found) == pytest.approx(sum(currents_ma))
    assert max(piece.mean_ma for piece in found) == pytest.approx(max(currents_ma), rel=0.0102)
    assert len(found) <= 5 * max(1, len(currents_ma) // 100)


@pytest.mark.parametrize("drift", [-500e-6, 0, 500e-6])
def test_short_phases_are_whole_and_on_time_after_the_clocks_have_parted(drift):
    simulation = Ppk2Simulation(chain([(10, 0.01)], cycle(CYCLE)), drift)
    trace, _ = simulation.capture(10.9, may_sleep=True)
    awake = [step for step in trace.steps(10.4, 10.6) if step.current_ma > 1]
    assert (awake[0].start_s, awake[-1].end_s) == pytest.approx((10.5, 10.52703), abs=0.0005)
    edges_s = list(accumulate((seconds for seconds, _ in CYCLE[1:5]), initial=awake[0].start_s))
    assert trace.charge_mc(*edges_s[:2]) == pytest.approx(0.005 * 45, rel=0.02)
    assert trace.charge_mc(*edges_s[3:]) == pytest.approx(0.002 * 300, rel=0.02)
    exact_mc = 0.2 * simulation.load.mean_ma(10.4, 10.6)
    assert trace.energy_mj(10.4, 10.6) == pytest.approx(3.3 * exact_mc, rel=0.002)
    assert trace.peak_current_ma(10.4, 10.6) == pytest.approx(550, rel=0.001)
    assert trace.mean_current_ma(1, 10) == pytest.approx(0.01, rel=0.001)


def test_samples_that_are_only_late_are_not_lost():
    simulation = Ppk2Simulation(chain([(1.1, 100)], repeat((1, 200))))
    trace, _ = simulation.capture(2, meanwhile=partial(simulation.sleep, 0.3))
    assert trace.mean_current_ma(1.05, 1.15) == pytest.approx(150, rel=0.005)


@pytest.mark.parametrize("at_s", [0.1, 1.5, 2.98])
@pytest.mark.parametrize("lost_s", [0.005, 0.1, 1.5])
def test_a_loss_that_the_counter_cannot_show_spoils_its_window_and_moves_no_other(at_s, lost_s):
    after_s = at_s + lost_s + 0.05
    simulation = Ppk2Simulation(chain([(after_s, 100)], repeat((1, 200))))
    simulation.mangle = losing(at_s, lost_s)
    trace, _ = simulation.capture(max(3, after_s + 0.01))
    with pytest.raises(RigFault, match="gaps"):
        trace.charge_mc(at_s, at_s + lost_s)
    assert trace.mean_current_ma(at_s - 0.06, at_s - 0.01) == pytest.approx(100, rel=0.001)
    edge_s = next(step.start_s for step in trace.steps(*trace.span_s) if step.current_ma > 150)
    assert edge_s == pytest.approx(after_s, abs=0.001)


def test_a_loss_that_outlasts_the_capture_is_not_green():
    simulation = steady()
    simulation.mangle = losing(0.4, 0.5)
    trace, began_s = simulation.capture(0.5)
    with pytest.raises(RigFault, match="gaps"):
        trace.charge_mc(began_s, began_s + 0.5)


@pytest.mark.parametrize("kept_bytes", [0, 128], ids=["whole packets", "half packets"])
def test_many_small_losses_add_up(kept_bytes):
    simulation, turns = steady(), cycle(range(8))
    simulation.mangle = lambda _, data: data if next(turns) else data[:kept_bytes]
    trace, began_s = simulation.capture(2)
    with pytest.raises(RigFault, match="gaps"):
        trace.charge_mc(began_s, began_s + 2)


def test_a_loss_in_sleep_may_hide_a_wake():
    simulation = steady(0.01)
    simulation.mangle = losing(1, 0.07)
    trace, began_s = simulation.capture(5, may_sleep=True)
    with pytest.raises(RigFault, match="gaps"):
        trace.charge_mc(began_s, began_s + 5)


@pytest.mark.parametrize(
    ("mangle", "words"),
    [
        (lambda data: data[1:], "garbled"),
        (lambda data: data[:1] + b"\xff" + bytes([data[2] | 1]) + data[3:], "garbled"),
        (lambda data: b"", "has stopped sending"),
    ],
)
def test_a_bad_stream_is_a_fault_that_spoils_one_capture(mangle, words):
    simulation = steady()
    simulation.mangle = lambda time_s, data: mangle(data) if 0.1 < time_s < 3 else data
    with pytest.raises(RigFault, match=words):
        simulation.capture(0.5)
    simulation.sleep(3)
    trace, _ = simulation.capture(0.05)
    assert trace.mean_current_ma(*trace.span_s) == pytest.approx(100, rel=0.001)


def test_one_clipped_sample_is_a_fault():
    with pytest.raises(RigFault, match="clipped"):
        Ppk2Simulation(chain([(0.1, 100), (0.00002, 1200)], repeat((1, 100)))).capture(0.2)


@pytest.mark.parametrize(("line", "words"), [("R2:", "no calibration"), ("VDD:", "refused")])
def test_the_board_gets_no_power_from_a_ppk2_in_an_unknown_state(line, words):
    simulator = SimulatedPPK2()
    whole = simulator.metadata_text
    simulator.metadata_text = lambda: whole().replace(line, "X:")
    with pytest.raises(RigFault, match=words):
        steady(simulator=simulator)
    assert not simulator.dut_power


def test_memory_does_not_grow_with_the_capture():
    simulation, peaks_bytes = steady(), []
    for seconds in (1.5, 4.5):
        tracemalloc.start()
        simulation.capture(seconds, write=len)
        peaks_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks_bytes[1] < 1.2 * peaks_bytes[0]
