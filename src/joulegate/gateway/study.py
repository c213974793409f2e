"""Runs the experiment of Suárez-Albela et al. (2017): RSA against ECDSA on a Linux gateway."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median_low
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from joulegate import api
from joulegate.cache import digest
from joulegate.config.project import Project
from joulegate.errors import Crash, RigFault, UsageError
from joulegate.files import write_atomically
from joulegate.gateway.cells import GZIP, gateway_case, gateway_settings
from joulegate.gateway.rig import GatewayRig, declared_metrics
from joulegate.gateway.settings import PAPERS_KEYS, SIZE_MARK, GatewaySettings
from joulegate.gateway.study_data import ECDSA, RSA, WATCHED, Host, Idle, Load, Measurements, Plan
from joulegate.gateway.wire import Wire
from joulegate.records.base import Record
from joulegate.records.base import load as load_record
from joulegate.records.run import RUN_FILE, CellResult, save_run
from joulegate.suite.bench import Bench
from joulegate.verdict import Verdict
from joulegate.workloads.plan import case_id

R = TypeVar("R", bound=Record)

_OWN_RIG = "loopback"


@contextmanager
def measuring(
    project: Project, plan: Plan, folder: Path, console: Console
) -> Iterator[Measurements]:
    """Until the caller's block has ended well, the same call goes on from where this stopped."""
    project = _project_for(project, plan)
    settings = gateway_settings(project)
    keys = [key for key in PAPERS_KEYS if not settings.urls or key in settings.urls]
    hosts = [Host(*each) for each in product(settings.server_names, keys)]
    wires, results, idle = {}, {}, {}
    with api.open_bench(project, record=True) as bench:
        rig = bench.session.rig
        assert isinstance(rig, GatewayRig)
        # Only steps taken with the same servers, settings and plan belong together.
        same = digest(rig.setup.model_dump_json(), settings.model_dump_json(), repr(plan))
        total = len(hosts) * (len(WATCHED) + len(plan.loads)) + len(settings.server_names)
        with _Steps(folder / f"unfinished-{same[:12]}", total, console) as steps:
            for host in hosts:
                for load in WATCHED:
                    watch = partial(_watch, rig, host, load, plan.watched_requests)
                    wires[host, load] = steps.take(f"wire-{_name(host, load)}", Wire, watch)
                if host.server not in idle:
                    rest = partial(_rest, rig, host, plan.idle_s)
                    idle[host.server] = steps.take(f"idle-{host.server}", Idle, rest)
                for load in plan.loads:
                    cell = partial(_cell, bench, host, load)
                    results[host, load] = steps.take(_name(host, load), CellResult, cell)
    run = bench.results.run.model_copy(update={"cells": list(results.values())})  # resumed too
    save_run(folder / RUN_FILE, run)
    samples = {place: result.samples for place, result in results.items()}
    metrics = declared_metrics(settings)
    yield Measurements(rig.setup, plan, metrics, settings.assumed_drift, samples, wires, idle)
    steps.forget()


def _project_for(project: Project, plan: Plan) -> Project:
    """Unless a gateway was chosen, one with servers of its own and no meters."""
    if project.options.rig or isinstance(project.rig, GatewaySettings):
        name, settings = project.rig_name, gateway_settings(project)
    else:
        name, settings = _OWN_RIG, GatewaySettings()
    if settings.urls and not (settings.sized and {RSA, ECDSA} <= settings.urls.keys()):
        raise UsageError(f"the study needs urls for {RSA} and {ECDSA}, each with {SIZE_MARK} in it")
    settings = settings.model_copy(update={"round_s": plan.round_s or settings.round_s})
    return project.with_settings(rigs={name: settings}).with_options(rig=name, requests=plan.rounds)


class _Steps(Progress):
    """Shows progress, and keeps each step's record in a file until the study is whole."""

    def __init__(self, folder: Path, total: int, console: Console) -> None:
        columns = *self.get_default_columns(), MofNCompleteColumn()
        # Drawing between steps, not on a timer, takes no processor time from a round.
        super().__init__(*columns, console=console, auto_refresh=False)
        self._folder, self._total = folder, total
        self._done = len(list(folder.glob("*.json")))
        if self._done:
            console.out(f"Resuming with {self._done:,} of {total:,} steps done", highlight=False)
        self._task = self.add_task("", total=total, completed=self._done)

    def take(self, name: str, kind: type[R], step: Callable[[], R]) -> R:
        path = self._folder / f"{name}.json"
        if path.exists():
            return load_record(path, kind)
        self.update(self._task, description=name, refresh=True)
        if not self.console.is_terminal:  # A log would get the bar only at the end.
            self.console.out(f"{self._done + 1}/{self._total} {name}", highlight=False)
        record = step()
        write_atomically(path, record.model_dump_json())
        self._done += 1
        self.advance(self._task)
        return record

    def forget(self) -> None:
        shutil.rmtree(self._folder)


def _name(host: Host, load: Load) -> str:
    return case_id(gateway_case(*host, load.size, load.clients, load.gzip))


def _cell(bench: Bench, host: Host, load: Load) -> CellResult:
    result = bench.gateway(*host, load.size, load.clients, GZIP if load.gzip else None).record
    if result.verdict is not Verdict.NO_BASELINE:
        fault = Crash if result.verdict is Verdict.CRASH else RigFault
        raise fault(f"{result.cell.id}: {result.reason}; run the study again to resume", result.log)
    return result


def _watch(rig: GatewayRig, host: Host, load: Load, requests: int) -> Wire:
    """The median counts, and the least time of each step, since a busy host only adds to it."""
    target = rig.serve(*host, load.size, load.gzip)
    wires = [rig.watch(target) for _ in range(requests)]
    return wires[0].model_copy(
        update={
            "total_bytes": median_low(wire.total_bytes for wire in wires),
            "frames": median_low(wire.frames for wire in wires),
            "steps_ms": {
                step: min(wire.steps_ms[step] for wire in wires) for step in wires[0].steps_ms
            },
        }
    )


def _rest(rig: GatewayRig, host: Host, seconds: float) -> Idle:
    rig.serve(*host, Load().size, gzip=False)
    return Idle(power_mw=rig.idle_mw(seconds))
