"""`bench.app` and `bench.measuring` on the stand-in bench, in real time."""

import re
from statistics import median

import pytest

from joulegate import api
from joulegate.device import wifi
from joulegate.errors import UsageError
from joulegate.records.run import load_run
from joulegate.report.markdown import summary
from joulegate.verdict import Verdict
from tests.integration.board.test_run import start_pytest
from tests.support.stand_in_application import (
    ADDRESS,
    GOODNIGHT,
    PANIC,
    PHASES,
    RADIO,
    WAKE,
    Step,
    sensor_cycle,
    true_charges,
    write_build,
)

QUICK = sensor_cycle(join_s=0.05, send_s=0.05, sleep_s=0.08)


@pytest.fixture
def measure(project, board, monkeypatch):
    """There is no ESP-IDF and no Wi-Fi: only Joulegate's own firmware needs them."""
    for name in ("IDF_PATH", wifi.SSID_VARIABLE):
        monkeypatch.delenv(name)
    project.meter = board.bus.settings | {"max_gap_error": "60%"}

    def measure(*cycles, phases=PHASES, requests=3, options=None, **arguments):
        write_build(project.root / "build", cycles, **options or {})
        with api.open_bench(project.load(requests=requests)) as bench:
            result = bench.app("build", phases, **arguments)
            measure.results = bench.results
        return result

    return measure


def replacing(steps, line, *others):
    return [each for step in steps for each in (others if step.line == line else [step])]


def test_each_phase_has_the_charge_that_the_device_took(measure, board):
    result = measure(sensor_cycle(sleep_ma=15), requests=5)

    assert result.verdict is Verdict.NO_BASELINE, result.record.reason
    found = {name: median(result.record.samples[f"{name}.charge_mc"]) for name in PHASES}
    # A busy host delays lines by a few milliseconds. test_cutting.py has the exact figures.
    assert found == pytest.approx(true_charges(board), abs=1.5)
    assert result.figures["cycle.peak_ma"] > 300
    assert result.figures["sleep.mean_ma"] == pytest.approx(15, abs=0.2)
    assert list(result.detail.phases) == list(PHASES)
    assert board.is_in_loader


@pytest.mark.parametrize("board", ["ina226", "ppk2"], indirect=True)
def test_a_doubled_sleep_current_fails_on_the_meters_that_see_it(measure, project, board):
    def sleeping_at(ma):
        return measure(sensor_cycle(join_s=0.1, send_s=0.05, sleep_ma=ma, sleep_s=0.3))

    sleeping_at(0.01)
    api.update_baseline(project.load(), "first", stored=[measure.results])
    sleep = next(c for c in sleeping_at(0.02).record.comparisons if c.metric == "sleep.mean_ma")

    if project.meter["kind"] == "ppk2":
        assert sleep.verdict is Verdict.REGRESSION
        assert (sleep.baseline, sleep.now) == pytest.approx((0.01, 0.02), abs=0.003)
    else:
        assert sleep.verdict is Verdict.PASS
        assert re.search(r"not measured, under .* INA228 or PPK2", summary(measure.results.run))


@pytest.mark.parametrize(
    ("second", "verdict", "words"),
    [
        (replacing(QUICK, ADDRESS), "crash", "phase send never came: sleep came out of order"),
        (QUICK[:3] + QUICK[-1:], "crash", "phase join never came: boot began again"),
        ([*QUICK[:-1], Step("", None, 45, 60)], "crash", "phase boot never came: not within 1 s"),
        (replacing(QUICK, GOODNIGHT, Step("", PANIC, 45, 0.1)), "crash", "panicked"),
        (
            replacing(QUICK, RADIO, Step("", "rst:0xf (RTCWDT_BROWN_OUT_RESET)", 45, 0)),
            "rig-fault",
            "browned",
        ),
    ],
    ids=["skips a phase", "wakes for nothing", "never wakes", "panics", "browns out"],
)
def test_a_cycle_that_goes_wrong_is_no_cheaper_cycle(measure, second, verdict, words):
    result = measure(QUICK, QUICK, second, timeout_s=1)

    assert result.verdict == verdict
    assert words in result.record.reason
    assert WAKE in result.record.log
    assert not result.figures


def test_a_request_that_fails_early_is_no_saving(measure, project):
    failed = Step("send", "\x1b[0;31mE (1700) esp-tls: Failed to open new connection", 45, 0)
    assert measure(QUICK).figures["cycle.errors"] == 0
    api.update_baseline(project.load(), "first", stored=[measure.results])

    result = measure(replacing(QUICK, ADDRESS, Step("send", ADDRESS, 105, 0.01), failed))

    assert result.verdict is Verdict.REGRESSION
    assert "errors logged: 0 lines -> 1 lines" in result.record.reason


def test_a_bypassed_meter_is_no_saving(measure, project, board):
    project.rig["attempts"] = 1
    board.bus.inject("bypassed")

    result = measure(QUICK)

    assert result.verdict is Verdict.RIG_FAULT
    assert "bypasses the shunt" in result.record.reason


