"""`joulegate study`. A study's module loads only when it runs."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from joulegate import plugins
from joulegate.errors import suggestion

if TYPE_CHECKING:
    from joulegate.report.study import Study

_QUICK_REQUESTS = 5

with_results_dir = click.option(
    "--results-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="Where the page, its Markdown and the runs go.",
)


class _Studies(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return plugins.names("studies")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        found: click.Command | None = plugins.find("studies", cmd_name)
        if not found:
            ctx.fail(f"unknown command {cmd_name}{suggestion(cmd_name, self.list_commands(ctx))}")
        return found


@click.group(cls=_Studies)
def command() -> None:
    """Run the experiment of a paper, and check its findings."""


def as_study(name: str, usual: int) -> Callable[[Callable[..., "Study"]], click.Command]:
    """Make a command of a function that takes a `project` and a `recorder` and gives a `Study`.

    `usual` is the number of requests a cell that it takes by default.
    """
    from rich.console import Console

    from joulegate.cli.shared import with_project
    from joulegate.config.gating import FEWEST_REQUESTS
    from joulegate.report.study import publish
    from joulegate.study import Recorder

    def decorate(run_study: Callable[..., "Study"]) -> click.Command:
        @click.command(name)
        @with_project
        @click.option("--quick", is_flag=True, help=f"Take {_QUICK_REQUESTS} requests a cell.")
        @click.option(
            "--requests",
            type=click.IntRange(min=FEWEST_REQUESTS),
            help=f"Take this many a cell, not {usual}.",
        )
        @with_results_dir
        @wraps(run_study)
        def run(quick: bool, requests: int | None, results_dir: Path, **given: Any) -> None:
            requests = requests or (_QUICK_REQUESTS if quick else usual)
            recorder = Recorder(requests, results_dir / f"study-{name}", Console(stderr=True))
            publish(run_study(recorder=recorder, **given), results_dir, Console())

        return run

    return decorate
