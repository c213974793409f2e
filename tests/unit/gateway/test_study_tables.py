"""The study's arithmetic, on a gateway that spends just what the paper's Table 5 says."""

from dataclasses import replace

import pytest

from joulegate.gateway import study_data
from joulegate.gateway.study_analysis import analyse
from joulegate.gateway.study_data import FULL, WATCHED, Host, Idle, Measurements
from joulegate.gateway.wire import Wire
from joulegate.records.setup import Setup
from joulegate.report.study import study_markdown, study_page
from joulegate.study import published

METRICS = ["throughput_rps", "energy_mj", "client_energy_mj"]
STEPS = ("ClientHello", "ServerHelloDone", "ClientKeyExchange", "Finished")


@pytest.fixture(scope="module")
def papers():
    samples, wires = {}, {}
    for name, mwh in published("gateway-mwh.csv", study_data.__file__).items():
        host = Host(*name.split("-"))
        for load in FULL.loads:
            mj = {end: mwh[end] * 3600 / 6400 * (1.5 if load.gzip else 1) for end in mwh}
            values = [1000 / mj["server"]], [mj["server"]], [mj["client"]]
            samples[host, load] = dict(zip(METRICS, values, strict=True))
        for load in WATCHED:
            wires[host, load] = Wire(
                suite=None if host.key == "plain" else host.key,
                body_bytes=load.size,
                total_bytes=int(
                    published("gateway-wire.csv", study_data.__file__)[name]["512 bytes"]
                ),
                frames=10,
                steps_ms=dict.fromkeys(STEPS, mwh["server"]),
            )
    setup = Setup(rig="lab", kind="gateway", modelled=False, identity={}, image="")
    idle = {server: Idle(power_mw={"energy_mj": 1250}) for server in ("apache", "nginx")}
    return Measurements(setup, FULL, METRICS, 0.04, samples, wires, idle)


def test_the_full_plan_is_the_papers_grid(papers):
    assert len(papers.samples) == 1092
    assert (min(FULL.loads), max(FULL.loads)) == ((32, 2, False), (131072, 128, True))


def test_the_papers_own_figures_bear_its_findings_out(papers):
    findings = analyse(papers).findings
    assert findings[2].evidence == "The ratio here is 2.54 to 2.69."
    assert [finding.holds for finding in findings] == [True] * 8


def test_our_figures_stand_beside_the_papers(papers):
    study = analyse(papers)
    text = study_markdown(study)
    assert "| nginx-secp256r1 | 6.08 (paper: 6.08) | 1,053 (paper: 1,053) | 6.60 (paper" in text
    assert "| 128 KiB | \\+50.0% (paper: +118.2%) |" in text
    assert "| nginx | 1,250 | not measured |" in text
    assert study_page(study).html().count("<svg") == 2


def test_a_gap_within_the_noise_decides_nothing(papers):
    assert analyse(replace(papers, drift=0.2)).findings[1].holds is None


def test_without_meters_no_energy_is_claimed(papers):
    study = analyse(replace(papers, metrics=METRICS[:1]))
    energy = [each for each in study.findings if "energy" in each.claim]
    assert [each.holds for each in energy] == [None] * 3
    assert "| nginx-rsa2048 | not measured (paper: 16.36) |" in study_markdown(study)
