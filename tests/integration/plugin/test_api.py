"""The public API, used as docs/extending.md shows."""

import re

import pytest

from joulegate import api
from joulegate.errors import NoResults
from tests.support.checkout import ROOT

SLOWER = ["CONFIG_MBEDTLS_ECP_NIST_OPTIM=n"]


@pytest.fixture
def loaded(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return api.load_project()


def test_two_builds_are_measured_and_compared_with_no_baseline(loaded):
    loaded.baseline_path.unlink()
    before = api.measure(loaded, "-k", "sign", record=True)
    now = api.measure(loaded.with_options(sdkconfig_set=SLOWER), "-k", "sign", record=True)
    slower = api.compare(before, now)
    assert (slower.verdict, slower.exit_code) == ("regression", 1)
    assert "CONFIG_MBEDTLS_ECP_NIST_OPTIM (y -> n)" in slower.run.cells[0].cause[0]
    assert api.compare(now, before).verdict == "improved"
    assert api.compare(before, before).verdict == "pass"


def test_a_tolerance_reaches_the_gate(loaded, tmp_path):
    lenient = loaded.with_options(sdkconfig_set=SLOWER, tolerance=0.5, requests=5)
    results = api.measure(lenient, "-k", "sign", out=tmp_path / "out")
    assert "the limit is 50%" in results.run.cells[0].reason
    assert len(results.run.cells[0].samples["cycles"]) == 5
    assert api.load_results(tmp_path / "out").run == results.run


def test_no_test_is_an_error(loaded):
    with pytest.raises(NoResults) as raised:
        api.measure(loaded, "-k", "nothing")
    assert raised.value.exit_code == 5


def test_a_bench_in_this_process_gives_results_too(loaded):
    with api.open_bench(loaded) as bench:
        assert bench.idle(80).verdict == "pass"
        assert [each.cell.id for each in bench.results.run.cells] == ["idle[80mhz]"]


@pytest.mark.parametrize("page", ["extending.md", "adopting.md"])
def test_the_examples_in_the_docs_run(loaded, page, capfd):
    blocks = re.findall(
        r"(?s)```python\n(from joulegate.*?)```", (ROOT / "docs" / page).read_text()
    )
    for block in blocks:
        exec(block, {})
    assert re.search(r"regression|'cycles': \d", capfd.readouterr().out)


def test_the_imports_that_the_first_release_taught_still_work(loaded):
    from joulegate.config.project import load_project
    from joulegate.suite.bench import Bench
    from joulegate.suite.session import Session

    with Session(load_project()) as session:
        assert Bench(session).https_request("rsa2048", 160).figures["cycles"] > 1e6


def test_each_bench_of_one_project_reads_its_options_afresh(loaded, project):
    def verdict():
        with api.open_bench(loaded) as bench:
            return bench.primitive("ecdsa_sign", "secp192r1").verdict

    assert verdict() == "pass"
    project.edit("firmware/sdkconfig.defaults", "NIST_OPTIM=y", "NIST_OPTIM=n")
    assert verdict() == "regression"
