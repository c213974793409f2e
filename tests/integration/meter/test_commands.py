import re
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from joulegate.cli import main
from joulegate.meter.token import TOKEN_VARIABLE
from tests.support.i2c import serving

# Every Python process that starts with this on its path has click and smbus2, and no other library.
ONLY_PURE_PYTHON = """
import sys

class Only:
    def find_spec(name, path, target=None):
        allowed = {"click", "smbus2", "joulegate", "i2c_wire", *sys.stdlib_module_names}
        if name.partition(".")[0] not in allowed:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Only)
"""


def test_both_commands_need_only_click_and_smbus2(bus, opened, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(ONLY_PURE_PYTHON)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert subprocess.run([sys.executable, "-c", "import numpy"], capture_output=True).returncode
    bus.draw(3)  # too little for a rig, but worth seeing
    command = [sys.executable, "-m", "joulegate", "meter", "watch", "--interval-s=0.05"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*command, f"--meter={bus.path}"],
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job's is off
        **pipes,
    ) as watch:
        line = watch.stdout.readline()
        watch.send_signal(signal.SIGINT)
        _, complaints = watch.communicate(timeout=20)
    assert re.match(r" +3\.0 mA \( +3\.0 to +3\.0\) +15\.0 mW +[\d,]+ samples/s", line)
    assert (watch.returncode, complaints) == (0, "")
    with serving({"board": bus}) as (url, service):
        meter = opened(url=url, min_ma=0)
        meter.start()
        assert meter.stop().rows
    assert service.returncode == 0


def test_watch_stops_after_so_many_lines(bus):
    arguments = ["meter", "watch", f"--meter={bus.path},0x40,0.1", "--interval-s=0.01", "--lines=2"]
    assert CliRunner().invoke(main, arguments).output.count("100.0 mA") == 2


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("watch --meter=nothing", 12, "cannot open the meter's bus nothing"),
        ("watch --meter=i2c,forty", 4, "give BUS[,ADDRESS[,OHMS]]"),
        ("watch --meter=i2c,0x40,0.1,5", 4, "give BUS[,ADDRESS[,OHMS]]"),
        ("watch --meter=i2c,0x40,1", 4, "up to 320 mA"),
        ("watch --meter=ina229:i2c", 4, "did you mean ina22"),
        ("watch --meter=ina228:nothing", 12, "to find an INA228"),
        ("watch --meter=by-path/1:2", 12, "bus by-path/1:2 to find an INA219"),
        ("watch --meter=ppk2:nothing", 12, "found no PPK2 at nothing"),
        ("watch --meter=ppk2:tty,3.3,sauce", 4, "give PORT[,VOLTS[,source]]"),
        ("watch --meter=ppk2:tty,12", 4, "0.8 to 5 volts"),
        ("serve --port=0 --meter=i2c", 4, "give NAME="),
        ("serve --port=0 --meter=a=i2c --meter=a=i2c,0x41", 4, "a new NAME"),
        ("serve --port=0 --meter=a=i2c", 4, f"set {TOKEN_VARIABLE}"),
    ],
)
def test_bad_arguments(arguments, code, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["meter", *arguments.split()], env={TOKEN_VARIABLE: "short"})
    assert result.exit_code == code
    assert words in result.output


def test_a_port_in_use_is_named(bus):
    with serving({"board": bus}) as (url, _):
        arguments = ["meter", "serve", f"--meter=a={bus.path}", f"--port={url.split(':')[-1]}"]
        assert "cannot listen on 127.0.0.1" in CliRunner().invoke(main, arguments).output
