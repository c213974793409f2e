"""Days of battery: what a regression costs, and how long an application lasts."""

from statistics import fmean

from joulegate.config.battery import Battery
from joulegate.records.cell import RESET_AFTER
from joulegate.records.metrics import (
    CHARGE,
    DURATION,
    ENERGY,
    MEAN_CURRENT,
    WHOLE_CYCLE,
    phase_metric,
)
from joulegate.records.run import CellResult, Run
from joulegate.report import words
from joulegate.verdict import Verdict


def battery_cost(run: Run, battery: Battery | None) -> str:
    """The days of battery lost in the connection whose energy regressed most, if any did."""
    losses = [
        ([battery.life_days(mj, result.supply_volts) for mj in (each.baseline, each.now)], result)
        for result in run.cells
        if battery and result.cell.workload in words.CONNECTIONS
        for each in words.moved(result)
        if each.metric == ENERGY.name and each.verdict is Verdict.REGRESSION and each.baseline
    ]
    if not battery or not losses:
        return ""
    (before, after), result = max(losses, key=lambda loss: loss[0][0] - loss[0][1])
    note = ", modelled" if words.is_modelled(run, result.rig) else ""
    return (
        f"This costs {before - after:,.1f} days of battery in {result.cell.id}: "
        f"{before:,.1f} days become {after:,.1f} ({describe_battery(battery)}{note})."
    )


def battery_lives(run: Run, battery: Battery | None) -> list[str]:
    """A sentence for each application that has a sleep."""
    return [
        _life(words.on_rig(run, each.rig, each.cell.id), each, battery or Battery())
        for each in run.cells
        if each.cell.sleep and each.comparisons
        if each.verdict not in (Verdict.CRASH, Verdict.RIG_FAULT)
    ]


def _life(name: str, result: CellResult, battery: Battery) -> str:
    sleep, figures = result.cell.sleep or "", words.figures(result)
    asleep = figures[phase_metric(sleep, MEAN_CURRENT).name]
    has_own_period = (
        "connections_per_day" not in battery.model_fields_set
        and RESET_AFTER not in result.cell.inputs
    )

    def mean(phase: str, quantity: str, in_baseline: bool) -> float:
        """Of all cycles. A baseline keeps only the best tenth, so it is given the same stalls."""
        figure = figures[phase_metric(phase, quantity).name]
        if figure.now_under:
            return 0
        shift = (figure.baseline or 0) - figure.now if in_baseline else 0
        return fmean(result.samples.get(figure.metric) or [figure.now]) + shift

    def life(in_baseline: bool) -> tuple[float, float, float]:
        """In days, with the current asleep in mA and the seconds between wakes."""
        awake = [phase for phase in result.cell.phases if phase != sleep]
        awake_mc, awake_s = (
            sum(mean(phase, quantity, in_baseline) for phase in awake)
            for quantity in (CHARGE, DURATION)
        )
        period_s = mean(WHOLE_CYCLE, DURATION, in_baseline) if has_own_period else battery.period_s
        period_s = max(period_s, awake_s)
        sleep_ma = (asleep.baseline or 0) if in_baseline else asleep.now
        if asleep.baseline_under if in_baseline else asleep.now_under:
            sleep_ma = min(battery.sleep_ua / 1000, sleep_ma)
        else:
            sleep_ma = battery.drawn(sleep_ma)
        charge_mc = battery.drawn(awake_mc) + sleep_ma * (period_s - awake_s)
        return battery.days_at(max(charge_mc / period_s, 1e-9)), sleep_ma, period_s

    days, sleep_ma, period_s = life(in_baseline=False)
    was = ""
    if asleep.baseline is not None and words.moved(result):
        was = f", against the baseline's {life(in_baseline=True)[0]:,.1f}"
    source = "assumed, since the meter cannot see it" if asleep.now_under else "measured"
    return (
        f"Battery life of {name}: {days:,.1f} days{was} ({_pack(battery)}, "
        f"{_regulator(battery)}, a wake every {period_s:,.4g} s, "
        f"{words.amount(asleep.metric, sleep_ma)} asleep, {source})."
    )


def describe_battery(battery: Battery) -> str:
    return (
        f"{_pack(battery)}, {battery.sleep_ua:,g} µA asleep, "
        f"{battery.connections_per_day:,g} connections a day, {_regulator(battery)}"
    )


def _pack(battery: Battery) -> str:
    return f"{battery.capacity_mah:,g} mAh at {battery.volts:g} V"


def _regulator(battery: Battery) -> str:
    efficiency = (
        f" at {battery.efficiency:.0%} efficiency" if battery.regulator == "switching" else ""
    )
    return f"a {battery.regulator} regulator{efficiency}"
