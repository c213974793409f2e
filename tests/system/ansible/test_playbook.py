"""The playbook, applied for real to fresh Debian roots.

A host takes most of a minute to set up, so each test follows one through its whole life.
"""

import os
import re
import subprocess

import pytest
from serial import serial_for_url

from joulegate.config.meter import MeterSettings
from joulegate.meter.opening import open_meter
from tests.support.debian_root import DebianRoot
from tests.support.playbook import (
    METER_TOKEN,
    SECRETS,
    STALE_TOKEN,
    WIFI,
    play,
    runner_settings,
)
from tests.support.runner_release import REGISTRATION_TOKEN, REMOVAL_TOKEN, RunnerService
from tests.support.system import free_port, wait_for_port

FOLDER = "/opt/joulegate-runner"
HOOK = "/usr/local/libexec/joulegate-runner/job-started.sh"


@pytest.fixture
def github():
    with RunnerService() as service:
        yield service


def test_the_life_of_a_runner(tmp_path, github):
    with DebianRoot(tmp_path / "pi", "orangepizero3") as pi:
        pi.plug_in_a_meter()
        host = pi.inventory | runner_settings(github)

        def run(*options, token="", **secrets):
            return play(
                {"runners": {"pi": host}}, *options, JOULEGATE_RUNNER_TOKEN=token, **secrets
            )

        before = listing(pi)
        assert run("--check", **WIFI).assert_passed().changed > 10
        assert listing(pi) ^ before == set()
        assert not github.requests

        github.publish("2.336.0", sha256="f" * 64)
        run(token=REGISTRATION_TOKEN, **WIFI).assert_failed("wrong checksum")
        assert sorted(each.name for each in pi.at(FOLDER).iterdir()) == [".env", ".path"]

        github.publish("2.336.0")
        run("--tags=runner", token=STALE_TOKEN, **WIFI).assert_failed(
            "config.sh failed", "Not Found"
        )

        run("--tags=runner,doctor", token=REGISTRATION_TOKEN).assert_passed()
        assert github.runners["pi"]["labels"] == "joulegate-bench"
        assert not [each for each in SECRETS if each in "".join(github.process_lists)]
        assert run(token=REGISTRATION_TOKEN, **WIFI).assert_passed().changed == 0

        check_the_board(pi)
        check_the_units(pi, "runner.service", "runner-update.timer")
        check_jobs(pi)
        check_the_update(pi, github)

        host["runner_state"] = "absent"
        run(token=REMOVAL_TOKEN).assert_passed()
        assert github.runners == {}
        assert not [line for line in listing(pi) if re.search("joulegate-runner|wifi.env", line)]
        assert "joulegate" not in pi.at("/etc/passwd").read_text()


def listing(pi):
    """What the playbook might touch, with the time of its last change."""
    find = "find /boot /etc /opt /usr/local /var/lib -name venv -prune -o -printf '%p %T@\\n'"
    return set(pi.run(find).stdout.splitlines())


def check_the_board(pi):
    assert pi.at("/run/boot_id").read_text() == "booted\nrebooted\n"
    assert "user_overlays=fan joulegate-i2c\n" in pi.at("/boot/armbianEnv.txt").read_text()
    tree = pi.run("fdtget /run/board.dtb /i2c clock-frequency /i2c pinctrl-names").stdout
    assert tree.split() == ["400000", "default"]
    pi.run("udevadm verify /etc/udev/rules.d/99-joulegate.rules")
    assert "GOVERNOR=performance" in pi.at("/etc/default/cpufrequtils").read_text()
    assert pi.run("cat /sys/devices/system/cpu/cpufreq/*/*").stdout == "performance\n"


def check_the_units(pi, *names):
    assert pi.run("systemd-analyze verify /etc/systemd/system/joulegate-*").stdout == ""
    for name in names:
        pi.run(f"systemctl is-enabled joulegate-{name}")


def job(pi, event, step):
    pi.write("/run/step", step)
    return pi.run(f"{pi.unit_command('joulegate-runner.service')} {event} '. /run/step'", False)


