import pytest

from joulegate.report.study import study_markdown, study_page
from joulegate.study import Mean, all_less, published
from joulegate.study.clock_analysis import analyse
from tests.support.report_runs import setup


def samples(seconds):
    """A device that draws 500 mW whatever it does."""
    return {"throughput_rps": [1 / seconds] * 3, "energy_mj": [500 * seconds] * 3}


def study(changed=None, off=(2.0, 3.0), modelled=False):
    """That of a device which takes the paper's own times, but for those `changed`."""
    table = published("clock-seconds.csv")
    seconds = {(key, int(mhz)): each for mhz, row in table.items() for key, each in row.items()}
    matrix = {place: samples(each) for place, each in (seconds | (changed or {})).items()}
    nist_off = {("secp224r1", 240): samples(off[0]), ("secp256r1", 240): samples(off[1])}
    return analyse(matrix, nist_off, {"main": setup("bench", modelled)}, 3)


def outcomes(result):
    return [finding.holds for finding in result.findings]


def test_the_papers_times_bear_its_findings_out():
    result = study()
    assert outcomes(result) == [True, True, True]
    assert result.outcome == "3 of 3 findings held on bench"
    # The paper's text gives 46.2% as the least saving of time.
    assert "time changes by -65% to -46%" in result.findings[1].evidence


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"changed": {("secp192r1", 80): 2.2}}, [False, True, True]),
        ({"changed": {("secp384r1", 240): 1.8}}, [True, False, True]),
        ({"changed": {("secp256r1", 240): 1.1}}, [True, True, False]),
        ({"off": (3.0, 2.0)}, [True, True, False]),
    ],
)
def test_one_cell_that_disagrees_fails_its_finding(changes, expected):
    assert outcomes(study(**changes)) == expected


def test_a_gap_within_the_noise_proves_nothing():
    clear, close = (Mean(1, 0.1), Mean(2, 0.1)), (Mean(1, 0.1), Mean(1.2, 0.1))
    assert all_less([clear]) is True
    assert all_less([clear, close]) is all_less([close[::-1]]) is all_less([]) is None
    assert all_less([close, clear[::-1]]) is False


def test_ours_stand_beside_the_published_values():
    text = study_markdown(study({("rsa1024", 80): 2.42}, modelled=True))
    assert "## Table 3: seconds a request (modelled)" in text
    assert "| rsa1024 | 2.42 (paper 2.11) | 1.16 (paper 1.16) | 0.89 (paper 0.89) |" in text
    assert "| 80-bit | 50.0% (paper 39.64%) |" in text


def test_the_page_has_the_papers_figures_and_tables():
    html = study_page(study()).html()
    for name in ("Figure 4:", "Figure 5:", "Figure 6:", "Table 2:", "Table 3:"):
        assert f"<figcaption>{name}" in html
    assert 'class="modelled"' not in html