def test_a_port_may_vanish_in_sleep_and_a_level_marks_what_it_misses(measure, board):
    steps = sensor_cycle(join_s=0.1, send_s=0.1, sleep_ma=2, port_in_sleep=False)

    result = measure(steps, phases=PHASES | {"boot": {"above_ma": 10}})

    assert result.verdict is Verdict.NO_BASELINE, result.record.reason
    assert result.figures["sleep.mean_ma"] == pytest.approx(2, abs=0.2)
    assert result.figures["boot.duration_s"] == pytest.approx(0.27, abs=0.05)
    assert board.is_in_loader
    assert "above_ma" in measure(steps).record.reason


def test_a_level_marks_the_sleep_and_a_device_that_stays_awake_never_reaches_it(measure):
    phases = PHASES | {"sleep": {"below_ma": 5}}

    asleep, result = (measure(sensor_cycle(0.05, 0.05, ma, 0.15), phases=phases) for ma in (2, 30))

    assert asleep.figures["sleep.mean_ma"] == pytest.approx(2, abs=0.2)
    assert result.verdict is Verdict.CRASH
    assert "phase sleep never came: the current stayed between 30 and" in result.record.reason


def test_a_long_sleep_is_cut_short_by_a_reset(measure):
    steps = sensor_cycle(join_s=0.1, send_s=0.1, sleep_ma=2, sleep_s=900)

    result = measure(steps, phases=PHASES | {"boot": "rst:0x1"}, reset_after_s=0.2)

    assert result.figures["sleep.mean_ma"] == pytest.approx(2, abs=0.2), result.record.reason
    assert result.figures["sleep.duration_s"] == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"IDF_TARGET": "esp32c3"}, "built for esp32c3, but the board of rig bench is an ESP32"),
        ({"SECURE_FLASH_ENC_ENABLED": True}, "would burn the board's eFuses"),
    ],
)
def test_an_image_that_does_not_suit_the_board_is_not_flashed(measure, board, options, words):
    with pytest.raises(UsageError, match=words):
        measure(QUICK, options=options)

    assert board.times_flashed == 0


def test_each_cell_has_its_own_image_on_the_board(project, board):
    write_build(project.root / "build", [QUICK])

    with api.open_bench(project.load(requests=3)) as bench:
        results = [bench.app("build", PHASES), bench.idle(), bench.app("build", PHASES, name="2")]
        results += [bench.app("build", PHASES, name="3"), bench.code_size()]
        setup = bench.results.run.setups["bench"]

    assert [each.verdict for each in results] == [Verdict.NO_BASELINE] * 5
    assert results[1].figures["idle_ma"] > 30
    assert board.times_flashed == 4
    assert setup.image
    assert list(setup.applications) == ["build"]


def test_a_run_may_begin_with_an_application_and_go_on_to_joulegates_firmware(project, board):
    write_build(project.root / "build", [QUICK])
    tests = f"def test_a(bench): bench.app('build', {PHASES})\ndef test_b(bench): bench.idle()"
    project.write("test_both.py", tests)

    process = start_pytest(project, "test_both.py")
    output = process.communicate()[0]

    assert process.returncode == Verdict.NO_BASELINE.exit_code, output


DRIVEN = """
def test_publish(dut, bench):
    dut.expect("ready")
    with bench.measuring("publish"):
        dut.write("publish")
        dut.expect("published", timeout=1)
"""


def obedient(ma=120, answer="I (900) app: published"):
    return [
        Step("", "I (300) app: joined lab-net with hunter22", 45, 0.03),
        Step("", "I (310) app: ready", 20, None),
        Step("", None, ma, 0.15),
        Step("", answer, 20, 60),
    ]


def test_a_pytest_embedded_test_gains_a_gate(project, board):
    def run(steps, *arguments):
        write_build(project.root / "build", [steps], APP_WIFI_PASS="hunter22")
        process = start_pytest(project, "test_publish.py", *arguments)
        return process.communicate()[0], load_run(project.root / "results")

    project.write("test_publish.py", DRIVEN)
    (project.root / "firmware/sdkconfig.defaults").unlink()
    output, first = run(obedient(), "--embedded-services=esp,idf", "--record")
    assert [each.cell.id for each in first.cells] == ["app[publish]"], output
    assert median(first.cells[0].samples["publish.charge_mc"]) == pytest.approx(18, rel=0.1)
    api.update_baseline(
        project.load(), "first", stored=[api.load_results(project.root / "results")]
    )

    output, hungrier = run(obedient(ma=240))
    assert hungrier.verdict is Verdict.REGRESSION, output
    assert "The loss is in publish." in output

    output, panicked = run(obedient(answer=PANIC))
    assert panicked.verdict is Verdict.CRASH, output
    assert "joined lab-net with <secret>" in panicked.cells[0].log
    assert "hunter22" not in output + (project.root / "results/report.html").read_text()


BY_HAND = """
def test_by_hand(bench):
    def body(dut):
        with bench.measuring():
            dut.expect("never printed", timeout=0.3)

    bench.drive("build", body)
"""


def test_a_failed_expect_gives_no_secret_away(project, board):
    write_build(project.root / "build", [obedient()], APP_WIFI_PASS="hunter22")
    project.write("test_by_hand.py", BY_HAND)

    process = start_pytest(project, "test_by_hand.py", "--junitxml=results/junit.xml")
    output = process.communicate()[0]

    assert "joined lab-net with <secret>" in output
    assert process.returncode == Verdict.INCONCLUSIVE.exit_code
    for name in ("junit.xml", "run.json", "report.html", "summary.md"):
        assert "hunter22" not in output + (project.root / "results" / name).read_text()
