"""Tests of the user's own application: where they can run, and their `dut`."""

import inspect
import re
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import pytest

from joulegate.build.esp_idf.application import Application
from joulegate.config.project import Project
from joulegate.device.secrets import hide
from joulegate.errors import UsageError
from joulegate.rigs.opening import runs_applications
from joulegate.suite.bench import Bench, Caller
from joulegate.suite.result import Result
from joulegate.suite.session import Session

_CALL = re.compile(r"\.(app|measuring|(?<=bench\.)drive)\(")
_OWN_PACKAGES = ("joulegate.", "pytest_embedded", "_pytest.")
_DRIVEN = pytest.StashKey[list[Application]]()


def caller(item: pytest.Item) -> Caller:
    """`test_report[fast]` has the cell `app[report-fast]`."""
    name = item.name.removeprefix("test_").removesuffix("]").replace("[", "-", 1)
    return Caller(name, item.path.parent, item.config.stash[_DRIVEN])


def obstacle(item: pytest.Item, project: Project) -> str | None:
    """It must be known at collection, since merging runs asks which tests a rig has.

    A test that no rig would run is not left out: it fails on this one.
    """
    if not _methods_called(item) or runs_applications(project):
        return None
    rigs = map(project.on_rig, project.settings.rigs)
    if any(each.rig.runs(item.name) and runs_applications(each) for each in rigs):
        return f"rig {project.rig_name} cannot run an application"
    return None


def _is_driven(item: object) -> bool:
    asks = isinstance(item, pytest.Function) and {"joulegate_worker", "dut"} <= {*item.fixturenames}
    return asks and "measuring" in _methods_called(item)


def _methods_called(item: Any) -> set[str]:
    """Those of `bench` for applications, by the text of a test and of its fixtures."""
    fixtures = item._fixtureinfo.name2fixturedefs.values()  # pytest has no public way to ask this
    functions = [item.function, *(each.func for defined in fixtures for each in defined)]
    return {name for function in functions for name in _calls_under(inspect.unwrap(function))}


@cache
def _calls_under(function: Any) -> set[str]:
    """In it, and in the functions that it names, however deep."""
    found: set[str] = set()
    pending, seen = [getattr(function, "__func__", function)], set()
    while pending:
        each = pending.pop()
        is_users = isinstance(each, FunctionType) and not each.__module__.startswith(_OWN_PACKAGES)
        if is_users and each not in seen and "site-packages" not in each.__code__.co_filename:
            seen.add(each)
            with suppress(OSError):  # it has no source
                found.update(_CALL.findall(inspect.getsource(each)))
            pending += map(each.__globals__.get, each.__code__.co_names)
    return found


class Applications:
    """A plugin. Left alone, pytest-embedded would open the rig's port, and flash it unchecked."""

    def __init__(self, session: Callable[[], Session]) -> None:
        self._session = session
        self._driven: list[Application] = []
        self._owners: dict[str, object] = {}
        self._given_dut: object = None

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[_DRIVEN] = self._driven

    def hide(self, text: str) -> str:
        """A test that has a `dut` may quote or print its log."""
        secrets = (secret for each in self._driven for secret in each.secrets)
        return hide(text, secrets) if self._driven else text

    def claim(self, item: pytest.Item, result: Result) -> None:
        """Two measurements under one id would be held to one baseline."""
        cell, owner = result.record.cell, (item.nodeid, result.detail.application)
        mine = (*owner, cell.inputs)
        if cell.floor and self._owners.setdefault(cell.id, mine) != mine:
            raise UsageError(
                f"{item.nodeid} measures a second {cell.id}; give `bench.app` a `name`, or the "
                "test another"
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Any:
        is_theirs = fixturedef.func.__module__ == "pytest_embedded.plugin"
        if not (is_theirs and fixturedef.argname in ("serial", "dut") and _is_driven(request.node)):
            return None
        key = fixturedef.cache_key(request)
        try:
            self._given_dut = dut = self._dut(request.getfixturevalue("app"))
        except Exception as error:
            fixturedef.cached_result = None, key, (error, error.__traceback__)
            raise
        value = dut if fixturedef.argname == "dut" else dut.serial
        fixturedef.cached_result = value, key, None
        return value

    def _dut(self, app: Any) -> Any:
        def read() -> Application:
            self._driven.append(application := Application(_build_of(app)))
            return application

        return self._session().rig_running(read).serial.dut

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        """One pass says nothing of the noise, so the test's body is called as often as it takes."""
        if not _is_driven(pyfuncitem):
            return (yield)
        test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
        bench, first_dut = fixtures["bench"], self._given_dut

        def gated(**arguments: object) -> None:
            def body(dut: Any) -> None:  # which is another once the rig has had to reconnect
                test(**{name: dut if v is first_dut else v for name, v in arguments.items()})

            assert isinstance(bench, Bench)
            bench.drive(_build_of(fixtures["app"]), body).assert_within_baseline()

        pyfuncitem.obj = gated
        try:
            return (yield)
        finally:
            pyfuncitem.obj = test


def _build_of(app: Any) -> Path:
    """`app` is pytest-embedded's fixture, which knows `--app-path` and `--build-dir`."""
    if isinstance(app, Iterable):
        raise UsageError("a rig has one board, so a test that measures can have only one `dut`")
    return Path(app.binary_path or Path(app.app_path, "build"))
