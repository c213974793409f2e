"""`joulegate tune`, from ESP-IDF's default options."""

import re

import pytest

from tests.support.history import FIRST, TEST, work

TESTS = f"""{TEST}
def test_request(bench):
    bench.https_request(key="secp256r1", mhz=160).assert_within_baseline()

def test_rsa(bench):
    bench.primitive("rsa_sign", key="rsa1024").assert_within_baseline()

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
    assert "The model flatters" not in output

    status, output, lines = tune(history, "-k", "rsa")
    assert (status, SOFTWARE in lines) == (0, False)
    assert "The model flatters the RSA accelerator" in output


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("return 1", "ends in crash"),
        ("{ static void *volatile kept; kept = __builtin_malloc(8); }", "leaks heap"),
    ],
)
def test_what_breaks_another_cell_or_would_be_overridden_is_not_proposed(history, fault, why):
    names = ("HARDWARE_MPI=y", "HARDWARE_SHA=y", "ECP_NIST_OPTIM=y", "SSL_OUT_CONTENT_LEN=4096")
    board = "".join(f"CONFIG_MBEDTLS_{name}\n" for name in names)
    files = work(statement=f"if (MBEDTLS_ECP_FIXED_POINT_OPTIM) {fault};")
    history.commit(FIRST | files | {"test_work.py": TESTS, "firmware/sdkconfig.board": board})
    status, output, lines = tune(history, "test_work.py::test_request")
    assert (status, lines) == (0, [])
    assert f"Not {TABLES}: work[240mhz] {why}" in output
    assert re.search(f"Not {SOFTWARE}: .*sdkconfig.board:1 would override it", output)
    assert "Keep the options as they are" in output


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
