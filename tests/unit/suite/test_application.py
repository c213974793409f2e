"""An application's build folder, its log, and the cutting of its current."""

import json
import os
import re
from itertools import cycle

import pytest

from joulegate.build.esp_idf.application import Application
from joulegate.device.mishaps import Mishaps
from joulegate.device.secrets import hide
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.meter.ina219 import Ina219
from joulegate.meter.ina226 import Ina226
from joulegate.meter.ina228 import Ina228
from joulegate.meter.ppk2 import Ppk2
from joulegate.workloads import cutting
from joulegate.workloads.phases import Follower, parse_phases
from tests.support.i2c_simulation import Simulation
from tests.support.ppk2_simulation import Ppk2Simulation
from tests.support.stand_in_application import (
    ADDRESS,
    GOODNIGHT,
    PANIC,
    PHASES,
    RADIO,
    WAKE,
    sensor_cycle,
    write_build,
)

POWER_ON = "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)"


@pytest.mark.parametrize(
    ("simulated", "spec", "sleep_ma"),
    [
        (Simulation, Ina219(), 15),
        (Simulation, Ina226(zero_ua=25), 15),
        (Simulation, Ina228(zero_ua=3), 0.1),
        (Ppk2Simulation, Ppk2(), 0.01),
    ],
)
def test_each_phase_is_within_two_percent_though_the_sleep_is_marked_early_and_late(
    simulated, spec, sleep_ma
):
    """The published cycle that joins with a static address and publishes by MQTT."""
    steps = sensor_cycle(join_s=0.664, send_s=0.04, sleep_ma=sleep_ma, sleep_s=1)
    period_s = sum(step.seconds for step in steps)
    simulation = simulated(cycle((step.seconds, step.ma) for step in steps), spec=spec)
    trace, _ = simulation.capture(2 * period_s + 0.1, may_sleep=True)
    begins_s, at_s = {}, period_s
    for step in steps:
        begins_s[step.line] = at_s
        at_s += step.seconds
    wake_s, radio_s, address_s, last_s = (begins_s[n] for n in (WAKE, RADIO, ADDRESS, GOODNIGHT))

    resolution_ma = spec.resolution_a * 1000
    _, woke_s = cutting.at_rest(trace, last_s - period_s, wake_s, resolution_ma)
    asleep_s = cutting.at_rest(trace, last_s, wake_s + period_s, resolution_ma)
    edges_s = [woke_s, radio_s, address_s, *asleep_s]
    spans = cutting.cut(trace, list(PHASES), edges_s, between_wakes=True)

    exact = {name: sum(s.ma * s.seconds for s in steps if s.phase == name) for name in PHASES}
    exact["cycle"] = sum(exact.values())
    assert {name: spans[name].cost.charge_mc for name in exact} == pytest.approx(exact, rel=0.02)


def test_a_level_that_the_device_is_under_while_awake_begins_no_phase():
    trace, _ = Simulation(cycle([(1, 100)]), spec=Ina219()).capture(0.3)
    _, sleep = parse_phases({"boot": "rst:", "sleep": {"below_ma": 500}})

    with pytest.raises(Crash, match="was that low as the phase before it began"):
        cutting.crossing(trace, sleep, 0.1, 0.25)


def mishap(*lines, **options):
    mishaps = Mishaps(**options)
    return next(filter(None, (mishaps.of(line.encode()) for line in lines)), None)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (WAKE, type(None)),
        ("rst:0x5 (DSLEEP),boot:0xc (SPI_FAST_FLASH_BOOT)", type(None)),
        (f"I (80) app: half a li{PANIC}", Crash),
        ("E (5210) task_wdt: Task watchdog got triggered. The following tasks", Crash),
        ("assert failed: xQueueGenericSend queue.c:936 (pxQueue)", Crash),
        ("rst:0x8 (TG1WDT_SYS_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)", Crash),
        ("rst:0x10 (RTCWDT_RTC_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)", Crash),
        ("rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)", Crash),
        ("E BOD: Brownout detector was triggered", RigFault),
        (POWER_ON, RigFault),
    ],
)
def test_only_a_wake_may_follow_the_first_boot(line, kind):
    assert type(mishap(POWER_ON, "entry 0x400805e4", line)) is kind


def test_an_early_esp32_needs_its_watchdog_once_and_a_boot_loop_is_a_crash():
    watchdog = "rst:0x10 (RTCWDT_RTC_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)"

    assert mishap(POWER_ON, watchdog) is None
    assert isinstance(mishap(POWER_ON, watchdog, watchdog), Crash)


def test_a_test_may_restart_its_device():
    assert mishap(POWER_ON, "rst:0xc (SW_CPU_RESET)", POWER_ON, may_restart=True) is None


def followed(*lines):
    follower = Follower(parse_phases(PHASES), warms_up=True)
    begun = [follower.begun_by(line.encode()) for line in lines]
    return [phase.name for phase in begun if phase], follower.overdue.name


def test_the_first_boot_is_passed_over_and_a_phase_may_repeat_its_line():
    lines = POWER_ON, ADDRESS, GOODNIGHT, WAKE, f"\x1b[0;32m{RADIO}", ADDRESS, ADDRESS

    assert followed(*lines) == (["sleep", "boot", "join", "send"], "sleep")


def test_a_first_boot_that_hangs_blames_the_phase_that_it_did_not_reach():
    assert followed(POWER_ON, RADIO) == ([], "send")


