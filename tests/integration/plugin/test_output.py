"""What a run prints, on any terminal and in a job's log."""

import re

import pytest

NARROW = [
    {"PYTHONIOENCODING": "latin-1"},
    {"PYTHONIOENCODING": "ascii"},
    {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
]


@pytest.mark.parametrize("environ", NARROW)
def test_a_narrow_encoding_changes_no_exit_code(project, environ):
    for module, *arguments in (
        ("pytest", "-k", "hash", "--results-dir=part"),
        ("joulegate", "compare", "results", "results"),
        ("joulegate", "merge", "results", "--out=all"),
        ("joulegate", "export"),
        ("joulegate", "baseline", "update", "--reason=café", "--baseline=é.json", "-k", "hash"),
        ("pytest", "-k", "hash", "--baseline=é.json"),
        ("joulegate", "study", "--help"),
    ):
        with project.start(*arguments, module=module, **environ) as process:
            output = process.stdout.buffer.read().decode("latin-1")
        assert process.returncode == 0, output
        assert re.search("pass|Usage", output)


def test_what_a_device_says_stays_text(project):
    (project.root / "shout.c").write_text(
        """
#include "joulegate.h"
#include "joulegate_port.h"
JG_WORKLOAD(shout)
{
    static const char log[] = "::error::from the device\\n##[error]from the device\\n";
    jg_port_write(log, sizeof log - 1);
    __builtin_trap();
}
"""
    )
    project.edit("joulegate.toml", "[matrix]", '[firmware]\nworkloads = ["shout.c"]\n[matrix]')
    (project.root / "tests/regression/test_shout.py").write_text(
        """
def test_shout(bench):
    bench.workload("shout").assert_within_baseline()

def test_shout_quoted(bench):
    log = bench.workload("shout").record.log
    print(log)
    assert not log, log
"""
    )
    outcome = project.pytest("-k", "shout", CI="true")
    assert outcome.cells("crash"), outcome.output
    assert outcome.output.count("from the device") >= 6
    assert not re.search(r"(?m)^\s*::|##\[", outcome.output)


def test_an_unmodelled_option_shows_no_tick(project):
    outcome = project.pytest("--sdkconfig-set=CONFIG_SPIRAM=y")
    assert outcome.status == 10
    assert "✓" not in outcome.output + (project.root / "results/report.html").read_text()
