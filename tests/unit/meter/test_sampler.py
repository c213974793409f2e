"""The sampler on a simulated clock. `make bench` repeats the accuracy tests at full length."""

import random
from contextlib import nullcontext
from functools import partial
from itertools import chain, permutations, repeat
from statistics import mean

import pytest

from joulegate.errors import RigFault
from joulegate.meter.ina219 import Ina219
from joulegate.meter.ina226 import Ina226
from joulegate.meter.ina228 import Ina228
from joulegate.meter.spec import driver
from tests.support.i2c_simulation import WAVEFORMS, WINDOW_S, Simulation
from tests.support.ina_models import MODELS, FinishingIna219

CHIPS = {
    "INA219 that restarts": {},
    "INA219 that finishes": {"model": FinishingIna219},
    "INA226": {"spec": Ina226()},
    "INA228": {"spec": Ina228()},
}
each_chip = pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)


def steady(current_ma=100, **options):
    return Simulation(repeat((1, current_ma)), **options)


@each_chip
@pytest.mark.parametrize("waveform", WAVEFORMS)
def test_each_of_1000_windows_is_within_half_a_percent(waveform, chip):
    simulation = Simulation(WAVEFORMS[waveform](), **chip)
    trace, began_s = simulation.capture(10)
    anywhere = random.Random(0)
    starts_s = [began_s + anywhere.uniform(0, 10 - WINDOW_S) for _ in range(1000)]
    assert max(map(abs, simulation.errors(trace, [began_s, *starts_s]))) < 0.005
    assert 0.97 < trace.samples_per_s * simulation.spec.shunt_s <= 1


@pytest.mark.parametrize("waveform", ["square", "bursts"])
@pytest.mark.parametrize("hardship", [{"pause_share": 0.001}, {"hz": 100_000}], ids=str)
def test_the_mean_of_100_windows_survives_pauses_and_a_slow_bus(waveform, hardship):
    assert abs(mean(Simulation(WAVEFORMS[waveform](), **hardship).errors_in_a_row(100))) < 0.002


@each_chip
def test_the_first_short_request_shows_the_droop_of_the_supply(chip):
    simulation = Simulation(chain([(0.03, 100), (0.03, 200)], repeat((1, 100))), **chip)
    trace, _ = simulation.capture(0.06)
    assert trace.mean_power_mw(0.04, 0.05) == pytest.approx(200 * (5 - 0.35 * 0.2), rel=0.001)


@each_chip
@pytest.mark.parametrize("hz", [100_000, 400_000, 3_400_000])
def test_each_probe_is_fresh_wherever_it_meets_a_conversion_of_a_slow_chip(chip, hz):
    simulation = steady(hz=hz, **chip)
    simulation.chip._now = lambda: simulation.time_s / 1.1
    for attempt in range(100):
        simulation.circuit.supply_volts = 5
        simulation.capture(0)
        simulation.circuit.supply_volts = 4
        simulation.sleep(attempt * 7e-6)
        with pytest.raises(RigFault, match=r"sagged to 3\.9"):
            simulation.sampler.capture(print, lambda: pytest.fail("the probe was stale"), bool)


def test_a_slow_conversion_that_another_program_left_running_is_ended():
    def left_averaging(circuit, now):
        chip = FinishingIna219(circuit, now)
        chip._configure(0x3FFF, now())
        return chip

    trace, _ = steady(model=left_averaging).capture(0.01)
    assert trace.mean_power_mw(*trace.span_s) == pytest.approx(496.5, rel=0.001)


@pytest.mark.parametrize(("wanted", "there"), list(permutations(MODELS, 2)))
def test_the_wrong_chip_is_named(wanted, there):
    advice = "an INA219 has no ID" if there == "ina219" else f"`kind` to {there}"
    with pytest.raises(RigFault, match=f"found no {wanted.upper()} at 0x40 on .*{advice}"):
        steady(spec=driver(wanted)(), model=MODELS[there])


@pytest.mark.parametrize("spec", [Ina226(), Ina228(), Ina228(range_ma=400)], ids=str)
def test_the_newer_chips_show_clipping_and_a_reset(spec):
    full_ma = spec.range.full_scale_mv * 10
    with pytest.raises(RigFault, match=f"clipped at the meter's {full_ma:g} mA"):
        steady(full_ma + 1, spec=spec).capture(0.01)
    simulation = steady(300, spec=spec)
    with pytest.raises(RigFault, match=f"{spec.name} was reset"):
        simulation.capture(0.05, meanwhile=simulation.chip.reset)
    trace, _ = simulation.capture(0.05)
    assert trace.mean_current_ma(*trace.span_s) == pytest.approx(300, rel=0.001)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(("kind", "worst_uv"), [("ina226", 10), ("ina228", 1)])
