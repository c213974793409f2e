"""Which commit is being measured."""

import os
import subprocess
from pathlib import Path

from joulegate.records.setup import Source


def describe_source(root: Path) -> Source:
    def git(*arguments: str) -> str:
        try:
            done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):  # no git, or not a checkout
            return ""
        return done.stdout.decode(errors="replace").strip()

    commit, _, subject = git("log", "-1", "--no-show-signature", "--format=%H %s").partition(" ")
    if not commit:
        return Source()
    # A pull request is checked out with no branch.
    branch = git("branch", "--show-current") or os.environ.get("GITHUB_HEAD_REF", "")
    changed = git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return Source(commit=commit, branch=branch, subject=subject, dirty=bool(changed))
