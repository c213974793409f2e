"""`joulegate bisect` on real histories."""

import re
import signal

import pytest

from tests.support.github_api import git
from tests.support.history import BROKEN, FIRST, work

UNSEEN = {"sdkconfig.defaults": "CONFIG_LWIP_TCP_MSS=600\nCONFIG_COMPILER_OPTIMIZATION_PERF=y\n"}


def bisect(history, good, bad, *arguments):
    outcome = history.joulegate("bisect", good, bad, "-k", "work", "--requests=5", *arguments)
    return outcome.status, outcome.output


def shares(output):
    """By the subject of each commit that is blamed."""
    return {m[1]: int(m[2]) for m in re.finditer(r"(?m)^\w{7} +(.+?)  +work\[.* (\d+)%$", output)}


def test_a_loss_among_a_broken_build_and_options_that_the_rig_cannot_see(history):
    line = history.import_line(30, {6: UNSEEN, 14: BROKEN, 15: work(), 19: work(1.05)})
    history.write(work(3))  # which is in no commit
    before = history.state()

    status, output = bisect(history, line[0], "main")

    assert status == 0
    assert output.splitlines()[-1] == f"First bad commit: {line[19]} Commit 19"
    assert shares(output) == {"Commit 19": 100}
    assert f"passed over: commit {line[14][:7]} does not build" in output
    assert "This rig cannot see CONFIG_COMPILER_OPTIMIZATION_DEBUG" in output
    assert "Functions that grew, as shares of a request in the baseline: spin +" in output
    assert history.state() == before


def test_two_losses_are_two(history):
    line = history.import_line(30, {8: work(1.03), 23: work(1.06)})
    status, output = bisect(history, line[0], line[-1])
    assert (status, shares(output)) == (0, {"Commit 8": 50, "Commit 23": 50})
    assert output.splitlines()[-1] == f"First bad commit: {line[8]} Commit 8"


def test_a_loss_is_followed_into_a_branch_and_the_rest_is_the_merges_own(history):
    history.commit(FIRST)
    git(history.root, "switch", "--create", "topic")
    guilty = history.commit(work(1.05), "Spin more")
    git(history.root, "switch", "main")
    history.commit({"other": ""})
    git(history.root, "switch", "--create", "merged")
    git(history.root, "merge", "--no-commit", "topic")
    history.commit(work(1.2), "Merge")
    git(history.root, "switch", "main")
    history.commit({"later": ""})

    status, output = bisect(history, "main", "merged")

    assert (status, shares(output)) == (0, {"Spin more": 25, "Merge": 75})
    assert output.splitlines()[-1] == f"First bad commit: {guilty} Spin more"


def test_a_crash_is_found_as_a_loss_is(history):
    line = history.import_line(4, {2: work(statement="return 1;")})
    status, output = bisect(history, line[0], line[-1])
    assert (status, output.splitlines()[-1]) == (0, f"First bad commit: {line[2]} Commit 2")
    assert shares(output) == {"Commit 2": 100}


def test_no_commit_is_blamed_for_what_a_broken_one_may_have_done(history):
    line = history.import_line(3, {1: BROKEN, 2: work(1.05)})
    status, output = bisect(history, line[0], line[2])
    assert status == 10
    assert f"is one of {line[1][:7]}, {line[2][:7]};" in output.splitlines()[-1]


def test_the_history_of_mbedtls_which_has_generated_files_only_in_releases(history, tmp_path):
    history.commit(FIRST | work(0.01, "unsigned mbedtls_rounds(void); spin(mbedtls_rounds());"))
    library = type(history)(tmp_path / "library")
    history.copy_mbedtls().rename(library.root / "mbedtls")

    def rounds(count):
        return {"mbedtls/library/rounds.c": f"unsigned mbedtls_rounds(void) {{ return {count}; }}"}

    library.commit(rounds(20_000))
    git(library.root, "tag", "v3.6.5")
    git(library.root, "rm", "mbedtls/library/psa_crypto_driver_wrappers.h")
    library.commit({"mbedtls/library/.gitignore": "/psa_crypto_driver_wrappers.h"})
    guilty = library.commit(rounds(22_000), "Slower")
    library.commit({})

    status, output = bisect(history, "v3.6.5", "main", "--mbedtls-src", library.root / "mbedtls")

    assert (status, output.splitlines()[-1]) == (0, f"First bad commit: {guilty} Slower")


@pytest.mark.parametrize(
    ("ends", "arguments", "status", "message"),
    [
        ((0, 1), [], 10, "The ends do not differ for the worse: 1 cell passed"),
        ((1, 0), [], 4, "does not come before"),
        ((0, 2), [], 4, "does not build"),
        ((3, 4), [], 4, "has no figures to hold"),
        ((0, 1), ["-k", "nothing"], 5, "no test matches -k 'nothing'"),
    ],
)
def test_ends_that_show_nothing(history, ends, arguments, status, message):
    line = history.import_line(5, {2: BROKEN, 3: work(statement="return 1;"), 4: work()})
    found, output = bisect(history, *(line[place] for place in ends), *arguments)
    assert (found, message in output) == (status, True), output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_search_leaves_the_project_as_it_was_and_the_next_one_works(history, number):
    line = history.import_line(4, {3: work(1.05)})
    before = history.state()
    process = history.start("bisect", line[0], line[3], "--requests=5", module="joulegate")
    next(text for text in process.stdout if "of the loss" in text)
    process.send_signal(number)
    assert history.finish(process).status == (2 if number == signal.SIGTERM else -number)
    assert bisect(history, line[2], line[3])[0] == 0
    assert history.state() == before
