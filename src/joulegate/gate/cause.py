"""Why a cell changed: what differs from its baseline, and where the cycles went."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from joulegate.gate.flash_misses import miss_changes
from joulegate.gate.growth import MOST_NAMED, growth_of, memory_changes, movers_of
from joulegate.options.symbols import OF_THE_LIBRARY
from joulegate.records.cell import Cell
from joulegate.records.detail import Detail, Profile
from joulegate.records.metrics import CYCLES, FIRST_REQUEST, INSTRUCTIONS, WHOLE_CYCLE, metric_named
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.records.setup import Setup
from joulegate.verdict import Verdict

_MOST_CALLERS = 4
_MOST_OPTIONS, _MOST_UNSHARED = 12, 3
_MOVED = (Verdict.REGRESSION, Verdict.IMPROVED)
_MOVED_MORE = 1.2

OFF_MODEL = (
    "The virtual rig does not see this slowdown at the same commit, so its cause lies in flash "
    "layout or a hardware path (cache, accelerator, radio), not in the operations executed."
)


def differences(
    before: Mapping[str, str], now: Mapping[str, str], absent: str = "unset"
) -> list[str]:
    return [
        f"{name} ({before.get(name, absent)} -> {now.get(name, absent)})"
        for name in sorted({*before, *now})
        if before.get(name) != now.get(name)
    ]


def input_changes(before: Cell, now: Cell) -> str:
    return ", ".join(differences(before.inputs, now.inputs, "standard"))


def explain(
    comparisons: Sequence[Comparison],
    before_setup: Setup | None,
    now_setup: Setup,
    before: Detail | None,
    now: Detail | None,
) -> list[str]:
    """A sentence for each thing known of the cause. None for a cell that passed."""
    notable = [each for each in comparisons if each.verdict is not Verdict.PASS]
    if before_setup is None or all(each.baseline is None for each in notable):
        return []
    if any(metric_named(each.metric).phase for each in comparisons):
        return _of_application(comparisons, now_setup, before, now)
    lines = setup_changes(before_setup, now_setup)
    moved = {each.metric: abs(each.change or 0) for each in comparisons if each.verdict in _MOVED}
    steady = moved.get(CYCLES.name, moved.get(INSTRUCTIONS.name))
    first = moved.get(FIRST_REQUEST.name)
    if before and now:
        # What every request pays is in the first one too, so that is news only if it moved more.
        moved_more = first is not None and first >= _MOVED_MORE * (steady or 0)
        if moved_more and before.first and now.first:
            lines += _profile_changes(before.first, now.first, "the first request")
        if steady is not None:
            lines += _profile_changes(before.steady, now.steady, "a request")
            lines += miss_changes(before.steady, now.steady)
        lines += memory_changes(moved, before.memory, now.memory)
    verdicts = {each.metric: each.verdict for each in comparisons}
    slower = any(
        c.verdict is Verdict.REGRESSION and not metric_named(c.metric).exact for c in notable
    )
    if slower and first is None and steady is None and verdicts.get(CYCLES.name) is Verdict.PASS:
        lines.append("Cycles are within their limit, so look at waiting time and current draw.")
    return list(dict.fromkeys(lines))


def _of_application(
    comparisons: Sequence[Comparison], rig: Setup, before: Detail | None, now: Detail | None
) -> list[str]:
    lines = []
    moved = [each for each in comparisons if each.verdict in _MOVED]
    worse = [each for each in moved if each.verdict is Verdict.REGRESSION]
    phases = dict.fromkeys(metric_named(each.metric).phase for each in worse or moved)
    if named := [phase for phase in phases if phase != WHOLE_CYCLE]:
        lines.append(f"The {'loss' if worse else 'gain'} is in {', '.join(named)}.")
    if before and before.application and now and now.application:
        old, new = (
            rig.model_copy(
                update=dict(build) | {"unmodelled": {}, "image_title": "application's image"}
            )
            for build in (before.application, now.application)
        )
        lines += setup_changes(old, new)
    return lines


def setup_changes(before: Setup, now: Setup) -> list[str]:
    lines = []
    if versions := differences(before.versions, now.versions):
        lines.append(f"Versions changed: {', '.join(versions)}.")
    old, new = before.options | before.unmodelled, now.options | now.unmodelled
    is_upgrade = before.versions.get("ESP-IDF") != now.versions.get("ESP-IDF")
    # These are recorded even when off, so one that a side lacks is not in its release.
    unshared = {n for n in old.keys() ^ new.keys() if is_upgrade and n.startswith(OF_THE_LIBRARY)}
    old, new = ({n: value for n, value in each.items() if n not in unshared} for each in (old, new))
    if options := differences(old, new):
        options.sort(key=lambda each: not each.startswith(OF_THE_LIBRARY))
        lines.append(
            f"Options changed: {some(options, len(options) if is_upgrade else _MOST_OPTIONS)}."
        )
    if unshared:
        lines.append(
            f"Options in only one of the releases: {some(sorted(unshared), _MOST_UNSHARED)}."
        )
    if lines:
        return lines
    if before.image == now.image:
        return [f"The {now.image_title} is the baseline's own."]
    return [f"The {now.image_title} changed; its options and versions did not."]


def note_off_model(run: Run) -> Run:
    """A merged run, with a note on each board cell that is slower where the virtual one is not."""
    steady: dict[str, set[str]] = defaultdict(set)
    for result in run.cells:
        if _is_modelled(run, result) and result.verdict is not Verdict.REGRESSION:
            steady[result.cell.id] |= {c.metric for c in result.comparisons if c.verdict.green}

    def noted(result: CellResult) -> CellResult:
        slower = {
            each.metric
            for each in result.comparisons
            if each.verdict is Verdict.REGRESSION and not metric_named(each.metric).exact
        }
        unseen = slower and slower <= steady[result.cell.id]
        if not _is_modelled(run, result) and unseen and OFF_MODEL not in result.cause:
            return result.model_copy(update={"cause": [*result.cause, OFF_MODEL]})
        return result

    return run.model_copy(update={"cells": [noted(result) for result in run.cells]})


def _is_modelled(run: Run, result: CellResult) -> bool:
    return result.rig in run.setups and run.setups[result.rig].modelled


def some(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _profile_changes(before: Profile, now: Profile, request: str) -> list[str]:
    lines = []
    if before.functions and now.functions:
        lines += _function_changes(before, now, request)
    if before.steps and now.steps and (steps := movers_of(before.steps, now.steps)):
        lines.append(f"Steps that {_listed(steps, sum(before.steps.values()), request)}.")
    return lines


def _listed(movers: Mapping[str, float], whole: float, request: str) -> str:
    parts = ", ".join(f"{name} {cycles / (whole or 1):+.2%}" for name, cycles in movers.items())
    verb = "grew" if sum(movers.values()) > 0 else "shrank"
    return f"{verb}, as shares of {request} in the baseline: {parts}"


def _function_changes(before: Profile, now: Profile, request: str) -> list[str]:
    whole = sum(before.functions.values())
    movers = movers_of(before.functions, now.functions)
    lines = [f"Functions that {_listed(movers, whole, request)}."] if movers else []
    for title, ours, theirs in (
        ("No longer run", before.functions, now.functions),
        ("Newly run", now.functions, before.functions),
    ):
        # The least of them are branches that one sample happened to take, and the other not.
        only = [name for name in ours if not theirs.get(name) and ours[name] > whole / 5000]
        if only:
            only.sort(key=ours.__getitem__, reverse=True)
            lines.append(f"{title}: {some(only, MOST_NAMED)}.")
    if callers := _shared_callers(movers, growth_of(before.paths, now.paths)):
        lines.append(f"Most of the change is under {' > '.join(callers)}.")
    return lines


def _shared_callers(movers: Mapping[str, float], paths: Mapping[str, float]) -> list[str]:
    """The innermost functions through which four fifths of the movers' change is reached."""
    total = 0.0
    through: dict[str, float] = defaultdict(float)
    depth: dict[str, float] = defaultdict(float)
    for path, cycles in paths.items():
        *callers, function = path.split(";")
        if function in movers:
            cycles *= 1 if movers[function] > 0 else -1
            total += cycles
            for caller, level in {name: level for level, name in enumerate(callers)}.items():
                through[caller] += cycles
                depth[caller] += cycles * level
    shared = [name for name in through if name not in movers and through[name] >= 0.8 * total > 0]
    return sorted(shared, key=lambda name: depth[name] / through[name])[-_MOST_CALLERS:]
