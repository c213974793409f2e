"""`pytest --against REV` on the virtual rig."""

import pytest

from tests.support.github_api import git
from tests.support.history import BROKEN, CELL, FIRST, SETTINGS, work

QUIET = ("-p", "no:cacheprovider")
CURVE_TEST = "def test_https_request(bench, key):\n    bench.https_request(key=key, mhz=240)\n"


def against(history, revision, *arguments):
    return history.pytest(*QUIET, "--against", revision, *arguments, PYTHONDONTWRITEBYTECODE="1")


def test_a_loss_in_the_working_tree_fails_with_its_cause_and_git_is_left_alone(history):
    first = history.commit(FIRST, "The start")
    history.write(work(1.01))
    git(history.root, "add", "work.c")
    history.write(work(1.05))
    before = history.state()

    outcome = against(history, "main")

    assert (outcome.status, outcome.cells("regression")) == (1, {CELL})
    cycles = next(each for each in outcome[CELL].comparisons if each.metric == "cycles")
    assert cycles.change == pytest.approx(0.05, abs=0.002)
    assert "Functions that grew, as shares of a request in the baseline: spin +" in outcome.output
    assert "--against=main" in outcome[CELL].repeat
    assert f"the baseline is commit {first[:7]}: The start" in outcome.output
    assert outcome.run.baselines["virtual"].commit == first
    assert (history.root / "results" / "run.baseline.details.json.gz").stat().st_size > 200
    assert history.state() == before


@pytest.mark.parametrize(("factor", "verdict"), [(1, "pass"), (1.2, "improved")])
def test_the_whole_suite_needs_no_baseline_also_with_workers(history, factor, verdict):
    history.commit(FIRST | work(factor))
    history.commit(work())
    outcome = against(history, "HEAD~", "-n2")
    assert (outcome.status, outcome.cells(verdict)) == (0, {CELL})


def test_options_of_the_command_line_and_a_curve_that_is_gone_count_as_changes(history):
    keys = '[matrix]\nkeys = ["secp192r1"]\n'
    history.commit(FIRST | {"joulegate.toml": SETTINGS + keys, "test_work.py": CURVE_TEST})
    off = "--sdkconfig-set=CONFIG_MBEDTLS_ECP_NIST_OPTIM=n"
    assert "CONFIG_MBEDTLS_ECP_NIST_OPTIM (y -> n)" in against(history, "HEAD", off).output
    history.write({"sdkconfig.defaults": "CONFIG_MBEDTLS_ECP_DP_SECP192R1_ENABLED=n"})
    outcome = against(history, "HEAD")
    assert outcome.status == 10
    assert "CONFIG_MBEDTLS_ECP_DP_SECP192R1_ENABLED is off" in outcome.output


def test_a_cell_that_the_commit_cannot_run_is_not_green_and_a_crash_is_still_one(history):
    history.commit(FIRST | work(statement="return 1;"))
    history.commit(work())
    outcome = against(history, "HEAD~")
    assert outcome.status == 11
    assert "cannot run this cell" in outcome[CELL].reason
    history.write(work(statement="return 1;"))
    assert against(history, "HEAD").cells("crash") == {CELL}


def test_a_commit_has_its_own_settings_and_submodules_and_shares_ignored_files(history, tmp_path):
    library = type(history)(tmp_path / "library")
    old = library.commit({"rounds.h": "#define MORE 0"})
    library.commit({"rounds.h": "#define MORE 2000"})
    source = '#include "local.h"\n#include "rounds.h"\n' + work(statement="spin(MORE);")["work.c"]
    folders = 'include_dirs = ["library", "private"]\n'
    history.write({"private/local.h": "", ".gitignore": "private/\nresults/\n"})
    git(history.root, "-c", "protocol.file.allow=always", "submodule", "add", library.root)
    git(history.root / "library", "checkout", old)
    files = {name: FIRST[name] for name in ("pytest.ini", "sdkconfig.defaults", "test_work.py")}
    history.commit(files | {"work.c": source, "joulegate.toml": SETTINGS + folders})
    git(history.root / "library", "checkout", "main")
    git(history.root, "mv", "work.c", "moved.c")
    history.edit("joulegate.toml", "work.c", "moved.c")

    cycles = against(history, "HEAD")[CELL].comparisons[0]

    assert cycles.change == pytest.approx(0.1, abs=0.003)


def test_a_link_is_the_commits_own_and_an_ignored_header_is_todays(history):
    def linked(name):
        (history.root / "work.c").unlink(missing_ok=True)
        (history.root / "work.c").symlink_to(name)

    files = {
        f"{name}.c": '#include "secrets.h"\n' + work(factor)["work.c"]
        for name, factor in (("fast", 1), ("slow", 1.5))
    }
    history.write(FIRST | files | {".gitignore": "results/\nsecrets.h", "secrets.h": ""})
    linked("fast.c")
    history.commit({})
    linked("slow.c")
    assert against(history, "HEAD")[CELL].comparisons[0].change == pytest.approx(0.5, abs=0.01)


def test_a_commit_with_another_esp_idf_as_its_submodule_is_refused(history, tmp_path):
    esp_idf = type(history)(tmp_path / "esp-idf")
    esp_idf.commit({})
    git(history.root, "-c", "protocol.file.allow=always", "submodule", "add", esp_idf.root)
    history.commit(FIRST)
    git(history.root / "esp-idf", "commit", "--allow-empty", "--message", "Newer")
    outcome = history.pytest("--against=HEAD", IDF_PATH=str(history.root / "esp-idf"))
    assert (outcome.status, "is another ESP-IDF" in outcome.output) == (4, True)


@pytest.mark.parametrize(
    ("first", "arguments", "message"),
    [
        ({}, ["nowhere"], "has no commit nowhere"),
        ({}, ["HEAD", "--record"], "--against cannot go with it"),
        ({}, [""], "--against is empty"),
        (BROKEN, ["HEAD~"], "does not build: the firmware does not compile"),
        ({"sdkconfig.defaults": 'CONFIG_IDF_TARGET="esp32c3"'}, ["HEAD~"], "ESP32-C3 -> ESP32"),
    ],
)
def test_what_cannot_be_compared_is_refused(history, first, arguments, message):
    history.commit(FIRST | first)
    history.commit(FIRST)
    outcome = against(history, *arguments)
    assert (outcome.status, outcome.run) == (4, None)
    assert message in outcome.output
