"""The options of the commands that use a rig."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from joulegate.config.options import RIG_OPTIONS, Options
from joulegate.config.project import load_project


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
