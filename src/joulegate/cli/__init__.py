"""The `joulegate` command. A command's module loads only when it runs, so `--help` is instant."""

import importlib
from typing import Any

import click

from joulegate.errors import JoulegateError
from joulegate.verdict import USAGE_EXIT_CODE

# Each is the `command` of the module of its name.
COMMANDS = {
    "init": "Set Joulegate up in this folder.",
    "doctor": "Check a rig, and say how to mend it.",
    "certs": "Make new test keys and certificates.",
    "baseline": "Update a rig's baseline.",
    "calibrate": "Measure a rig's noise, and the smallest change that it can catch.",
    "compare": "Compare two runs or baselines.",
    "merge": "Join the runs of several rigs.",
    "report": "Draw a run, or the history in a folder of runs.",
    "export": "Write a run as CSV, or for Bencher or github-action-benchmark.",
    "study": "Run the experiment of a paper.",
    "meter": "Watch an INA219, or serve it to another machine.",
    "ci": "The steps of the GitHub workflows.",
}

click.UsageError.exit_code = USAGE_EXIT_CODE


class _Joulegate(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except JoulegateError as error:
            click.echo(f"joulegate: {error}", err=True)
            ctx.exit(error.exit_code)


@click.group(cls=_Joulegate, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="joulegate")
def main() -> None:
    """Hold the speed and energy of TLS on an ESP32 to stored baselines. `pytest` runs the suite."""
