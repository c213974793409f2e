"""`joulegate tune`, from ESP-IDF's default options."""

import re

import pytest

from tests.support.history import FIRST, TEST, work

TESTS = f"""{TEST}
def test_request(bench):
    bench.https_request(key="secp256r1", mhz=160).assert_within_baseline()

def test_code_size(bench):
    bench.code_size().assert_within_baseline()
"""
TABLES, SOFTWARE = "CONFIG_MBEDTLS_ECP_FIXED_POINT_OPTIM=y", "CONFIG_MBEDTLS_HARDWARE_MPI=n"


def tune(history, *arguments):
    outcome = history.joulegate("tune", "-k", "request", "--requests=10", *arguments)
    return outcome.status, outcome.output, outcome.output.partition("defaults:\n")[2].split()


def test_the_best_options_with_and_without_limits(history):
    """One test, since each search has the builds of the one before it."""
    history.commit(FIRST | {"test_work.py": TESTS})
    before = history.state()

    status, output, lines = tune(history)
    assert (status, lines) == (0, [TABLES, SOFTWARE])
    assert "Not CONFIG_COMPILER_OPTIMIZATION_PERF=y: this rig cannot see" in output
    assert "HARDWARE_AES" not in output
    page = (history.root / "results" / "tune.html").read_text()
    assert page.count("<svg") == 4
    assert TABLES in page
    assert history.state() == before

    history.write({"sdkconfig.defaults": "\n".join(lines)})
    pasted = history.pytest("--against=HEAD", "-k", "request").run.cells[0].comparisons
    gain = next(each.change for each in pasted if each.metric == "energy_mj")
    claimed = float(re.search(r"This takes energy .* \((.+)%\)", output)[1]) / 100
    assert gain == pytest.approx(claimed, abs=0.005)

    history.write({"sdkconfig.defaults": ""})
    status, output, lines = tune(history, "--limit", "flash=200000", "--limit", "heap=27000")
    assert (status, lines) == (0, [SOFTWARE, "CONFIG_MBEDTLS_SSL_OUT_CONTENT_LEN=2048"])

    history.write(work(statement="if (MBEDTLS_ECP_FIXED_POINT_OPTIM) return 1;"))
    status, output, lines = tune(history)
    assert (status, lines) == (0, [SOFTWARE])
    assert f"Not {TABLES}: work[240mhz] ends in crash" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--limit", "haep=1"], "did you mean heap?"),
        (["--limit", "heap=40k"], "give a number"),
        (["-k", "nothing"], "no test is selected"),
        (["-k", "work", "--goal", "flash"], "it takes a test of code_size"),
    ],
)
def test_what_cannot_be_searched_is_refused(history, arguments, message):
    history.commit(FIRST)
    status, output, _ = tune(history, *arguments)
    assert (status, message in output) == (4, True), output
