"""What is done with a command's arguments before click parses them, and perhaps refuses them."""

from collections.abc import Sequence
from pathlib import Path

import click

from joulegate.config.options import empty_flags, raw_values
from joulegate.report.folder import clear_results


def clear_out(arguments: Sequence[str]) -> None:
    """Take an earlier run out of `--out`, unless this command is to read from there."""
    out = dict(raw_values(arguments)).get("--out")
    if not out or {"-h", "--help"} & set(arguments):
        return
    others = (
        each for before, each in zip(["", *arguments], arguments, strict=False) if before != "--out"
    )
    inputs = [path for path in map(Path, filter(None, others)) if path.exists()]
    folders = [path.resolve() if path.is_dir() else path.resolve().parent for path in inputs]
    if Path(out).resolve() not in folders:
        clear_results(Path(out))


def refuse_empty(arguments: Sequence[str]) -> None:
    # To `ci measure`, an empty --reason means that there is none.
    if flags := [flag for flag in empty_flags(arguments) if flag != "--reason"]:
        raise click.UsageError(f"{flags[0]} is empty; give it a value, or leave it out")