def check_jobs(pi):
    step = 'id -un; id -Gn; printf "%s\\n" "$JOULEGATE_WIFI_SSID" "$JOULEGATE_WIFI_PASSWORD"'
    _mask, user, groups, *wifi = job(pi, "push", step).stdout.splitlines()
    assert (user, set(groups.split())) == ("joulegate", {"joulegate", "dialout", "i2c"})
    assert wifi == list(WIFI.values())

    # Each file on the way from systemd to the hook, and each folder above one.
    guarded = [HOOK, *(f"{FOLDER}/{each}" for each in (".env", ".path", "bin/Runner.Worker"))]
    guarded += [os.path.dirname(HOOK), f"{FOLDER}/bin", FOLDER]  # noqa: PTH120
    changes = ["mv {0} {0}.moved", "chmod a+w {0}", "test -f {0} -a -w {0}"]
    step = "".join(
        f"! {change.format(path)} 2>/dev/null || echo 'could {change.format(path)}'\n"
        for path in guarded
        for change in changes
    )
    assert job(pi, "push", f"{step}echo done").stdout.splitlines()[1:] == ["done"]

    refused = job(pi, "pull_request", "echo step ran").stdout
    assert "Job refused" in refused
    assert "step ran" not in refused


def check_the_update(pi, github):
    github.publish("2.337.0")
    pi.run(pi.unit_command("joulegate-runner-update.service"))
    assert [each.name for each in pi.at(FOLDER).glob("bin/version-*")] == ["version-2.337.0"]
    assert pi.at(f"{FOLDER}/.credentials").exists()
    assert pi.run(f"find {FOLDER}/bin ! -user root -o -perm /022").stdout == ""


def test_the_life_of_a_32_bit_board(tmp_path, github, monkeypatch):
    with DebianRoot(tmp_path / "pc", "orangepipc") as pc:
        pc.plug_in_a_meter()
        as_runner = play({"runners": {"pc": pc.inventory | runner_settings(github)}})
        assert as_runner.assert_failed("32-bit ARM", "remote_boards").changed == 0

        serial_port, meter_port = free_port(), free_port()
        ports = f"--extra-vars=remote_serial_port={serial_port} remote_meter_port={meter_port}"
        host = pc.inventory | {"remote_ssh_keys": [pc.key.with_suffix(".pub").read_text()]}
        hosts = {"remote_boards": {"pc": host}}
        play(hosts, ports, JOULEGATE_METER_TOKEN=METER_TOKEN).assert_passed()
        assert play(hosts, ports).assert_passed().changed == 0
        check_the_units(pc, "meter.service", "serial.service")

        # An ESP32 that echoes, and the services as systemd would start them.
        pc.start(
            'python3 -c "import os; ours, its = os.openpty(); os.fchmod(its, 0o666); '
            "os.symlink(os.ttyname(its), '/dev/joulegate-esp32'); os.write(ours, os.read(ours, 9)); "
            'os.read(ours, 1)"'
        )
        for name, tcp_port in (("serial", serial_port), ("meter", meter_port)):
            wait_for_port(tcp_port, pc.start(pc.unit_command(f"joulegate-{name}.service")))
            assert f"0100007F:{tcp_port:04X} 00000000:0000 0A" in pc.run("cat /proc/net/tcp").stdout
        pc.reload_sshd()

        ssh = [*pc.ssh, "-l", "joulegate-remote"]
        near_serial, near_meter = free_port(), free_port()
        forwards = [
            f"-L{near_serial}:localhost:{serial_port}",
            f"-L{near_meter}:127.0.0.1:{meter_port}",
        ]
        wait_for_port(near_meter, pc.start_outside([*ssh, "-N", *forwards]))
        with serial_for_url(f"rfc2217://127.0.0.1:{near_serial}", timeout=10) as esp32:
            esp32.write(b"\xff")
            assert esp32.read(1) == b"\xff"
        monkeypatch.setenv("JOULEGATE_METER_TOKEN", METER_TOKEN)
        open_meter(MeterSettings(url=f"http://127.0.0.1:{near_meter}")).close()

        for more in (["true"], ["-W", f"127.0.0.1:{pc.ssh_port}"]):
            other = subprocess.run([*ssh, *more], stdin=subprocess.DEVNULL, capture_output=True)
            assert b"open failed" in other.stderr
