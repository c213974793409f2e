"""`joulegate doctor`."""

import signal
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
from pydantic import ValidationError

from joulegate.build.mbedtls import project_tree
from joulegate.config.board import BoardSettings
from joulegate.config.keys import load_identity
from joulegate.config.options import Options
from joulegate.config.project import Project, find_project
from joulegate.config.settings import Settings
from joulegate.device.exchange import Exchange
from joulegate.device.modes import MODES
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.payload import project_payload
from joulegate.records.metrics import FIRST_REQUEST
from joulegate.rigs.base import DeviceRig, Rig
from joulegate.rigs.board.checks import Checkup, check_parts
from joulegate.rigs.opening import open_rig
from joulegate.suite.requests import RequestProbe
from joulegate.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "FAILED": "red"}


@click.command()
@click.option("--rig", metavar="NAME", help="The rig in joulegate.toml to check.")
@click.option("--firmware", metavar="DIR", type=Path, help="Flash this build, not a new one.")
@click.option("--no-firmware", is_flag=True, help="Build and flash nothing.")
@click.option("--port", metavar="DEVICE", help="A board's serial port, in place of the rig's.")
@click.option("--bus", metavar="DEVICE", help="Its meter's I2C bus, likewise.")
def command(
    rig: str | None, firmware: Path | None, no_firmware: bool, port: str | None, bus: str | None
) -> None:
    """Check a rig, and say how to mend it. With no joulegate.toml, check a board's parts."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = Options(rig=rig, firmware=firmware)
    if not (project := find_project(options)):
        name, no_firmware = rig or "bench", True
        settings = Settings(default_rig=name, rigs={name: BoardSettings(kind="board")})
        project = Project(Path.cwd(), settings, options)
    project = _rewired(project, port, bus)

    click.echo(f"Rig {project.rig_name} ({project.rig.kind})")
    checkup = Checkup(_show)
    if isinstance(project.rig, BoardSettings):
        check_parts(checkup, project.rig)
    elif project.rig.kind == "virtual":
        checkup.check("options", lambda: f"{len(load_sdkconfig(project).asked)} are set")
        checkup.check("mbedTLS", lambda: project_tree(project).label)
    if not checkup.first_fault and (not no_firmware or project.rig.kind == "gateway"):
        _check_whole(checkup, project)
    if checkup.first_fault:
        raise click.exceptions.Exit(checkup.first_fault.exit_code)


def _rewired(project: Project, port: str | None, bus: str | None) -> Project:
    if not (port or bus):
        return project
    if not isinstance(rig := project.rig, BoardSettings):
        raise UsageError(f"--port and --bus are for a board, and rig {project.rig_name} is none")
    meter = rig.meter.model_copy(update={"bus": bus, "url": None}) if bus else rig.meter
    try:
        checked = BoardSettings(kind="board", port=port or rig.port, meter=meter)
    except ValidationError as error:
        raise UsageError(f"--port: {error.errors()[0]['ctx']['error']}") from error
    rigs = {project.rig_name: rig.model_copy(update={"port": checked.port, "meter": meter})}
    return replace(project, settings=project.settings.model_copy(update={"rigs": rigs}))


def _check_whole(checkup: Checkup, project: Project) -> None:
    if rig := checkup.check("start", lambda: open_rig(project), _versions):
        with closing(rig):
            if isinstance(rig, DeviceRig):
                mhz = max(project.settings.matrix.mhz)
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
    address, _ = rig.boot(mhz).address
    return ", ".join([address, *map(" ".join, rig.setup.conditions.items())])


def _shake_hands(project: Project, rig: DeviceRig, mhz: int) -> str:
    key, payload = project.settings.matrix.keys[0], project_payload(project)
    exchange = Exchange(MODES["https"], load_identity(project, key), payload, len(payload))
    (cycles,) = RequestProbe(rig, mhz, exchange).samples[FIRST_REQUEST.name]
    modelled = " (modelled)" if rig.setup.modelled else ""
    return f"{key} at {mhz} MHz, {FIRST_REQUEST.format(cycles)}{modelled}"


def _show(outcome: str, name: str, finding: str) -> None:
    first, *rest = printable(finding).splitlines()
    label = click.style(f"{outcome:>6}", fg=_COLOURS[outcome])
    click.echo("\n".join([f"{label}  {name:<12} {first}", *(" " * 21 + line for line in rest)]))
