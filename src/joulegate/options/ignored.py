"""Which of a project's files CI would not have."""

from pathlib import Path

from joulegate.errors import RigFault
from joulegate.programs import output_of

_GIT_DEADLINE_S = 60


def is_committed(path: Path) -> bool:
    """Whether CI's checkout would have it."""
    return path.is_file() and not git_ignores(path)


def git_ignores(path: Path) -> bool:
    """Never so for a tracked file, or outside a repository."""
    try:
        return bool(output_of(["git", "check-ignore", path.name], path.parent, _GIT_DEADLINE_S))
    except RigFault:  # which is also how git says no
        return False
