"""The options of the commands that use a rig."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from joulegate.config.gating import FEWEST_REQUESTS
from joulegate.config.options import RIG_OPTIONS, Options
from joulegate.config.project import load_project
from joulegate.text import printable

PASS_TO_PYTEST = {"ignore_unknown_options": True}


def with_project(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the suite's rig options, and pass it the `project` that they make."""

    @wraps(command)
    def run(**given: Any) -> None:
        options = Options(**{option.field: given.pop(option.field) for option in RIG_OPTIONS})
        command(project=load_project(options), **given)

    for option in reversed(RIG_OPTIONS):
        run = click.option(
            option.flag,
            type=option.parse,
            metavar=option.metavar,
            multiple=option.repeats,
            help=option.help,
        )(run)
    return run


def with_selection(
    command: Callable[..., None], metavar: str = "[PYTEST_ARG]..."
) -> Callable[..., None]:
    """The options of a command that measures some of the suite."""
    for option in (
        click.argument("extra", nargs=-1, type=click.UNPROCESSED, metavar=metavar),
        click.option(
            "--requests",
            type=click.IntRange(FEWEST_REQUESTS),
            help="Requests a cell in each run. By default the rig's baseline_requests.",
        ),
        click.option("-k", "keyword", metavar="EXPR", help="Only the tests that match."),
    ):
        command = option(command)
    return command


def selection(keyword: str | None, extra: Sequence[str]) -> Sequence[str]:
    return ["-k", keyword, *extra] if keyword else extra


def say(text: str) -> None:
    click.echo(printable(text))
