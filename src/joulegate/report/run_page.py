"""report.html: the verdict and its cause, then the evidence."""

from collections.abc import Mapping

from joulegate.config.battery import Battery
from joulegate.gate.figures import estimate
from joulegate.records.detail import Detail
from joulegate.records.metrics import ENERGY, THROUGHPUT, metric_named
from joulegate.records.run import CellResult, Comparison, Run
from joulegate.report import cycle, drift, levels, words
from joulegate.report.battery import battery_cost, battery_lives
from joulegate.report.close_up import chosen_cells, close_up
from joulegate.report.page import Block, Bullets, Code, Entry, Fold, Grid, Page, Section, Table
from joulegate.report.provenance import MODELLED_NOTE, provenance, source_line
from joulegate.verdict import Verdict

_REASONS_SHOWN = 5
_MOVED_SHOWN = 7


def run_page(
    run: Run,
    details: Mapping[str, Detail],
    baseline_details: Mapping[str, Detail],
    battery: Battery | None = None,
) -> Page:
    rigs = words.rigs(run)
    close_ups = [
        close_up(run, result, details, baseline_details, opened=index == 0)
        for index, result in enumerate(chosen_cells(run))
    ]
    changes = [block for rig in rigs for block in _map(run, rig)] + _moved_most(run)
    costs = [block for rig in rigs for block in _costs(run, rig)]
    return Page(
        title=f"{words.badge(run.verdict)}: {words.tally(run)}",
        subtitle=source_line(run.source, [words.rig_label(run, rig) for rig in rigs]),
        tone=run.verdict,
        lead=_lead(run, battery),
        sections=[
            Section("Change against the baseline", [Grid(changes)] if changes else []),
            Section(drift.TITLE, _drift(run)),
            Section("Energy and time by clock", [Grid(costs)] if costs else []),
            Section("Close up", close_ups),
            *(Section(words.on_rig(run, rig, "Every cell"), _every_cell(run, rig)) for rig in rigs),
            provenance(run),
        ],
    )


def _lead(run: Run, battery: Battery | None) -> list[Block]:
    ranked = words.worst_first(run.cells)
    blocks: list[Block] = []
    if worst := next(filter(words.moved, ranked), None):
        name = words.on_rig(run, worst.rig, worst.cell.id)
        blocks.append(f"{'Most improved' if worst.verdict.green else 'Worst'}: {name}")
        blocks.append(Bullets(worst.cause or worst.reason.splitlines()))
    blocks += filter(None, [battery_cost(run, battery), words.left_out(run)])
    blocks += [*words.under_floor(run), *battery_lives(run, battery)]
    groups = words.by_reason(run.cells)
    for group in groups[:_REASONS_SHOWN]:
        first = group[0]
        verdict = "In" if first.verdict is run.verdict else f"{words.badge(first.verdict)} in"
        blocks.append(f"{verdict} {words.on_rig(run, first.rig, words.group_name(group))}:")
        blocks.append(Bullets([*first.reason.splitlines(), *first.cause]))
        if first.log.strip():
            blocks.append(Fold("The device's last output", [Code(first.log)], group is groups[0]))
    if hidden := sum(map(len, groups[_REASONS_SHOWN:])):
        blocks.append(f"{words.count(hidden, 'more cell')} with other reasons: see below.")
    if ranked and ranked[0].repeat:
        blocks.append(Code(ranked[0].repeat))
    return [*blocks, MODELLED_NOTE] if run.modelled else blocks


def _moved_most(run: Run) -> list[Block]:
    moved = list(filter(words.moved, words.worst_first(run.cells)))[:_MOVED_SHOWN]
    rows = [
        (
            Entry(words.on_rig(run, result.rig, result.cell.id), note=_from_to(worst)),
            _change(result, worst),
        )
        for result in moved
        if (worst := words.worst_comparison(result))
    ]
    modelled = any(words.is_modelled(run, result.rig) for result in moved)
    return [Table("Cells that moved most", ("Cell", "Change"), rows, modelled)] if rows else []


def _drift(run: Run) -> list[Block]:
    found = drift.drifted(run)
    rows = [
        (words.on_rig(run, each.result.rig, each.result.cell.id), *each.figures) for each in found
    ]
    modelled = any(words.is_modelled(run, each.result.rig) for each in found)
    title = f"{words.count(len(rows), 'cell')} past the tolerance"
    return [Table(title, drift.HEADER, rows, modelled, text_columns=2)] if rows else []


def _from_to(figure: Comparison) -> str:
    return f"{metric_named(figure.metric).title}: {words.before(figure)} → {words.now(figure)}"


