"""From `joulegate init` in an ESP-IDF project to the verdict on a change of its options."""

import shutil
import subprocess
import sys

import pytest

from joulegate.records.base import load
from joulegate.records.run import Run
from tests.support.esp_idf_project import CMAKE, write

CELLS = ["-k", "(test_https_request and secp256r1-160mhz) or sha256-64b"]
NIST_OFF = "# CONFIG_MBEDTLS_ECP_NIST_OPTIM is not set\n"
DEFAULTS = (
    "CONFIG_FREERTOS_HZ=1000\nCONFIG_COMPILER_OPTIMIZATION_SIZE=y\nCONFIG_MBEDTLS_HARDWARE_AES=y\n"
)


def run(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("product")
    files = {"sdkconfig.defaults": DEFAULTS, "sdkconfig": 'CONFIG_IDF_TARGET="esp32"\n'}
    write(folder, files | {"CMakeLists.txt": CMAKE})
    for command in (["init"], ["baseline", "update", "--reason=first", "--requests=20", *CELLS]):
        done = run(folder, "joulegate", *command)
        assert done.returncode == 0, done.stdout + done.stderr
    return folder


def added(line):
    return {"sdkconfig.defaults": f"{DEFAULTS}CONFIG_{line}\n"}


@pytest.mark.parametrize(
    ("files", "request_verdict", "hash_verdict"),
    [
        ({"sdkconfig": NIST_OFF}, "regression", "pass"),
        ({"sdkconfig.defaults.esp32": NIST_OFF}, "regression", "pass"),
        ({"firmware/sdkconfig.board": NIST_OFF}, "regression", "pass"),
        ({"firmware/sdkconfig.board": "CONFIG_LWIP_TCP_MSS=536"}, "inconclusive", "pass"),
        (added("LWIP_TCP_MSS=536"), "inconclusive", "pass"),
        (added("FREERTOS_UNICORE=y"), "inconclusive", "inconclusive"),
        (added("PM_ENABLE=y"), "inconclusive", "inconclusive"),
        (added("ESPTOOLPY_FLASHSIZE_8MB=y"), "pass", "pass"),
        (added("MBEDTLS_GCM_C=y"), "pass", "pass"),
        (added("MBEDTLS_DYNAMIC_FREE_PEER_CERT=y"), "pass", "pass"),
        ({"sdkconfig.defaults": DEFAULTS.rpartition("CONFIG_")[0]}, "pass", "pass"),
    ],
    ids=str,
)
def test_a_change_of_options(adopted, tmp_path, files, request_verdict, hash_verdict):
    assert verdicts(adopted, tmp_path, files) == [request_verdict, hash_verdict]


def test_a_debug_build_is_never_green_against_an_optimised_one(adopted, tmp_path):
    found = verdicts(adopted, tmp_path, added("COMPILER_OPTIMIZATION_DEBUG=y"))
    assert len(found) == 2
    assert set(found) <= {"inconclusive", "regression"}


def verdicts(adopted, tmp_path, files):
    folder = shutil.copytree(adopted, tmp_path / "product", ignore=lambda *_: ["results"])
    write(folder, files)
    run(folder, "pytest", *CELLS)
    results = load(folder / "results" / "run.json", Run).cells
    return [each.verdict for each in sorted(results, key=lambda each: each.cell.id)]
