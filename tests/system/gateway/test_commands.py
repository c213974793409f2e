"""The gateway as users run it: its test file through the gate, and the quick study."""

import re
import subprocess
import sys

from joulegate.records.run import load_run
from joulegate.verdict import Verdict
from tests.support.gateway import gateway_project, wait_until

JOULEGATE = [sys.executable, "-m", "joulegate"]
SUITE = [sys.executable, "-m", "pytest", "--rig=g"]


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stdout + done.stderr
    return done


def test_a_slower_server_fails_the_gate(tmp_path):
    # The server's own delays set the pace, so a busy host moves the figures little.
    def throttled(rate):
        table = 'servers = ["nginx"]\nkeys = ["plain"]\nbytes = [8192]\nclients = [1]\n'
        pace = f"directives.nginx = 'sendfile_max_chunk 4k; limit_rate {rate};'"
        gateway_project(tmp_path, f'{table}tolerance = "30%"\nmax_requests = 3\n{pace}')

    throttled("400k")
    update = ["baseline", "update", "--rig=g", "--reason=first", "--requests=3"]
    assert run([*JOULEGATE, *update], tmp_path).returncode == 0
    assert run(SUITE, tmp_path).returncode == 0
    assert "not measured" in (tmp_path / "results/report.html").read_text()

    throttled("100k")
    assert run(SUITE, tmp_path).returncode == 1
    [result] = load_run(tmp_path / "results").cells
    assert result.verdict is Verdict.REGRESSION
    assert result.cell.id == "gateway[nginx-plain-8192b-1clients]"
    assert result.test.endswith(f"test_{result.cell.id}")
    assert "limit_rate 100k" in result.cause[0]


def test_a_bad_setting_ends_the_suite_with_its_line(tmp_path):
    gateway_project(tmp_path)
    with (tmp_path / "joulegate.toml").open("a") as file:
        file.write("gzp = true\n")
    done = run(SUITE, tmp_path)
    assert done.returncode == 4
    assert "joulegate.toml:6: unknown setting gzp; did you mean gzip?" in done.stderr


def test_the_quick_study_resumes_after_it_is_killed(tmp_path):
    (tmp_path / "joulegate.toml").write_text("")
    study, results = [*JOULEGATE, "study", "gateway", "--quick"], tmp_path / "results"
    first_cell = "study-gateway/unfinished-*/nginx-rsa2048-512b-2clients.json"
    with subprocess.Popen(study, cwd=tmp_path) as interrupted:
        wait_until(lambda: any(results.glob(first_cell)), 60)
        interrupted.terminate()
    kept = next(results.glob(first_cell)).read_text()

    done = run(study, tmp_path)
    assert done.returncode == 0, done.stderr
    assert re.match(r"Resuming with \d+ of 62 steps done", done.stderr)
    assert "62/62" in done.stderr
    cells = load_run(results / "study-gateway").cells
    assert cells[0].model_dump_json() == kept
    assert len({result.cell.id for result in cells if result.samples["throughput_rps"]}) == 36
    assert not any(results.glob("study-gateway/unfinished-*"))
    text = (results / "study-gateway.md").read_text()
    assert "ECDHE-RSA-AES128-GCM-SHA256, ECDHE-ECDSA-AES128-GCM-SHA256" in text
    assert "| nginx-rsa2048 | not measured (paper: 16.36) |" in text
    assert "| RSA puts more bytes on the wire. | ✓ holds |" in text
    assert (results / "study-gateway.html").exists()
