"""A user's project whose rig is a stand-in board, and a stand-in ESP-IDF to build with."""

import fcntl
import json
from functools import cache

import pytest

from joulegate.build.esp_idf import build
from joulegate.build.mbedtls import project_tree
from joulegate.config.options import Options
from joulegate.config.project import load_project
from joulegate.device import wifi
from joulegate.paths import ASSETS
from tests.support import modem_lines, stand_in_idf
from tests.support.i2c import preload_environ
from tests.support.stand_in_board import StandInBoard

SSID, PASSWORD = "lab café 2.4", "correct horse battery"


@cache
def bundled_mbedtls():
    return project_tree(load_project(start=ASSETS)).root


class BoardProject:
    """Its settings name only paths in its own folder, whether or not a board is there."""

    def __init__(self, folder):
        self.root = folder / "my project"
        self.esp_idf = folder / "esp-idf"
        self.rig = {"kind": "board", "port": str(folder / "tty"), "deadline_s": 5, "attempts": 2}
        # A loaded test host stalls the sampler, which is not what these tests are about.
        self.meter = {"bus": str(folder / "i2c"), "max_gap_error": "60%"}
        self.firmware = {}
        self.write(
            "firmware/sdkconfig.defaults", (ASSETS / "firmware/sdkconfig.defaults").read_text()
        )

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def load(self, **options):
        """Saves joulegate.toml first."""
        tables = {"firmware": self.firmware, "rigs.bench": self.rig, "rigs.bench.meter": self.meter}
        lines = ['default_rig = "bench"', "matrix = {keys = ['secp192r1'], mhz = [160, 240]}"]
        for name, table in tables.items():
            lines += [
                f"[{name}]",
                *(f"{key} = {json.dumps(value)}" for key, value in table.items()),
            ]
        self.write("joulegate.toml", "\n".join(lines))
        return load_project(Options(**options), self.root)

    def build(self, **options):
        return build.build(self.load(**options), self.root / "out")

    @property
    def idf_call(self):
        """The definitions and environment of the last build."""
        return json.loads(self.esp_idf.with_suffix(".json").read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = BoardProject(tmp_path)
    variables = {wifi.SSID_VARIABLE: SSID, wifi.PASSWORD_VARIABLE: PASSWORD}
    for name, value in (
        variables | stand_in_idf.install(project.esp_idf, bundled_mbedtls())
    ).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(build, "cache_dir", lambda: tmp_path / "cache")
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def board(tmp_path, monkeypatch, request):
    """A test may choose its kind of meter, as an indirect parameter."""
    monkeypatch.setattr(fcntl, "ioctl", modem_lines.ioctl)
    for name, value in preload_environ().items():
        monkeypatch.setenv(name, value)
    with StandInBoard(tmp_path, getattr(request, "param", "ina219")) as board:
        yield board
