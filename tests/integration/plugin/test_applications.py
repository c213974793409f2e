"""The virtual rig leaves out the tests of an application, wherever their call is."""

import subprocess
import sys

from joulegate import api
from joulegate.suite.collect import selected_tests
from joulegate.verdict import Verdict
from tests.support.checkout import ROOT

TESTS = """
import pytest

def measure(rig):
    return rig.app("build", {"boot": "rst:"})

@pytest.fixture
def measured(bench):
    return measure(bench)

def test_by_a_helper(bench):
    measure(bench)

def test_by_a_fixture(measured):
    pass

def test_driven(dut, bench):
    with bench.measuring():
        pass

def test_code_size(bench):
    bench.code_size()
"""


def project_in(folder, board='{kind = "board"}'):
    options = ROOT / "firmware/sdkconfig.defaults"
    rigs = f'default_rig = "virtual"\nrigs.virtual.kind = "virtual"\nrigs.bench = {board}'
    (folder / "joulegate.toml").write_text(f'firmware.sdkconfig = ["{options}"]\n{rigs}')
    (folder / "test_all.py").write_text(TESTS)
    return api.load_project(start=folder)


def test_they_are_no_part_of_the_virtual_rigs_suite(tmp_path):
    assert list(selected_tests(project_in(tmp_path))) == ["test_all.py::test_code_size"]


def test_one_that_no_rig_would_run_is_not_left_out(tmp_path):
    project = project_in(tmp_path, '{kind = "board", cells = ["test_by_a_*"]}')

    assert [*selected_tests(project)] == ["test_all.py::test_driven", "test_all.py::test_code_size"]


def test_a_run_of_nothing_else_is_not_green(tmp_path):
    project_in(tmp_path)
    command = [sys.executable, "-m", "pytest", "-k", "not code_size"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert done.returncode == 5
    assert "nothing was measured: rig virtual cannot run an application" in done.stdout


def test_a_call_that_reaches_the_virtual_rig_is_not_green(tmp_path):
    with api.open_bench(project_in(tmp_path)) as bench:
        result = bench.app("build", {"boot": "rst:"})

    assert result.verdict is Verdict.RIG_FAULT
    assert "cannot run an application" in result.record.reason
