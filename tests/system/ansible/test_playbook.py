"""The playbook, applied for real to fresh Debian roots.

A host takes a minute to set up, so one test follows two of them through their whole lives.
"""

import os
import re
import subprocess

import pytest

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


def test_from_blank_hosts_to_their_removal(tmp_path, github):
    with (
        DebianRoot(tmp_path / "pi", "orangepizero3") as pi,
        DebianRoot(tmp_path / "pc", "orangepipc") as pc,
    ):
        runner = pi.inventory | runner_settings(github) | {"software_project": str(tmp_path)}
        set_up_a_runner(pi, runner, github, tmp_path)
        check_the_board(pi)
        check_the_units(pi, "runner.service", "runner-update.timer")
        check_jobs(pi)
        check_the_update(pi, github)

        remote = pc.inventory | {"remote_ssh_keys": [pc.key.with_suffix(".pub").read_text()]}
        lend_a_board(pi, runner, pc, remote, tmp_path)
        change_to_a_ppk2(pc, remote)

        runner["runner_state"] = remote["remote_state"] = "absent"
        refused = play({"runners": {"pi": runner}}, JOULEGATE_RUNNER_TOKEN=STALE_TOKEN, **WIFI)
        refused.assert_failed("config.sh failed", "Not Found: RemoteAuth ***")
        assert pi.at(f"{FOLDER}/.credentials").exists()

        hosts = {"runners": {"pi": runner}, "remote_boards": {"pc": remote}}
        play(hosts, JOULEGATE_RUNNER_TOKEN=REMOVAL_TOKEN).assert_passed()
        assert github.runners == {}
        for root in (pi, pc):
            ours = r"/etc/joulegate|joulegate-(runner|remote|tunnel|meter|serial)|/joulegate\.conf"
            left = [line for line in listing(root) if re.search(ours, line)]
            assert [line for line in left if "modules-load" not in line] == []
            assert "joulegate" not in root.at("/etc/passwd").read_text()


def set_up_a_runner(pi, runner, github, project):
    def run(*options, token="", **secrets):
        return play({"runners": {"pi": runner}}, *options, JOULEGATE_RUNNER_TOKEN=token, **secrets)

    board = pi.plug_in_the_bench()
    write_settings(project, "/dev/joulegate-esp32", 'bus = "/dev/joulegate-i2c"')
    before = listing(pi)
    assert run("--check", **WIFI).assert_passed().changed > 10
    assert listing(pi) ^ before == set()
    assert not github.requests

    github.publish("2.336.0", sha256="f" * 64)
    run(token=REGISTRATION_TOKEN, **WIFI).assert_failed("wrong checksum")
    assert sorted(each.name for each in pi.at(FOLDER).iterdir()) == [".env", ".path"]

    github.publish("2.336.0")
    registered = run("--tags=runner,doctor", token=REGISTRATION_TOKEN).assert_passed()
    assert board.mac.hex(":") in registered.output  # the doctor reached the chip
    assert github.runners["pi"]["labels"] == "joulegate-bench"
    assert not [each for each in SECRETS if each in "".join(github.process_lists)]
    assert run(token=REGISTRATION_TOKEN, **WIFI).assert_passed().changed == 0


def write_settings(folder, serial_port, meter):
    # A loaded test host stalls the sampler, which is not what these tests are about.
    (folder / "joulegate.toml").write_text(
        f'[rigs.bench]\nkind = "board"\nport = "{serial_port}"\n'
        f'meter = {{{meter}, max_gap_error = "90%"}}\n'
    )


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


def change_to_a_ppk2(pc, remote):
    """None is plugged in, so the play gets as far as looking for it."""
    hosts = {"remote_boards": {"pc": remote | {"board_meter": "ppk2", "board_model": "unknown"}}}
    played = play(hosts, "--tags=board,remote,doctor")
    played.assert_failed("found no PPK2 at /dev/joulegate-ppk2")
    pc.run("udevadm verify /etc/udev/rules.d/99-joulegate.rules")
    assert "--meter board=ppk2:/dev/joulegate-ppk2" in pc.unit_command("joulegate-meter.service")


def lend_a_board(pi, runner, pc, remote, project):
    board = pc.plug_in_the_bench()
    board.mac = bytes.fromhex("240ac4000002")
    as_runner = play({"runners": {"pc": runner | pc.inventory}})
    assert as_runner.assert_failed("32-bit ARM", "remote_boards").changed == 0

    serial_port, meter_port = free_port(), free_port()
    ports = f"--extra-vars=remote_serial_port={serial_port} remote_meter_port={meter_port}"
    secrets = {"JOULEGATE_METER_TOKEN": METER_TOKEN, "JOULEGATE_RUNNER_TOKEN": REGISTRATION_TOKEN}
    play({"remote_boards": {"pc": remote}}, ports, **secrets).assert_passed()
    check_the_units(pc, "meter.service", "serial.service")
    for name, tcp_port in (("serial", serial_port), ("meter", meter_port)):
        wait_for_port(tcp_port, pc.start(pc.unit_command(f"joulegate-{name}.service")))
        listening = f"0100007F:{tcp_port:04X} 00000000:0000 0A"  # on loopback alone
        assert listening in pc.run("cat /proc/net/tcp").stdout
    pc.reload_sshd()
    for more in (["true"], ["-W", f"127.0.0.1:{pc.ssh_port}"]):
        ssh = [*pc.ssh, "-l", "joulegate-remote", *more]
        assert b"open failed" in subprocess.run(ssh, input=b"", capture_output=True).stderr

    runner |= {"runner_board_host": "pc", "runner_labels": ["far-bench"]}
    hosts = {"runners": {"pi": runner}, "remote_boards": {"pc": remote}}
    played = play(hosts, ports, "--tags=runner,remote", **secrets).assert_passed()
    assert re.search(r"(?m)^pc +: ok=\d+ +changed=1 ", played.output)  # the runner's key
    assert "far-bench" in pi.at(f"{FOLDER}/.runner").read_text()
    check_the_units(pi, "tunnel.service")

    # The two roots share a network, so the tunnel's near end needs another loopback address.
    tunnel = pi.unit_command("joulegate-tunnel.service").replace("-L 127.0.0.1", "-L 127.0.0.2")
    pi.run("install -o joulegate -m 400 /etc/joulegate/tunnel_key /run/key")
    ssh = pi.start("echo $$ >/run/tunnel.pid; " + tunnel.replace("%d", "/run"))
    wait_for_port(meter_port, ssh, "127.0.0.2")
    write_settings(
        project, f"rfc2217://127.0.0.2:{serial_port}", f'url = "http://127.0.0.2:{meter_port}"'
    )
    pi.write("/run/joulegate.toml", (project / "joulegate.toml").read_text())
    found = job(pi, "push", "cd /run && joulegate doctor --rig bench --no-firmware")
    assert found.returncode == 0, found.stdout
    assert board.mac.hex(":") in found.stdout
    pi.run("kill $(cat /run/tunnel.pid)")  # as systemd would, before its user is removed
    ssh.wait()
