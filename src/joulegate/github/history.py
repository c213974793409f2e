"""The default branch's runs, kept on a branch of their own."""

import shutil
from pathlib import Path

from joulegate.github.api import GitHubError
from joulegate.github.git import fetch, git
from joulegate.records.run import Run, save_run

BRANCH = "joulegate-history"
_TRIES = 5


def keep(checkout: Path, run: Run, folder: Path) -> None:
    """Add `run` to the branch, and leave all of the branch's runs in `folder`."""
    origin = git(checkout, "remote", "get-url", "origin").strip()
    name = f"{run.started:%Y/%m/%dT%H%M%S}-{run.source.commit[:12]}.json"
    for tries_left in reversed(range(_TRIES)):
        folder.mkdir(parents=True)
        git(folder, "init")
        git(folder, "remote", "add", "origin", origin)
        if git(folder, "ls-remote", "origin", f"refs/heads/{BRANCH}"):
            git(folder, "checkout", fetch(folder, BRANCH))
        save_run(folder / name, run)
        git(folder, "add", name)
        if not git(folder, "status", "--porcelain"):
            return  # the job was run again
        git(folder, "commit", f"--message=Keep the run of {run.source.commit[:12]}")
        try:
            git(folder, "push", "origin", f"HEAD:refs/heads/{BRANCH}")
            return
        except GitHubError:  # another run got there first
            if not tries_left:
                raise
            shutil.rmtree(folder)
