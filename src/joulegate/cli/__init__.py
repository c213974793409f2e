"""The `joulegate` command."""

from typing import Any

import click

from joulegate import __version__
from joulegate.cli.arguments import clear_out, refuse_empty
from joulegate.cli.lazy import LazyGroup
from joulegate.errors import JoulegateError, RigFault
from joulegate.signals import interrupt_on_sigterm
from joulegate.text import escape_unencodable_output, printable
from joulegate.verdict import INTERRUPTED_EXIT_CODE, USAGE_EXIT_CODE

COMMANDS = {
    "init": "Set Joulegate up in this folder.",
    "doctor": "Check a rig, and say how to fix it.",
    "build": "Build the firmware for a board, where ESP-IDF is installed.",
    "certs": "Make new test keys and certificates.",
    "baseline": "Update a rig's baseline.",
    "calibrate": "Measure a rig's noise, and the smallest change that it can catch.",
    "compare": "Compare two runs or baselines.",
    "bisect": "Find the commit at which cells got worse.",
    "tune": "Find the options that suit some cells best.",
    "merge": "Join the runs of several rigs.",
    "report": "Draw a run, or the history in a folder of runs.",
    "export": "Write a run as CSV, or for Bencher or github-action-benchmark.",
    "study": "Run the experiment of a paper.",
    "meter": "Watch a current meter, or serve it to another machine.",
    "ci": "The steps of the GitHub workflows.",
}

click.UsageError.exit_code = USAGE_EXIT_CODE


class _Joulegate(LazyGroup):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        escape_unencodable_output()
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing:  # as for the shell's completion
            name, *arguments = map(str, args)
            if name in ("compare", "merge"):
                clear_out(arguments)
            refuse_empty(arguments)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with interrupt_on_sigterm():  # so that rigs are let go, and compilers end too
                return super().invoke(ctx)
        except JoulegateError as error:
            click.echo(printable(f"joulegate: {error}"), err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:  # click would exit 1, which means a regression
            click.echo("joulegate: interrupted", err=True)
            ctx.exit(INTERRUPTED_EXIT_CODE)
        except BrokenPipeError:
            raise  # click leaves quietly
        except (OSError, MemoryError) as error:  # such as a full or read-only disk
            click.echo(printable(f"joulegate: {str(error) or 'out of memory'}"), err=True)
            ctx.exit(RigFault.exit_code)


@click.group(
    cls=_Joulegate,
    summaries=COMMANDS,
    prefix=f"{__name__}.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Hold the speed and energy of TLS on an ESP32 to stored baselines. `pytest` runs the suite."""
