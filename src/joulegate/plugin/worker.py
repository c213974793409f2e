"""The part of the plugin that collects and measures."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import pytest

from joulegate import api, plugins
from joulegate.build.variant import source_of, varied
from joulegate.config.base import key_aliases
from joulegate.config.options import AS_IT_IS
from joulegate.config.project import Project
from joulegate.errors import Fault, JoulegateError, UsageError
from joulegate.files import write_atomically
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.plugin import applications, invocation, left_out
from joulegate.plugin.embedded import accommodate
from joulegate.plugin.message import Message
from joulegate.plugin.settings import project_of
from joulegate.plugin.sweeper import SWEEPER
from joulegate.records.baseline import load_baseline
from joulegate.records.cell import Cell
from joulegate.signals import interrupt_on_sigterm
from joulegate.suite.bench import Bench
from joulegate.suite.collect import Selection
from joulegate.suite.result import OutsideBaseline, Result
from joulegate.suite.session import Session
from joulegate.text import as_unicode, printable
from joulegate.workloads import inputs
from joulegate.workloads.plan import Case, case_id, cell_params

_LEFT_OUT = "joulegate_impossible"
"""Marks a case that the chip, the release or the options rule out, with the reason."""


def measures(item: pytest.Item) -> bool:
    return "joulegate_worker" in getattr(item, "fixturenames", ())


def planned_cell(item: pytest.Item) -> Cell:
    """The cell that a test's name and parameters suggest, for when it measures none."""
    params: Case = {}
    for name, value in item.callspec.params.items() if hasattr(item, "callspec") else ():
        given = value if isinstance(value, dict) else {name: value}
        params |= {str(k): v if isinstance(v, int) else str(v) for k, v in given.items()}
    workload = getattr(item, "originalname", item.name).removeprefix("test_")
    return Cell(workload=workload, params=cell_params(params))


def _make_printable(report: pytest.TestReport, hide: Callable[[str], str]) -> None:
    """A test's own assertions and prints may quote the device too."""
    if report.failed and (text := printable(hide(report.longreprtext))) != report.longreprtext:
        report.longrepr = text
    report.sections = [(title, printable(hide(content))) for title, content in report.sections]


