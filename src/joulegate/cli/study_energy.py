"""`joulegate study energy`."""

import click
from pydantic import ValidationError

from joulegate.cli.study import as_study
from joulegate.config.battery import Battery
from joulegate.config.project import Project
from joulegate.errors import UsageError
from joulegate.report.study import Study
from joulegate.study import Recorder
from joulegate.study.energy import run_study
from joulegate.workloads.inputs import clock


@as_study("energy", usual=30)
@click.option("--mhz", type=int, help="The clock. By default the chip's fastest.")
@click.option("--capacity-mah", type=float, help="The battery's capacity.")
@click.option("--sleep-ua", type=float, help="The current between connections.")
@click.option("--connections-per-day", type=float, help="How often the device connects.")
def command(project: Project, recorder: Recorder, mhz: int | None, **asked: float | None) -> Study:
    """Primitives, handshakes and battery life, beside Wander et al. (2005).

    The battery is that of [battery] in joulegate.toml, with any options laid over it.
    """
    given = {name: value for name, value in asked.items() if value is not None}
    try:
        Battery.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}") from error
    battery = (project.settings.battery or Battery()).model_copy(update=given)
    return run_study(project, recorder, clock(project, mhz), battery)
