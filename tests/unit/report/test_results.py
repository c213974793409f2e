import re

import pytest

from joulegate.config.battery import Battery
from joulegate.errors import UsageError
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, Profile, load_details
from joulegate.records.run import load_run
from joulegate.report.files import redraw, write_results
from joulegate.report.folder import clear_results
from joulegate.report.run_page import run_page
from joulegate.verdict import Verdict
from tests.support.report_runs import compared, details_of, request, run_of, setup, suite
from tests.unit.report.test_terminal import rows


def html_of(run, battery=None):
    return run_page(run, details_of(run.cells, 1.3), details_of(run.cells), battery).html()


def test_the_report_can_be_drawn_again_from_the_folder(tmp_path):
    run = run_of(suite(1.3))
    details = details_of(run.cells, 1.3)
    write_results(tmp_path, run, details, details_of(run.cells))
    assert load_run(tmp_path) == run
    assert load_details(tmp_path / "run.json") == details
    assert redraw(tmp_path / "run.json") == (tmp_path / "report.html").read_text("utf-8")


def test_a_failed_write_leaves_no_part_of_a_run(tmp_path):
    (tmp_path / "summary.md").mkdir()
    with pytest.raises(UsageError, match=r"summary\.md"):
        write_results(tmp_path, run_of([request()]), {}, {})
    assert [path.name for path in tmp_path.iterdir()] == ["summary.md"]


def test_all_that_a_run_writes_is_cleared_and_a_link_is_kept(tmp_path):
    (folder := tmp_path / "results").mkdir()
    (link := folder / "summary.md").symlink_to(tmp_path / "published.md")
    write_results(folder, run_of([request()]), {}, {})
    clear_results(folder)
    assert list(tmp_path.rglob("*")) == [folder, link]


def test_the_verdict_and_its_cause_come_first():
    banner = html_of(run_of(suite(1.3)), Battery()).partition("</header>")[0]
    assert "<h1>✗ regression: 32 of 70 cells regressed, 38 passed</h1>" in banner
    assert "CONFIG_MBEDTLS_ECP_NIST_OPTIM went from y to n" in banner
    assert "days of battery" in banner


@pytest.mark.parametrize("modelled", [True, False])
def test_every_figure_of_a_model_is_marked_and_no_other(modelled):
    run = run_of(suite(1.3), setups={"virtual": setup(modelled=modelled)})
    captions = re.findall(r"<figcaption>(.*)</figcaption>", html_of(run))
    assert len(captions) > 10
    assert {"modelled" in caption for caption in captions} == {modelled}


def test_one_rigs_trace_is_not_shown_as_anothers():
    setups = {"virtual": setup(), "bench": setup("bench", modelled=False)}
    html = html_of(run_of([request(), request(rig="bench", factor=1.5)], setups=setups))
    assert "https_request[secp256r1-240mhz] on bench" in html
    assert "Current through a request" not in html


def test_a_gateway_with_no_meter_says_so():
    cell = compared(Cell(workload="gateway", params={"clients": 4}), {"throughput_rps": 90.0})
    assert "<td>not measured</td>" in run_page(run_of([cell]), {}, {}).html()


def test_many_samples_do_not_swell_the_page():
    assert len(html_of(run_of([request(factor=1.3, samples=5000)]))) < 100_000


def test_no_cells_is_not_green():
    assert "inconclusive: no cell was run" in html_of(run_of([]))


@pytest.mark.parametrize("cycle", [["walk"], ["walk", "visit"]])
def test_a_call_path_of_any_depth_is_drawn(tmp_path, cycle):
    calls = cycle * 3000
    paths = {";".join(calls[:depth]): 1e4 for depth in range(1, len(calls), 7)}
    run = run_of([request(factor=1.3)])
    details = {run.cells[0].cell.id: Detail(steady=Profile(paths=paths))}
    write_results(tmp_path, run, details, details)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "walk: " in page
    assert "Calls more than 100 deep" in page
    assert len(page) < 100_000


@pytest.mark.parametrize("factor", [1, 0.9])
def test_no_figure_looks_green_in_a_cell_that_is_inconclusive(factor):
    doubted = {"verdict": Verdict.INCONCLUSIVE, "reason": "this rig does not model CONFIG_X"}
    run = run_of([request(factor=factor).model_copy(update=doubted)])
    for text in ("\n".join(rows(run)), html_of(run)):
        assert not {"✓", "★"} & set(text)
        assert "does not model CONFIG_X" in text
