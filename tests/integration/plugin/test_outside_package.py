"""A package from outside the tree adds a meter, a rig, a kind of cell and a metric."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from joulegate.records.run import load_run

RIG = """
default_rig = "kitchen"

[rigs.kitchen]
kind = "kettle"
cup_ml = 250
meter = {kind = "rating_plate", current_ma = 1000}
"""
TEST = "def test_boil(bench, boil):\n    bench.boil(**boil).assert_within_baseline()\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    source = shutil.copytree(Path(__file__).with_name("outside"), folder / "source")
    install = ["install", "--quiet", "--no-build-isolation", "--no-deps", "--no-index"]
    subprocess.run(
        [sys.executable, "-m", "pip", *install, "-t", folder / "site", source], check=True
    )
    return folder / "site"


@pytest.fixture
def kitchen(project, site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    shutil.rmtree(project.root / "tests/regression")
    (project.root / "tests/regression").mkdir()
    (project.root / "tests/regression/test_boil.py").write_text(TEST)
    (project.root / "joulegate.toml").write_text(RIG)
    recorded = project.joulegate("baseline", "update", "--reason=first")
    assert recorded.status == 0, recorded.output
    return project


def test_its_cells_are_gated_and_reported(kitchen):
    passed = kitchen.pytest()
    assert (passed.status, len(passed.cells("pass"))) == (0, 2), passed.output
    assert "it holds six cups" in passed.output
    figures = {each.metric: each.now for each in passed.run.cells[0].comparisons}
    assert figures == {"energy_mj": 12 * 1000 * 10, "water_ml": 250}

    kitchen.edit("joulegate.toml", "cup_ml = 250", "cup_ml = 300")
    failed = kitchen.pytest()
    assert failed.status == 1
    assert failed.failed_metrics(failed.run.cells[0].cell.id) == {"water_ml"}
    assert "water used: 250 ml -> 300 ml" in failed.output
    assert "water used" in (kitchen.root / "results/report.html").read_text()

    kitchen.edit("joulegate.toml", "current_ma = 1000", "current_ma = 1100")
    failed = kitchen.pytest()
    assert failed.failed_metrics(failed.run.cells[0].cell.id) == {"energy_mj", "water_ml"}


def test_the_commands_take_its_rig(kitchen):
    assert "Rig kitchen (kettle)" in kitchen.joulegate("doctor").output
    kitchen.pytest()
    assert kitchen.joulegate("compare", "tests/baselines/kitchen.json", "results").status == 0


def test_its_settings_are_checked_like_ours(kitchen):
    kitchen.edit("joulegate.toml", "current_ma", "curent_ma")
    refused = kitchen.pytest()
    assert refused.status == 4
    assert "joulegate.toml:7" in refused.output
    assert "did you mean current_ma?" in refused.output


def test_without_the_package_its_runs_still_open(kitchen, monkeypatch):
    kitchen.pytest()
    monkeypatch.delenv("PYTHONPATH")
    assert "water_ml" in load_run(kitchen.root / "results").cells[0].samples
    refused = kitchen.pytest()
    assert (refused.status, "unknown kind kettle" in refused.output) == (4, True)
