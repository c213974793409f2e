"""`--against`, `bisect` and `tune` on the stand-in board, where two images take turns."""

import pytest

from joulegate import api
from joulegate.bisect.walk import bisect
from joulegate.build.esp_idf import toolchain
from joulegate.config.options import as_committed
from joulegate.paths import ASSETS
from joulegate.tune.options import OPTIONS, Change, resolved
from joulegate.tune.tuning import tune
from tests.integration.board.test_run import CONFTEST
from tests.support.github_api import git
from tests.support.history import FIRST, TEST, History, work
from tests.support.stand_in_board import virtual_image


@pytest.fixture
def commit(project, board, tmp_path, monkeypatch):
    """Commits a workload of this cost, and has the board run that code for its image."""
    monkeypatch.setattr("joulegate.rigs.board.rig._IDLE_S", 0.1)
    monkeypatch.setenv("PYTHONPATH", str(ASSETS))
    project.write("conftest.py", CONFTEST + "import joulegate.rigs.board.rig as r; r._IDLE_S = 0.1")
    git(project.root, "init")
    project.firmware["workloads"] = ["work.c"]
    project.write("test_work.py", TEST)

    def commit(factor):
        compiled = History(tmp_path / f"times {factor}")
        compiled.write(FIRST | work(factor))
        project.write("work.c", work(factor)["work.c"])
        board.images[toolchain.build(project.load()).image.elf_sha256] = virtual_image(
            compiled.root
        )
        git(project.root, "add", "--all")
        git(project.root, "commit", "--message", f"Times {factor}")
        return git(project.root, "rev-parse", "HEAD")

    return commit


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """For the pytest that a search starts, so that its builds stay out of the user's cache."""
    return lambda: monkeypatch.setenv("JOULEGATE_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(("megabytes", "times_flashed"), [(4, 2), (2, 6)])
def test_each_image_is_flashed_once_if_both_fit(project, board, commit, megabytes, times_flashed):
    del board.flash[megabytes << 20 :]
    commit(1)
    commit(1.5)

    with api.open_bench(project.load(against=as_committed("HEAD~"), requests=4)) as bench:
        record = bench.workload("work").record

    cycles = next(each for each in record.comparisons if each.metric == "cycles")
    assert (cycles.verdict, cycles.change) == ("regression", pytest.approx(0.5, abs=0.01))
    assert len(record.samples["cycles"]) == 4
    assert board.times_flashed == times_flashed


def test_bisect_holds_each_commit_to_the_good_one_by_turns(project, commit, own_cache):
    good, guilty = commit(1), commit(1.5)
    git(project.root, "commit", "--allow-empty", "--message", "Nothing")
    own_cache()

    done = bisect(project.load(requests=4), good, "HEAD")

    assert [each.commit for each in done.first.commits] == [guilty]


def test_an_application_is_not_held_to_itself(project, commit):
    commit(1)
    with api.open_bench(project.load(against=as_committed("HEAD"))) as bench:
        record = bench.app("build", phases={"boot": "rst:", "sleep": "sleep"}).record
    assert record.verdict == "rig-fault"
    assert "Joulegate does not build an application" in record.reason


def test_tune_holds_each_option_to_the_projects_own_by_turns(
    project, board, commit, own_cache, tmp_path
):
    tables = "CONFIG_MBEDTLS_ECP_FIXED_POINT_OPTIM=y"
    others = (option.lines[-1] for option in OPTIONS if tables not in option.lines)
    fixed = [line for line in others if resolved(project.load(), [Change(OPTIONS[0], line)])]
    project.write("firmware/sdkconfig.board", "\n".join(fixed))
    project.write("firmware/sdkconfig.defaults", "")
    commit(1)
    (quicker := History(tmp_path / "quicker")).write(FIRST | work(0.5))
    image = toolchain.build(project.load(sdkconfig_set=[tables])).image
    board.images[image.elf_sha256] = virtual_image(quicker.root)
    own_cache()

    done = tune(project.load(requests=4), goal="time")

    assert done.lines == [tables]
    assert done.tried[done.best]["time"].ratio == pytest.approx(0.5, abs=0.02)