def _change(result: CellResult, figure: Comparison, note: str = "") -> Entry:
    verdict = words.standing(result, figure)
    text = words.percent(figure.change) or verdict
    return Entry(f"{text} {words.SYMBOLS[verdict]}", verdict, note)


def _matrix(run: Run, rig: str) -> dict[tuple[str, int], CellResult]:
    return {
        (str(params["key"]), int(params["mhz"])): result
        for result in run.cells
        if result.rig == rig and result.cell.workload == "https_request"
        if (params := result.cell.params).keys() == {"key", "mhz"}
    }


def _costs(run: Run, rig: str) -> list[Block]:
    def values(metric: str) -> dict[tuple[str, int], float]:
        # From all the samples: on a board, the gate's own figure is that of the best tenth.
        return {
            place: estimate(metric, samples)
            for place, result in _matrix(run, rig).items()
            if (samples := result.samples.get(metric))
        }

    seconds = {place: 1 / rps for place, rps in values(THROUGHPUT.name).items() if rps > 0}
    return [
        levels.by_clock(
            f"{words.on_rig(run, rig, title)}, {unit}", each, words.is_modelled(run, rig)
        )
        for title, unit, each in (
            ("Energy of a request", "mJ", values(ENERGY.name)),
            ("Time of a request", "s", seconds),
        )
        if each
    ]


def _map(run: Run, rig: str) -> list[Block]:
    results = _matrix(run, rig)
    if rig not in run.setups:  # it never came up, and the banner says why
        return []
    clocks = sorted({mhz for _, mhz in results})
    rows: list[list[str | Entry]] = [
        [
            Entry(key, note=levels.strength(key)),
            *(_map_entry(results.get((key, mhz))) for mhz in clocks),
        ]
        for key in levels.by_strength(key for key, _ in results)
    ]
    header = ["Key", *(f"{mhz} MHz" for mhz in clocks)]
    title = words.on_rig(run, rig, "HTTPS requests")
    return [Table(title, header, rows, words.is_modelled(run, rig))] if rows else []


def _map_entry(result: CellResult | None) -> str | Entry:
    if result is None:
        return ""
    worst = words.worst_comparison(result)
    if worst and worst.change is not None and worst.verdict is result.verdict:
        return _change(result, worst, metric_named(worst.metric).title)
    return Entry(words.badge(result.verdict), result.verdict)


def _every_cell(run: Run, rig: str) -> list[Block]:
    blocks: list[Block] = []
    for workload, results in words.by_workload(
        each for each in run.cells if each.rig == rig
    ).items():
        modelled = words.is_modelled(run, rig)
        # An application's figures would be too many for a row, so each has a table of its own.
        own = [cycle.phase_table(each, modelled) for each in results if each.cell.floor]
        found = [{} if result.cell.floor else words.figures(result) for result in results]
        names = dict.fromkeys(name for figures in found for name in figures)
        if any(map(words.lacks_energy, results)):
            names[ENERGY.name] = None
        rows: list[list[str | Entry]] = [
            [
                Entry(words.params(result.cell) or workload, note=_size(result)),
                Entry(words.badge(result.verdict), result.verdict),
                *(_figure(result, figures.get(name)) for name in names),
            ]
            for result, figures in zip(results, found, strict=True)
        ]
        header = ["Cell", "Verdict", *(metric_named(name).title.capitalize() for name in names)]
        note = "Under each figure: its change, and half the range of its samples." if names else ""
        table = Table(workload, header, rows, modelled, note, text_columns=2)
        reasons = [
            f"{words.group_name(group)}: {group[0].reason}" for group in words.by_reason(results)
        ]
        part = run.model_copy(update={"cells": results})
        title = f"{words.SYMBOLS[part.verdict]} {workload}: {words.tally(part)}"
        blocks.append(Fold(title, [table, *own, Bullets(reasons)], tone=part.verdict))
    return blocks


def _size(result: CellResult) -> str:
    return words.count(max(map(len, result.samples.values()), default=0), "sample")


def _figure(result: CellResult, figure: Comparison | None) -> str | Entry:
    if figure is None:
        return words.NOT_MEASURED
    values = result.samples.get(figure.metric, [])
    notes = [words.percent(figure.change)]
    if len(values) > 1 and figure.now:
        notes.append(f"±{(max(values) - min(values)) / 2 / abs(figure.now):.2%}")
    text = words.amount(figure.metric, figure.now)
    if figure.baseline is None or figure.verdict is Verdict.PASS:
        return Entry(text, note=" ".join(notes))
    verdict = words.standing(result, figure)
    return Entry(f"{words.SYMBOLS[verdict]} {text}", verdict, " ".join(notes))
