"""`pytest --rig bench` as a user runs it, over the stand-in bench."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from esptool import ESPLoader

from joulegate.device import wifi
from joulegate.errors import RigFault, UsageError
from joulegate.paths import ASSETS
from joulegate.records.run import load_run
from joulegate.rigs.opening import open_rig
from joulegate.workloads.boot import boot
from tests.support.board_project import PASSWORD, SSID

CONFTEST = """
import fcntl, sys
sys.modules.update(ziglang=None, wasmtime=None)  # as on a rig's host, which has neither
from tests.support import modem_lines
fcntl.ioctl = modem_lines.ioctl
"""


def start_pytest(project, *arguments):
    project.load()
    project.write("conftest.py", CONFTEST)
    project.write("test_https.py", (ASSETS / "tests/regression/test_https.py").read_text())
    return subprocess.Popen(
        [sys.executable, "-m", "pytest", "--rig=bench", "--requests=3", *arguments],
        env=os.environ
        | {"PYTHONPATH": str(ASSETS), "JOULEGATE_CACHE": str(project.root / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def await_that(condition):
    until_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < until_s
        time.sleep(0.02)


def children_of(process):
    tasks = Path(f"/proc/{process.pid}/task")
    return [pid for file in tasks.glob("*/children") for pid in file.read_text().split()]


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return "zombie" not in Path("/proc", pid, "status").read_text()
    return False


def test_a_build_from_elsewhere_is_flashed_once_and_measured(project, board, monkeypatch):
    image = project.build()
    monkeypatch.delenv("IDF_PATH")
    process = start_pytest(project, "--firmware=out", "--junitxml=junit.xml")
    output = process.communicate()[0]
    assert process.returncode == 11, output

    assert board.times_flashed == 1
    assert (image.folder / "joulegate.bin").read_bytes() in board.flash
    run = load_run(project.root / "results")
    setup = run.setups["bench"]
    assert (setup.kind, setup.modelled, setup.image) == ("board", False, image.elf_sha256[:16])
    assert setup.identity["board"].endswith("24:0a:c4:00:00:01")
    assert setup.conditions == {"RSSI": "-48 dBm"}
    slow, fast = (result.samples for result in run.cells)
    assert min(slow["cycles"]) == pytest.approx(min(fast["cycles"]), rel=0.02)
    # The stand-in's CPU draws 38 mA more when busy at 240 MHz, from about 4.92 V.
    busy_mj = min(fast["cycles"]) / 240e6 * 38 * 4.92
    assert sorted(fast["active_energy_mj"])[1] == pytest.approx(busy_mj, rel=0.15)

    written = [output.encode(), *(f.read_bytes() for f in project.root.rglob("*") if f.is_file())]
    for secret in (SSID.encode(), PASSWORD.encode()):
        assert not any(form in data for data in written for form in (secret, secret.hex().encode()))


def test_with_nothing_attached_it_names_all_that_is_missing(project, monkeypatch):
    monkeypatch.delenv("IDF_PATH")
    monkeypatch.delenv(wifi.SSID_VARIABLE)
    process = start_pytest(project)
    output = process.communicate()[0]
    assert process.returncode == 12, output
    for missing in (
        "no serial port",
        "the meter's bus",
        "no Wi-Fi network",
        "ESP-IDF is not set up",
    ):
        assert missing in output
    assert [result.verdict for result in load_run(project.root / "results").cells] == [
        "rig-fault"
    ] * 2


def test_a_stale_build_is_refused_before_the_board_is_touched(project, board):
    folder = project.build().folder
    with pytest.raises(UsageError, match="HARDWARE_MPI is n here, and was y in that build"):
        open_rig(project.load(firmware=folder, sdkconfig_set=["CONFIG_MBEDTLS_HARDWARE_MPI=n"]))
    assert board.times_flashed == 0


def test_ctrl_c_while_flashing_ends_the_run_and_frees_the_rig(project, board, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            ESPLoader, "flash_defl_block", lambda *_, **__: signal.default_int_handler(0, None)
        )
        with pytest.raises(KeyboardInterrupt):
            open_rig(project.load())
    with closing(open_rig(project.load())) as rig:
        assert boot(rig, 80).mhz == 80


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=repr)
def test_the_lock_holds_while_a_run_lives_and_no_longer(project, board, number):
    project.write("test_a.py", "def test_size(bench):\n    bench.code_size()\n")
    board.inject("hang")
    project.rig["deadline_s"] = 60
    process = start_pytest(project)
    await_that(lambda: board.struck["hang"])
    with pytest.raises(RigFault, match="is in use by process"):
        open_rig(project.load())
    assert board.times_flashed == 1

    children = children_of(process)
    process.send_signal(number)
    process.wait()
    open_rig(project.load()).close()
    if number == signal.SIGKILL:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)  # pytest-embedded's helpers, which hold no lock
        process.communicate()
    else:
        output = process.communicate()[0]
        assert process.returncode not in (0, -number), output
        await_that(lambda: not any(map(is_running, children)))
        assert load_run(project.root / "results").cells[0].samples["code_bytes"]


def test_an_interrupted_build_leaves_no_compiler_running(project, board):
    project.firmware["workloads"] = [str(project.write("work.c", "/* slow to compile */"))]
    process = start_pytest(project)
    await_that(lambda: project.esp_idf.with_suffix(".json").exists())
    children = children_of(process)
    process.terminate()
    process.communicate()
    assert str(project.idf_call["pid"]) in children
    await_that(lambda: not any(map(is_running, children)))
