"""`joulegate doctor`."""

from contextlib import closing
from itertools import product
from pathlib import Path

import click

from joulegate.config.options import Options
from joulegate.config.project import Project, find_project
from joulegate.config.settings import Settings
from joulegate.errors import UsageError
from joulegate.meter.served_settings import settings_at
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.metrics import FIRST_REQUEST
from joulegate.rigs.base import DeviceRig, Rig
from joulegate.rigs.board import meter_checks
from joulegate.rigs.board.settings import BoardSettings
from joulegate.rigs.checkup import Checkup
from joulegate.rigs.opening import open_rig, rig_type
from joulegate.text import printable
from joulegate.workloads import inputs
from joulegate.workloads.boot import boot
from joulegate.workloads.request_probe import RequestProbe

_COLOURS = {"ok": "green", "note": "yellow", "FAILED": "red"}


@click.command()
@click.option("--rig", metavar="NAME", help="The rig in joulegate.toml to check.")
@click.option("--firmware", metavar="DIR", type=Path, help="Run this ESP-IDF build, not a new one.")
@click.option("--no-firmware", is_flag=True, help="Build and flash nothing.")
@click.option("--port", metavar="DEVICE", help="A board's serial port, in place of the rig's.")
@click.option("--bus", metavar="DEVICE", help="Its meter's I2C bus, likewise.")
@click.option("--meter", metavar="[KIND:]PLACE", help="Its whole meter, as for `joulegate meter`.")
@click.option("--zero", is_flag=True, help="Only find the meter's offset, with the board unwired.")
def command(
    rig: str | None,
    firmware: Path | None,
    no_firmware: bool,
    port: str | None,
    bus: str | None,
    meter: str | None,
    zero: bool,
) -> None:
    """Check a rig, and say how to fix it. With no joulegate.toml, check a board's parts."""
    options = Options(rig=rig, firmware=firmware)
    if not (project := find_project(options)):
        name, no_firmware = rig or "bench", True
        settings = Settings(default_rig=name, rigs={name: BoardSettings()})
        project = Project(Path.cwd(), settings, options)
    if meter:
        changed = _board(project).model_copy(update={"meter": settings_at(meter)})
        project = project.with_settings(rigs={project.rig_name: changed})
    if bus and not hasattr(_board(project).meter, "bus"):
        raise UsageError("--bus is for a meter on I2C; give --meter")
    if port or bus or meter:
        project = project.with_settings(rigs={project.rig_name: project.rig.rewired(port, bus)})

    click.echo(f"Rig {project.rig_name} ({project.rig.kind})")
    checkup = Checkup(_show)
    if zero:
        meter_checks.zero(checkup, _board(project).meter)
    else:
        _check_rig(checkup, project, no_firmware)
    if checkup.first_fault:
        raise click.exceptions.Exit(checkup.first_fault.exit_code)


def _board(project: Project) -> BoardSettings:
    if not isinstance(project.rig, BoardSettings):
        raise UsageError(
            f"--bus, --meter and --zero are for a board, and not for a {project.rig.kind} rig"
        )
    return project.rig


def _check_rig(checkup: Checkup, project: Project, no_firmware: bool) -> None:
    rig_type(project).check_parts(project, checkup)
    if not checkup.first_fault and not no_firmware and project.rig.has_firmware:
        for warning in load_sdkconfig(project).warnings:
            checkup.show("note", "options", warning)
    if not checkup.first_fault and not (no_firmware and project.rig.has_firmware):
        _check_whole(checkup, project)


def _check_whole(checkup: Checkup, project: Project) -> None:
    if rig := checkup.check("start", lambda: open_rig(project), _versions):
        with closing(rig):
            if isinstance(rig, DeviceRig):
                mhz = inputs.clock(project, None)
                if checkup.check("network", lambda: _join(rig, mhz)):
                    checkup.check("handshake", lambda: _shake_hands(project, rig, mhz))
            if checkup.first_fault and rig.log:
                click.echo(
                    "\n".join(["The end of its log:", *printable(rig.log).split("\n")[-25:]])
                )


def _versions(rig: Rig) -> str:
    named = {"image": rig.setup.image, **rig.setup.versions}
    return ", ".join(f"{name} {version}" for name, version in named.items())


def _join(rig: DeviceRig, mhz: int) -> str:
    address, _ = boot(rig, mhz).address
    return ", ".join([address, *map(" ".join, rig.setup.conditions.items())])


def _shake_hands(project: Project, rig: DeviceRig, mhz: int) -> str:
    wanted = list(product(("https", "client"), project.settings.matrix.keys))
    mode, key = next((each for each in wanted if not inputs.obstacle(project, *each)), wanted[0])
    exchange = inputs.exchange_of(project, mode, key)
    (cycles,) = RequestProbe(rig, mhz, exchange).samples[FIRST_REQUEST.name]
    modelled = " (modelled)" if rig.setup.modelled else ""
    return f"{key} at {mhz} MHz, {FIRST_REQUEST.format(cycles)}{modelled}"


def _show(outcome: str, name: str, finding: str) -> None:
    first, *rest = printable(finding).splitlines()
    label = click.style(f"{outcome:>6}", fg=_COLOURS[outcome])
    click.echo("\n".join([f"{label}  {name:<12} {first}", *(" " * 21 + line for line in rest)]))
