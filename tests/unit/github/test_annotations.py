from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.config.project import load_project
from joulegate.github.annotations import annotations
from joulegate.github.job import Annotation
from joulegate.records.baseline import save_baseline
from joulegate.verdict import Verdict
from tests.support.gate_runs import CELL, VIRTUAL, baseline_of, changed, noisy, run_of

NIST = "CONFIG_MBEDTLS_ECP_NIST_OPTIM"


@given(st.text("%0A:,=\r\n é", min_size=1))
def test_any_text_comes_back_from_one_workflow_command(text):
    (line,) = str(Annotation("error", text, text, text, 3)).splitlines()
    _, command, message = line.split("::", 2)
    properties = dict(each.split("=", 1) for each in command.removeprefix("error ").split(","))
    plain = text.replace("\r", "")
    assert unquote(message) == unquote(properties["title"]) == unquote(properties["file"]) == plain
    assert properties["line"] == "3"


@pytest.mark.parametrize(
    ("sdkconfig", "verdict", "expected"),
    [
        (f"# Options\r\n\r\n# {NIST} is not set\r\n", Verdict.REGRESSION, [("my app/defaults", 3)]),
        ("# The line is deleted\n", Verdict.REGRESSION, [("my app/defaults", 1)]),
        (f"{NIST}=n\n", Verdict.RIG_FAULT, [("", 0)]),
        (f"{NIST}=n\n", Verdict.PASS, []),
    ],
)
def test_the_changed_line_is_marked_if_it_may_be_the_cause(tmp_path, sdkconfig, verdict, expected):
    (tmp_path / "my app").mkdir()
    (tmp_path / "my app/defaults").write_text(sdkconfig)
    (tmp_path / "joulegate.toml").write_text('firmware.sdkconfig = ["my app/defaults"]')
    project = load_project(start=tmp_path)
    before, now = (changed(VIRTUAL, options={NIST: value}) for value in "yn")
    save_baseline(project.baseline_path, baseline_of((CELL, noisy()), setup=before))
    found = annotations(project, run_of((CELL, noisy()), setup=now, verdict=verdict))
    assert [(each.file, each.line) for each in found] == expected
    assert all(each.title == f"{verdict} on virtual (modelled)" for each in found)
