"""A project with a suite of five quick cells, and a baseline of its own."""

import shutil

import pytest

from tests.support.checkout import Checkout

SETTINGS = """
[matrix]
keys = ["secp192r1", "secp256r1"]
mhz = [80, 240]

[rigs.virtual]
kind = "virtual"
baseline_requests = 10
"""
TESTS = {
    "test_idle.py": "def test_idle(bench, mhz):\n    bench.idle(mhz).assert_within_baseline()\n",
    "test_work.py": """
def test_hash(bench):
    bench.primitive("sha256", size=64).assert_within_baseline()

def test_sign(bench, key):
    bench.primitive("ecdsa_sign", key=key).assert_within_baseline()
""",
}


def _small(root):
    checkout = Checkout(root)
    for folder in ("tests/regression", "tests/baselines"):
        shutil.rmtree(root / folder)
    (root / "tests/regression").mkdir()
    for name, text in TESTS.items():
        (root / "tests/regression" / name).write_text(text)
    (root / "tests/unit").mkdir()
    (root / "tests/unit/test_own.py").write_text("def test_own(): ...\n")
    (root / "joulegate.toml").write_text(SETTINGS)
    checkout.edit("pytest.ini", " examples", "")
    return checkout


@pytest.fixture(scope="session")
def _first_run(tmp_path_factory):
    checkout = _small(tmp_path_factory.mktemp("first"))
    assert checkout.joulegate("baseline", "update", "--reason=first").status == 0
    outcome = checkout.pytest("--junitxml=results/tests.xml")
    assert (outcome.status, len(outcome.cells("pass"))) == (0, 5), outcome.output
    return checkout.root


@pytest.fixture
def project(tmp_path, _first_run):
    """Its results folder holds a run that passed, with a JUnit file."""
    checkout = _small(tmp_path / "my projéct")
    for folder in ("tests/baselines", "results"):
        shutil.copytree(_first_run / folder, checkout.root / folder)
    return checkout
