"""The gate's commands on the virtual rig."""

import subprocess
import sys

from joulegate.records.baseline import load_baseline
from joulegate.records.run import load_run

ONE_CELL = ("-k", "https_request and secp224r1 and 240mhz")


def test_a_baseline_is_made_and_calibrated_and_then_names_a_cause(tmp_path, pytestconfig):
    path = tmp_path / "a folder" / "mine.json"

    def run(*words):
        command = [sys.executable, "-m", *words, *ONE_CELL, f"--baseline={path}"]
        done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    code, said = run("joulegate", "baseline", "update", "--reason", "first", "--requests=15", "-q")
    assert code == 0, said
    (entry,) = load_baseline(path).cells.values()
    assert (entry.metrics["cycles"].n, entry.metrics["first_request_cycles"].n) == (15, 3)

    code, said = run("joulegate", "calibrate", "--runs=3", "--requests=6")
    assert code == 0, said
    assert load_baseline(path).calibration.drift["cycles"].relative < 0.005

    nist_off = "--sdkconfig-set=CONFIG_MBEDTLS_ECP_NIST_OPTIM=n"
    code, said = run("pytest", nist_off, f"--results-dir={tmp_path}")
    assert code == 1, said
    cause = "\n".join(load_run(tmp_path).cells[0].cause)
    assert "CONFIG_MBEDTLS_ECP_NIST_OPTIM (y -> n)" in cause
    assert "No longer run: ecp_mod_p224" in cause
    assert "mbedtls_mpi_div_mpi" in cause
