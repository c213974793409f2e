"""`joulegate study gateway`."""

from pathlib import Path

import click

from joulegate.cli.shared import with_project
from joulegate.cli.study import with_results_dir
from joulegate.config.project import Project


@click.command("gateway")
@with_project
@click.option("--quick", is_flag=True, help="Take one short round of 36 cells, not three of 1,092.")
@with_results_dir
def command(project: Project, quick: bool, results_dir: Path) -> None:
    """RSA-2048 against secp256r1 and plain HTTP, on nginx and Apache under load.

    Unless --rig names a gateway, the servers run on loopback and energy is not measured. After an
    interruption, the same command goes on from where it stopped.
    """
    from rich.console import Console

    from joulegate.gateway.study import measuring
    from joulegate.gateway.study_analysis import analyse
    from joulegate.gateway.study_data import FULL, QUICK
    from joulegate.report.study import publish

    plan, folder = QUICK if quick else FULL, results_dir / "study-gateway"
    with measuring(project, plan, folder, Console(stderr=True)) as measurements:
        publish(analyse(measurements), results_dir, Console())
