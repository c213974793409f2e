"""A group whose commands load only when they run, so that `--help` is instant."""

import importlib
from collections.abc import Mapping
from typing import Any

import click

from joulegate.errors import suggestion


class LazyGroup(click.Group):
    def __init__(
        self, *args: Any, summaries: Mapping[str, str], prefix: str, **kwargs: Any
    ) -> None:
        """Each of `summaries` is the `command` of the module whose name is `prefix` and its own."""
        super().__init__(*args, **kwargs)
        self._summaries = summaries
        self._prefix = prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self._summaries:
            ctx.fail(f"unknown command {cmd_name}{suggestion(cmd_name, self._summaries)}")
        command: click.Command = importlib.import_module(self._prefix + cmd_name).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))