def test_an_earlier_phase_may_not_come_again():
    with pytest.raises(Crash, match="phase sleep never came: join came out of order"):
        followed(GOODNIGHT, WAKE, RADIO, ADDRESS, RADIO)


@pytest.mark.parametrize(
    "phases",
    [
        {},
        ["boot"],
        {"cycle": "a"},
        {"a.b": "a"},
        {"a": ""},
        {"a": re.compile("x?")},
        {"a": 5},
        {"a": {"below_ma": 5}},
        {"a": "a", "b": {"below_ma": float("nan")}},
        {"a": "a", "b": {"below_ma": True}},
        {"a": "a\r"},
        {"sleep": "a", "boot": "b"},
        {"a": {"below_ma": 5}, "b": "b"},
        {"a": "a", "b": {"above_ma": 5}},
    ],
)
def test_phases_that_cannot_work_are_refused(phases):
    with pytest.raises(UsageError):
        parse_phases(phases)


@pytest.mark.parametrize(
    "option", ["SECURE_BOOT", "NVS_SEC_KEY_PROTECT_USING_HMAC", "BOOT_ROM_LOG_ALWAYS_OFF"]
)
def test_a_build_that_would_burn_efuses_is_refused(tmp_path, option):
    with pytest.raises(UsageError, match=f"CONFIG_{option} would burn"):
        Application(write_build(tmp_path, [], **{option: True}))


@pytest.mark.parametrize("name", ["flasher_args.json", "config/sdkconfig.json", "sensor.bin"])
@pytest.mark.parametrize("content", [None, "[]"])
def test_a_build_that_is_not_whole_is_refused(tmp_path, name, content):
    path = write_build(tmp_path, []) / name
    path.write_text(content) if content else path.unlink()

    with pytest.raises(UsageError):
        Application(tmp_path)


@pytest.fixture
def built(tmp_path):
    """A project just after `idf.py build`."""
    build, main = write_build(tmp_path / "build", []), tmp_path / "main"
    description = {
        "idf_path": "/opt/esp/idf",
        "project_path": str(tmp_path),
        "build_dir": str(build),
        "config_file": str(tmp_path / "sdkconfig"),
        "build_component_info": {"main": {"dir": str(main), "sources": [f"{main}/sensor.c"]}},
    }
    (build / "project_description.json").write_text(json.dumps(description))
    (build / ".ninja_deps").write_bytes(b"# ninjadeps\n" + bytes(main / "used.hpp"))
    main.mkdir()
    saved(main / "sensor.c", 0)
    for name in ("build.ninja", "sensor.bin", ".ninja_log"):
        saved(build / name, 1)
    return build


def saved(path, time_s):
    path.touch()
    os.utime(path, (time_s, time_s))


@pytest.mark.parametrize(
    ("name", "ninja_ran_since"),
    [
        ("main/sensor.c", True),
        ("main/used.hpp", True),  # and the build failed
        ("sdkconfig", True),  # menuconfig is one of its targets
        ("CMakeLists.txt", False),
        ("main/server.pem", False),
        ("main/Kconfig.projbuild", False),
    ],
)
def test_a_build_older_than_its_source_is_refused_where_it_was_made(built, name, ninja_ran_since):
    saved(built.parent / name, 2)
    saved(built / ".ninja_log", 3 if ninja_ran_since else 1)

    with pytest.raises(UsageError, match=f"stale: .*{name} is newer"):
        Application(built)
    assert Application(built.rename(built.with_name("downloaded"))).target == "esp32"


def test_a_later_build_answers_for_an_unused_header_but_not_for_a_lost_source(built):
    saved(built.parent / "main/unused.h", 2)
    saved(built / ".ninja_log", 3)
    assert Application(built).target == "esp32"

    (built.parent / "main/sensor.c").unlink()
    with pytest.raises(UsageError, match=r"sensor\.c is gone"):
        Application(built)


@pytest.mark.parametrize(
    ("quoted", "shown"),
    [
        ("last 100 chars: orse battery!", "last 100 chars: <secret>!"),
        ("'correct hor...", "'<secret>..."),
        (repr("on café 2.4".encode()), "b'on <secret>'"),
        ("POST /hooks/T0123456789abcdefghijk", "POST /hooks/<secret>"),
        ("correct horse battery", "<secret>"),
        ("", ""),
    ],
)
def test_a_secret_is_hidden_though_it_is_cut_or_escaped(tmp_path, quoted, shown):
    url = "https://example.com/hooks/T0123456789abcdefghijk"
    build = write_build(tmp_path, [], PASS="correct horse battery", SSID="café 2.4", URL=url)

    assert hide(quoted, Application(build).secrets) == shown


def test_secrets_stay_out_of_the_log_and_the_stored_options(tmp_path):
    options = {"APP_PSK": "hunter22", "APP_URL": "https://me:pw12@host/a?k=abcd", "APP_PIN": 4711}
    application = Application(write_build(tmp_path, [], **options))
    log = "hunter22 https://me:pw12@host/a?k=abcd\r\nSSID:x password:from NVS\r\nnext"

    assert hide(log, application.secrets) == (
        "<secret> https://<secret>@host/a?<secret>\r\nSSID:x password:<secret>\r\nnext"
    )
    assert application.build.options == {"CONFIG_ESP_CONSOLE_UART_BAUDRATE": "115200"}
