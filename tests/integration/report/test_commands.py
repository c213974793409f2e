import json

import pytest
from click.testing import CliRunner

from joulegate.cli import main
from joulegate.records.run import save_run
from joulegate.report.files import write_results
from tests.support.report_runs import request, run_of


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def joulegate(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_history_names_an_unreadable_run_and_draws_the_rest(tmp_path):
    for number in range(3):
        write_results(tmp_path / "día 1" / str(number), run_of([request()], number), {}, {})
    (tmp_path / "día 1" / "cut.json").write_text('{"format": 1, "sta')
    result = joulegate("report", "día 1", "--out", "site/index.html")
    assert result.exit_code == 0
    assert "cut.json:1: truncated" in result.stderr
    html = (tmp_path / "site" / "index.html").read_text("utf-8")
    assert "cut.json:1: truncated" in html
    assert "latest of 3 runs" in html


def test_a_folder_with_no_run_is_an_error(tmp_path):
    result = joulegate("report", ".")
    assert (result.exit_code, result.stderr) == (4, "joulegate: .: no run that can be read\n")
    assert not list(tmp_path.iterdir())


def test_a_results_folder_is_drawn_as_a_run_with_the_projects_battery(tmp_path):
    save_run(tmp_path / "results" / "run.json", run_of([request(factor=1.5)]))
    (tmp_path / "joulegate.toml").write_text("[battery]\ncapacity_mah = 1200\n")
    assert joulegate("report").exit_code == 0
    assert "1,200 mAh" in (tmp_path / "results" / "report.html").read_text("utf-8")


def test_an_export_does_not_make_a_results_folder_a_history(tmp_path):
    write_results(tmp_path / "results", run_of([request()]), {}, {})
    joulegate("export", "--format", "bencher", "--out", "results/bencher.json")
    result = joulegate("report")
    assert (result.stdout, result.stderr) == ("results/report.html\n", "")


def test_export(tmp_path):
    save_run(tmp_path / "results" / "run.json", run_of([request()]))
    assert len(joulegate("export").stdout.splitlines()) == 6
    assert joulegate("export", "results", "--format", "bencher", "--out", "b.json").exit_code == 0
    assert len(json.loads((tmp_path / "b.json").read_text())) == 1


def test_exporting_a_missing_run_is_an_error():
    result = joulegate("export", "gone.json")
    assert (result.exit_code, result.stdout) == (4, "")
    assert "gone.json: No such file" in result.stderr
