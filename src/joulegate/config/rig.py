"""What every rig's table in joulegate.toml has."""

from joulegate.config.base import ProjectPath, Table


class RigTable(Table):
    baseline: ProjectPath | None = None
    """By default tests/baselines/<rig>.json."""
    cells: list[str] = ["*"]
    """The tests that this rig runs: patterns for their names, in which only `*` is special."""
    runs_on: list[str] = []
    """The labels of the self-hosted runner that has this rig. With none, CI leaves it out."""
