"""Measures cells one by one, in this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from joulegate.config.project import Project
from joulegate.suite.bench import Bench
from joulegate.suite.session import Session
from joulegate.suite.side_by_side import SideBySide


@contextmanager
def open_bench(project: Project, *, record: bool = False) -> Iterator[Bench]:
    """The `bench` that tests have. It takes the rig at the first cell, and holds it to the end."""
    kind = SideBySide if project.options.against else Session
    with kind(project, recording=record) as session:
        yield Bench(session)
