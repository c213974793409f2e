import csv
import io
import json

import pytest

from joulegate.records.setup import Source
from joulegate.report.export import FORMATS
from tests.support.report_runs import faulted, request, run_of, setup

RUN = run_of([request("rsa1024", factor=0.5, samples=30), *faulted([request()])])
NAME = "virtual (modelled): https_request"


def csv_rows(run):
    return list(csv.DictReader(io.StringIO(FORMATS["csv"](run))))


def test_csv_has_a_row_for_each_figure_and_for_a_cell_with_none():
    cycles, *others, lost = csv_rows(RUN)
    assert len(others) == 4
    assert (cycles["metric"], cycles["modelled"]) == ("cycles", "yes")
    assert [float(cycles[name]) for name in ("baseline", "value", "change")] == [60e6, 30e6, -0.5]
    assert (lost["verdict"], lost["value"]) == ("rig-fault", "")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1", "\n=1"])
def test_a_formula_stays_text(text):
    (row,) = csv_rows(run_of(faulted([request()], reason=text), source=Source(branch=text)))
    assert row["branch"][0] == row["reason"][0] == "'"


def test_commas_quotes_and_lines_stay_in_their_field():
    reason = 'a, "b";=1\n=2'
    assert csv_rows(run_of(faulted([request()], reason=reason)))[0]["reason"] == reason


def test_bencher():
    ((name, measures),) = json.loads(FORMATS["bencher"](RUN)).items()
    assert name == f"{NAME}[rsa1024-240mhz]"
    cycles = measures["cycles"]
    assert cycles["lower_value"] < cycles["value"] == 30e6 < cycles["upper_value"]
    assert json.loads(FORMATS["bencher-v1"](RUN)) == {
        NAME: [{"parameters": {"key": "rsa1024", "mhz": 240}, "measures": measures}]
    }


def test_github_gets_a_file_for_each_direction():
    (bigger,) = json.loads(FORMATS["github-bigger"](RUN))
    assert (bigger["name"], bigger["unit"], bigger["value"]) == (
        f"{NAME}[rsa1024-240mhz] throughput",
        "req/s",
        8,
    )
    smaller = json.loads(FORMATS["github-smaller"](RUN))
    assert [each["unit"] for each in smaller] == ["cycles", "mJ", "mJ", "cycles"]


def test_two_rigs_do_not_share_a_series():
    setups = {"virtual": setup(), "bench": setup("bench", modelled=False)}
    run = run_of([request(), request(rig="bench")], setups=setups)
    assert len(json.loads(FORMATS["bencher"](run))) == 2
