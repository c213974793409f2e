"""What an energy regression costs in days of battery."""

from joulegate.config.battery import Battery
from joulegate.records.metrics import ENERGY
from joulegate.records.run import Run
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


def describe_battery(battery: Battery) -> str:
    efficiency = (
        f" at {battery.efficiency:.0%} efficiency" if battery.regulator == "switching" else ""
    )
    return (
        f"{battery.capacity_mah:,g} mAh at {battery.volts:g} V, {battery.sleep_ua:,g} µA asleep, "
        f"{battery.connections_per_day:,g} connections a day, "
        f"a {battery.regulator} regulator{efficiency}"
    )
