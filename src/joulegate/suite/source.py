"""Which commit is being measured."""

import os
from pathlib import Path

from joulegate.errors import RigFault
from joulegate.programs import output_of
from joulegate.records.setup import Source

_DEADLINE_S = 120


def describe_source(root: Path) -> Source:
    def git(*arguments: str) -> str:
        try:
            return output_of(["git", *arguments], root, _DEADLINE_S).strip()
        except RigFault:  # no git, or not a checkout
            return ""

    commit, _, subject = git("log", "-1", "--no-show-signature", "--format=%H %s").partition(" ")
    if not commit:
        return Source()
    # A pull request is checked out with no branch.
    branch = git("branch", "--show-current") or os.environ.get("GITHUB_HEAD_REF", "")
    changed = git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return Source(commit=commit, branch=branch, subject=subject, dirty=bool(changed))
