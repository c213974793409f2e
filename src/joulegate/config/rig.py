"""What every rig's table in joulegate.toml has."""

import re
from typing import ClassVar

from joulegate.config.base import ProjectPath, Table, Target


class RigTable(Table):
    target: Target | None = None
    """The chip, in a project that ships several."""
    sdkconfig_defaults: list[ProjectPath] = []
    sdkconfig_saved: ProjectPath | None = None
    """In place of those under [firmware], in a project that ships several boards."""
    baseline: ProjectPath | None = None
    """By default tests/baselines/<rig>.json."""
    cells: list[str] = ["*"]
    """The tests that this rig runs: patterns for their names, in which only `*` is special."""
    tests: list[ProjectPath] = []
    """Where `pytest --rig NAME` looks for them, if not in pytest's `testpaths`."""
    runs_on: list[str] = []
    """The labels of the self-hosted runner that has this rig. With none, CI leaves it out."""

    parallel: ClassVar[bool] = False
    """Several processes can measure on it at once."""

    def runs(self, test_name: str) -> bool:
        patterns = (".*".join(map(re.escape, pattern.split("*"))) for pattern in self.cells)
        return any(re.fullmatch(pattern, test_name) for pattern in patterns)
