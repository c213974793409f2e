"""The `bench` that tests are given: a method for each kind of cell."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from joulegate import plugins
from joulegate.build.esp_idf.application import Application
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.payload import project_payload
from joulegate.records.results import Results
from joulegate.suite.result import Result
from joulegate.suite.session import Session
from joulegate.workloads import (
    app,
    client,
    code_size,
    driven,
    https_request,
    idle,
    memory,
    primitive,
    protocol,
    workload,
)
from joulegate.workloads.phases import Marker
from joulegate.workloads.plan import Plan

P = ParamSpec("P")


def _method(
    plan: Callable[Concatenate[Project, P], Plan],
) -> Callable[Concatenate["Bench", P], Result]:
    def measure(bench: "Bench", /, *arguments: P.args, **keywords: P.kwargs) -> Result:
        return bench.measure(plan(bench.session.project, *arguments, **keywords))

    return measure


@dataclass(frozen=True)
class Caller:
    """The test that has a bench. Its cells of an application are named after it."""

    name: str
    folder: Path
    driven: list[Application] = field(default_factory=list)
    """Gets each application whose log the test may quote."""


class Bench:
    def __init__(
        self,
        session: Session,
        seen: Callable[[Result], Result] = lambda result: result,
        caller: Caller | None = None,
    ) -> None:
        """`seen` is shown every result before the caller is, and may add to it."""
        self.session = session
        self._seen = seen
        self._caller = caller
        self._measuring: driven.Measuring | None = None

    # Named here so that editors and type checkers know their arguments.
    https_request = _method(https_request.plan)
    protocol = _method(protocol.plan)
    client = _method(client.plan)
    memory = _method(memory.plan)
    primitive = _method(primitive.plan)
    workload = _method(workload.plan)
    idle = _method(idle.plan)
    code_size = _method(code_size.plan)

    def app(
        self,
        build_dir: str | os.PathLike[str],
        phases: Mapping[str, Marker],
        *,
        name: str | None = None,
        timeout_s: float | None = None,
        reset_after_s: float | None = None,
        long_run: bool = False,
    ) -> Result:
        """Flash an ESP-IDF build as it is, and measure its cycles. See docs/application.md."""
        folder = self._find(build_dir)
        name = str(name or self._name(folder))
        return self.measure(app.plan(folder, name, phases, timeout_s, reset_after_s, long_run))

    def drive(self, build_dir: str | os.PathLike[str], body: Callable[[Any], object]) -> Result:
        """Call `body(dut)` after a reset, until the gate has decided on its `measuring` blocks."""

        def run(dut: Any, measuring: driven.Measuring) -> None:
            if self._caller and plan.application and plan.application() not in self._caller.driven:
                self._caller.driven.append(plan.application())
            self._measuring = measuring
            try:
                body(dut)
            finally:
                self._measuring = None

        folder = self._find(build_dir)
        plan = driven.plan(folder, self._name(folder), run)
        return self.measure(plan)

    def measuring(self, name: str = "block") -> AbstractContextManager[None]:
        """Measures what the device does inside it, in a test that has pytest-embedded's `dut`."""
        if not self._measuring:
            raise UsageError(
                "`with bench.measuring():` belongs in a test that has the argument `dut`, or in a "
                "function of its file that the test calls"
            )
        return self._measuring(name)

    def _find(self, build_dir: str | os.PathLike[str]) -> Path:
        """Beside the test, as pytest-embedded looks for it, or else from the project's root."""
        if not isinstance(build_dir, str | os.PathLike):
            raise UsageError(f"the first argument is the build's folder, not {build_dir!r}")
        beside = self._caller.folder / build_dir if self._caller else None
        return beside if beside and beside.exists() else self.session.project.root / build_dir

    def _name(self, folder: Path) -> str:
        root = self.session.project.root
        return self._caller.name if self._caller else os.path.relpath(folder, root)

    def __getattr__(self, name: str) -> Callable[..., Result]:
        """A kind of cell that a plug-in adds."""
        if name.startswith("_") or not (kind := plugins.find("cells", name)):
            raise AttributeError(f"bench has no {name}; it has {', '.join(plugins.names('cells'))}")
        return partial(_method(kind.plan), self)

    def measure(self, plan: Plan) -> Result:
        return self._seen(self.session.measure(plan))

    @property
    def results(self) -> Results:
        """All that has been measured on the rig since it was opened."""
        return self.session.results

    @property
    def payload(self) -> bytes:
        """What the device serves, and gives to a workload, unless told otherwise."""
        return project_payload(self.session.project)