def test_the_worst_offset_stays_under_the_floor_and_zeroing_removes_it(kind, worst_uv, sign):
    def asleep_a(current_ma, **zero):
        model = partial(MODELS[kind], offset_uv=sign * worst_uv)
        simulation = steady(current_ma, spec=driver(kind)(**zero), model=model)
        trace, _ = simulation.capture(3, may_sleep=True)
        return trace.mean_current_ma(*trace.span_s) / 1000, simulation.spec.floor_a

    offset_a, floor_a = asleep_a(0)
    assert 0.8 * floor_a < sign * offset_a < floor_a
    assert asleep_a(0.02, zero_ua=offset_a * 1e6)[0] == pytest.approx(20e-6, abs=1e-6)


def test_sleep_is_no_fault_unless_it_flows_backwards_or_a_gap_could_hide_a_wake():
    with pytest.raises(RigFault, match="in reverse"):
        steady(-0.1, spec=Ina228()).capture(1.1, may_sleep=True)
    for gap_s, outcome in [(0.02, nullcontext()), (0.08, pytest.raises(RigFault, match="gaps"))]:
        simulation = steady(0.01, spec=Ina228(zero_ua=3))
        trace, _ = simulation.capture(2, partial(simulation.sleep, gap_s), may_sleep=True)
        with outcome:
            assert trace.mean_current_ma(*trace.span_s) == pytest.approx(0.01, abs=0.002)


def test_a_change_of_supply_is_followed():
    simulation = steady()
    simulation.capture(1)
    simulation.circuit.supply_volts = 5.2
    simulation.capture(0.01)
    trace, _ = simulation.capture(0.01)
    assert trace.mean_power_mw(*trace.span_s) == pytest.approx(100 * (5.2 - 0.035), rel=0.001)


def test_a_capture_covers_its_first_and_last_moment():
    trace, began_s = steady(hz=100_000).capture(0.001)
    assert trace.mean_current_ma(began_s, began_s + 0.001) == pytest.approx(100)


def test_a_linux_board_needs_its_own_range():
    with pytest.raises(RigFault, match="clipped at the meter's 800 mA"):
        steady(2000).capture(0.01)
    trace, _ = steady(2000, spec=Ina219(range_ma=2500, min_volts=4.2)).capture(0.01)
    assert trace.mean_power_mw(*trace.span_s) == pytest.approx(2000 * 4.3, rel=0.001)


@pytest.mark.parametrize(
    ("current_ma", "seconds", "words"),
    [
        (900, 0.001, "clipped"),
        (-900, 0.001, "in reverse"),
        (-100, 1, "in reverse"),
        (-1.5, 1, "bypasses the shunt"),  # the chip's own offset
        (10, 1, "bypasses the shunt"),
    ],
)
def test_a_bad_stretch_in_a_good_capture_is_a_fault(current_ma, seconds, words):
    simulation = Simulation(chain([(0.5, 100), (seconds, current_ma)], repeat((1, 100))))
    with pytest.raises(RigFault, match=words):
        simulation.capture(2)


def test_a_sagging_supply_is_a_fault():
    simulation = Simulation(chain([(0.1, 100), (0.1, 250)], repeat((1, 100))))
    simulation.circuit.source_ohms = 2
    with pytest.raises(RigFault, match=r"sagged to 4\.50 V at 250 mA"):
        simulation.capture(0.3)


@pytest.mark.parametrize("range_ma", [800, 3200])
def test_a_reset_is_named_at_any_range_and_spoils_one_capture(range_ma):
    simulation = steady(spec=Ina219(range_ma=range_ma))
    with pytest.raises(RigFault, match="was reset"):
        simulation.capture(0.05, meanwhile=simulation.chip.reset)
    trace, _ = simulation.capture(0.05)
    assert trace.mean_current_ma(*trace.span_s) == pytest.approx(100)


def test_a_capture_has_a_limit():
    with pytest.raises(RigFault, match=r"limit of 0\.1 s"):
        steady(spec=Ina219(longest_capture_s=0.1)).capture(1)


@pytest.mark.parametrize(
    ("gap_s", "after_ma", "window_s", "refused"),
    [
        (0.03, 100, 0.3, False),
        (0.08, 100, 0.3, True),
        (0.08, 100, 1.9, False),
        (0.03, 400, 0.3, True),
        (0.01, 100, 0.005, True),
    ],
)
def test_a_gap_is_judged_by_the_error_it_can_cause(gap_s, after_ma, window_s, refused):
    simulation = Simulation(chain([(1 + gap_s / 2, 100)], repeat((1, after_ma))))
    trace, began_s = simulation.capture(2, meanwhile=lambda: simulation.sleep(gap_s))
    start_s = began_s + 1 + (gap_s - window_s) / 2
    assert trace.mean_current_ma(0.1, 0.9) == pytest.approx(100)
    if refused:
        with pytest.raises(RigFault, match="gaps"):
            trace.energy_mj(start_s, start_s + window_s)
    else:
        assert simulation.errors(trace, [start_s], window_s) == pytest.approx([0], abs=0.001)