class Worker:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        config.addinivalue_line("markers", f"{_LEFT_OUT}(reason): Joulegate's own")
        self._left_out: dict[str, list[str]] = {}
        self._remarks: list[str] = []
        self._unsent_selection: dict[str, Cell] = {}
        self._results: list[Result] = []
        self._usage_error = ""
        self._session: Session | None = None
        self._opened = ExitStack()
        self._applications = applications.Applications(lambda: self._open_session)
        config.pluginmanager.register(self._applications)

    @cached_property
    def _project(self) -> Project:
        project = project_of(self._config).for_one_run()
        if not project.rig.parallel and hasattr(self._config, "workerinput"):
            raise UsageError(f"rig {project.rig_name} measures one cell at a time; leave out -n")
        if project.rig.has_firmware and not project.lacks_options:
            self._remarks = [f"warning: {each}" for each in load_sdkconfig(project).warnings]
        other = source_of(project, project.options.against or AS_IT_IS)
        if other.commit:
            self._remarks.append(f"the baseline is commit {other.commit[:7]}: {other.subject}")
        return project

    @cached_property
    def _before(self) -> Project | None:
        """With the options of the firmware that `--against` names."""
        if not (variant := self._project.options.against):
            return None
        with varied(self._project, variant) as project:
            load_sdkconfig(project := project.for_one_run())
            return project

    # Collection

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Give a test the arguments that it asks for and that nothing else supplies."""
        try:
            self._parametrize(metafunc, self._project)
        except UsageError as error:
            self._usage_error = str(error)
            raise pytest.fail.Exception(printable(f"joulegate: {error}"), pytrace=False) from None

    def _parametrize(self, metafunc: pytest.Metafunc, project: Project) -> None:
        supplied = set(metafunc._arg2fixturedefs)  # pytest has no public way to ask this
        for marker in metafunc.definition.iter_markers("parametrize"):
            names = marker.args[0] if marker.args else marker.kwargs["argnames"]
            supplied.update(names.replace(",", " ").split() if isinstance(names, str) else names)
        wanted = set(metafunc.fixturenames) - supplied
        for name in sorted(wanted.intersection(plugins.names("cells"))):
            kind = plugins.find("cells", name)
            if hasattr(kind, "cases"):
                obstacle = getattr(kind, "obstacle", lambda *_, **__: None)
                rows = [self._row(obstacle, each, each) for each in kind.cases(project)]
                metafunc.parametrize(name, rows)
        if axes := [name for name in ("key", "mhz") if name in wanted]:
            mode = inputs.MODE_OF_TEST.get(metafunc.function.__name__)
            matrix = inputs.matrix_cases(project, axes)
            obstacle = partial(inputs.obstacle, mode=mode)
            metafunc.parametrize(axes, [self._row(obstacle, c, *c.values()) for c in matrix])

    def _row(self, obstacle: Callable[..., str | None], case: Case, *values: object) -> Any:
        why = obstacle(self._project, **case)
        is_lost = why and self._before and not obstacle(self._before, **case)
        marks = [getattr(pytest.mark, _LEFT_OUT)(why, is_lost=is_lost)] if why else []
        return pytest.param(*values, id=case_id(case), marks=marks)

    def pytest_exception_interact(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if isinstance(report, pytest.CollectReport):
            self._attach(report, Message(usage_error=as_unicode(self._usage_error)))

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if measures(item):
            # -k matches any part of a keyword, so an alias is there only when it is asked for.
            asked = re.findall(r"[^\s()]+", self._config.option.keyword.lower())
            aliases = key_aliases(planned_cell(item).params.get("key"))
            item.extra_keyword_matches.update(set(aliases).intersection(asked))

    @pytest.hookimpl(trylast=True)  # so that only what -k has selected is explained
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        others = {i for i in items if measures(i) and not self._project.rig.runs(i.name)}
        not_run = [f"`cells` of rig {self._project.rig_name} does not match"] if others else []
        for item in items:
            if measures(item) and (why := applications.obstacle(item, self._project)):
                item.add_marker(getattr(pytest.mark, _LEFT_OUT)(why))
            if item not in others and (mark := item.get_closest_marker(_LEFT_OUT)):
                self._left_out.setdefault(mark.args[0], []).append(item.name)
                if mark.kwargs.get("is_lost") or planned_cell(item).id in self._owed:
                    item.add_marker(pytest.mark.skip(mark.args[0]))  # which is inconclusive
                else:
                    others.add(item)
        self._config.hook.pytest_deselected(items=list(others))
        items[:] = [item for item in items if item not in others]
        if not items:
            left_out.tell(self._config, [*map(printable, [*self._left_out, *not_run])])

    @cached_property
    def _owed(self) -> Collection[str]:
        """The baseline's cells, in a run of part of the suite. A whole one accounts for them."""
        if not invocation.uses_baseline(self._config) or invocation.is_whole_suite(self._config):
            return ()
        with suppress(UsageError):  # the session reports a baseline that cannot be read
            if baseline := load_baseline(self._project.baseline_path):
                return baseline.cells.keys()
        return ()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._unsent_selection = {i.nodeid: planned_cell(i) for i in session.items if measures(i)}
        for item in filter(measures, session.items):
            # pytest-embedded's own fixtures raise this for every test. Not before -k and -m have
            # selected, since they match a marker's name.
            item.add_marker(pytest.mark.filterwarnings("ignore:record_xml_attribute"))
        if self._unsent_selection:
            self._config.stash[SWEEPER].claim()
        if len(self._unsent_selection) == len(session.items):
            accommodate(self._config)
        if path := self._config.option.joulegate_plan:
            write_atomically(path, Selection(tests=self._unsent_selection).model_dump_json())

    def pytest_report_collectionfinish(self) -> list[str]:
        return self._notes

    @property
    def _notes(self) -> list[str]:
        return [*map(printable, self._remarks)] + [
            printable(f"left out {first}{f' and {len(more)} more' if more else ''}: {why}")
            for why, (first, *more) in self._left_out.items()
        ]

    # Measuring

    @contextmanager
    def holding_rig(self) -> Iterator[Self]:
        self._config.add_cleanup(interrupt_on_sigterm().close)
        with self._opened:
            yield self

    @property
    def _open_session(self) -> Session:
        if not self._session:
            opening = api.open_bench(self._project, record=self._config.option.record)
            self._session = self._opened.enter_context(opening).session
        return self._session

    def bench_for(self, item: pytest.Item) -> Bench:
        def seen(result: Result) -> Result:
            self._applications.claim(item, result)
            named = {"test": item.nodeid, "repeat": self._command_for(item)}
            result = replace(result, record=result.record.model_copy(update=named))
            self._results.append(result)
            item.user_properties += [("verdict", str(result.verdict)), *result.figures.items()]
            item.user_properties.append(("modelled", str(self._modelled).lower()))
            return result

        return Bench(self._open_session, seen, applications.caller(item))

    @property
    def _modelled(self) -> bool:
        return bool(self._session and self._session.setup and self._session.setup.modelled)

    def _command_for(self, item: pytest.Item) -> str:
        options = self._project.options
        file = os.path.relpath(item.path, self._config.invocation_params.dir)
        test = f"{file}::{item.nodeid.partition('::')[2]}"
        command = ["pytest", test, *options.as_arguments(), *options.gate_arguments()]
        return as_unicode(shlex.join(command))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        error = call.excinfo.value if call.excinfo and measures(item) else None
        if isinstance(error, JoulegateError | OutsideBaseline):  # its message says it all
            with pytest.raises(pytest.fail.Exception) as call.excinfo:
                pytest.fail(str(error), pytrace=False)
        report = yield
        if measures(item):
            _make_printable(report, self._applications.hide)
        if isinstance(error, UsageError):
            self._usage_error = str(error)
            item.session.shouldfail = "joulegate: a setting, option or file needs fixing"
        if measures(item) or self._unsent_selection:
            self._attach(report, self._message(error))
        return report

    def _message(self, error: BaseException | None) -> Message:
        session, results, selected = self._session, self._results, self._unsent_selection
        self._results, self._unsent_selection = [], {}
        by_verdict = error is None or isinstance(error, OutsideBaseline)
        failure = self._applications.hide(f"{type(error).__name__}: {error}")
        return Message(
            selected=selected,
            notes=self._notes if selected and hasattr(self._config, "workerinput") else [],
            results=[result.record for result in results],
            details={result.record.cell.id: result.detail for result in results},
            details_before={
                each.record.cell.id: each.detail_before for each in results if each.detail_before
            },
            setup=session.setup if session and results else None,
            baseline=session.stamp if session else None,
            failure="" if by_verdict else as_unicode(failure),
            fault=error.verdict if isinstance(error, Fault) else None,
            usage_error=as_unicode(self._usage_error),
        )

    @staticmethod
    def _attach(report: Any, message: Message) -> None:
        report.joulegate = message.model_dump_json(exclude_defaults=True)
