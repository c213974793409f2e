import io
import re

from rich.console import Console

from joulegate.records.cell import Cell
from joulegate.records.run import CellResult
from joulegate.report.terminal import print_run
from joulegate.verdict import Verdict
from tests.support.report_runs import (
    compared,
    faulted,
    hostile_run,
    request,
    run_of,
    setup,
    suite,
)


def printed(run):
    console = Console(file=io.StringIO(), width=80)
    print_run(run, console)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


def rows(run):
    return [" ".join(line.split()) for line in printed(run)]


def test_a_regression_shows_baseline_now_and_change_with_the_verdict_last():
    lines = rows(run_of([request("rsa1024"), request("secp224r1", factor=1.3)]))
    assert "secp224r1-240mhz cycles 60.00 78.00 Mcycles +30.0% ✗" in lines
    assert "rsa1024-240mhz throughput 4 4 req/s 0.00% ✓" in lines
    assert "CONFIG_MBEDTLS_ECP_NIST_OPTIM went from y to n" in lines
    assert lines[-1] == "✗ regression: 1 of 2 cells regressed, 1 passed (modelled)"


def test_the_whole_suite_fits_80_columns_and_cuts_nothing():
    lines = printed(run_of(suite(30)))
    assert max(map(len, lines)) <= 80
    assert len(lines) < 110
    assert any(line.startswith(" ecdsa_verify-secp384r1-240mhz ") for line in lines)
    assert not any("…" in line for line in lines)
    assert any(line.startswith("   240mhz-11264b") for line in lines)


def test_only_modelled_rigs_are_marked():
    setups = {"virtual": setup(), "bench": setup("bench", modelled=False)}
    lines = printed(run_of([request(), request(rig="bench")], setups=setups))
    assert [line for line in lines if line.startswith("Rig")] == [
        "Rig virtual (modelled)",
        "Rig bench",
    ]


def test_one_fault_is_told_once():
    assert rows(run_of(faulted(suite()))) == [
        "",
        "⚠ rig-fault: https_request[rsa1024-80mhz] and 69 more",
        "no board on /dev/ttyUSB0",
        "",
        "⚠ rig-fault: 70 cells lost to a rig fault",
    ]


def test_samples_that_were_not_compared_still_show():
    samples = {"cycles": [700.0, 700.0, 700.0]}
    cell = CellResult(
        cell=Cell(workload="crc"), rig="virtual", verdict=Verdict.NO_BASELINE, samples=samples
    )
    assert "crc cycles none 700 cycles ○" in rows(run_of([cell]))


def test_a_gateway_with_no_meter_says_so():
    cell = compared(Cell(workload="gateway", params={"clients": 4}), {"throughput_rps": 90.0})
    assert "energy not measured" in rows(run_of([cell]))


def test_no_cells_is_not_green():
    assert printed(run_of([]))[-1] == "? inconclusive: no cell was run"


def test_users_text_is_no_markup_and_no_command():
    text = "\n".join(printed(hostile_run()))
    assert "[red]a[/b]" in text
    assert not re.search(r"^\s*::|##\[|\x1b", text, re.MULTILINE)
