from joulegate.report.markdown import LIMIT_CHARACTERS, summary
from joulegate.report.run_page import run_page
from tests.support.gate_runs import changed
from tests.support.report_runs import request, run_of
from tests.unit.report.test_terminal import rows


def drifted(result, **by_metric):
    figures = [changed(each, total_drift=by_metric.get(each.metric)) for each in result.comparisons]
    return changed(result, comparisons=figures)


def reports(run):
    return "\n".join(rows(run)), summary(run), run_page(run, {}, {}).html()


def test_every_report_of_a_green_run_shows_each_cells_worst_drift_losses_first():
    run = run_of(
        [
            drifted(request(mhz=80), cycles=-0.3),
            drifted(request(mhz=160), cycles=0.009),
            drifted(request(mhz=240), cycles=0.02, throughput_rps=-0.04, energy_mj=-0.5),
        ]
    )
    assert run.verdict == "pass"
    for text in reports(run):
        assert text.index("Total drift") < text.index("-4.00%") < text.index("-30.0%")
        assert not any(hidden in text for hidden in ("+0.90%", "+2.00%", "-50.0%"))


def test_drift_within_the_tolerance_is_not_mentioned():
    assert "drift" not in "".join(reports(run_of([drifted(request(), cycles=0.009)])))


def test_a_summary_of_many_drifted_cells_fits_a_comment():
    run = run_of([drifted(request(f"key{number}"), cycles=0.05) for number in range(2000)])
    text = summary(run)
    assert len(text) < LIMIT_CHARACTERS
    assert "key100-240mhz" in text
    assert "report.html has them all" in text
