"""`joulegate tune`."""

import math
from pathlib import Path

import click

from joulegate.cli.shared import PASS_TO_PYTEST, say, selection, with_project, with_selection
from joulegate.config.project import Project
from joulegate.errors import suggestion
from joulegate.files import write_atomically
from joulegate.tune.costs import TERMS
from joulegate.tune.report import TUNE_FILE, page, summary
from joulegate.tune.tuning import tune
from joulegate.verdict import Verdict


def _limit(text: str) -> tuple[str, float]:
    term, _, most = text.partition("=")
    if term not in TERMS:
        raise ValueError(f"there is no limit on {term!r}{suggestion(term, TERMS)}")
    if not (most.replace(".", "", 1).isdecimal() and 0 < float(most) < math.inf):
        raise ValueError(f"give a number of bytes, seconds or mJ, as in heap=40000, not {text!r}")
    return term, float(most)


@click.command(context_settings=PASS_TO_PYTEST)
@click.option(
    "--goal", type=click.Choice(TERMS), default="energy", help="What to have least of (energy)."
)
@click.option(
    "--limit",
    "limits",
    type=_limit,
    multiple=True,
    metavar="heap=40000",
    help="The most heap, stack or flash (bytes), time (s) or energy (mJ); may be repeated.",
)
@click.option(
    "--results-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Where {TUNE_FILE} goes (default: results).",
)
@with_selection
@with_project
def command(
    project: Project,
    goal: str,
    limits: tuple[tuple[str, float], ...],
    results_dir: Path | None,
    keyword: str | None,
    requests: int | None,
    extra: tuple[str, ...],
) -> None:
    """Find the sdkconfig options that suit the selected cells best, and print them.

    It exits 0 unless no combination is within the limits.
    """
    path = (results_dir or project.root / "results") / TUNE_FILE
    path.unlink(missing_ok=True)  # so that no one takes it for this search's
    project = project.with_options(requests=requests)
    strictest = dict(sorted(limits, reverse=True))
    done = tune(project, *selection(keyword, extra), goal=goal, limits=strictest, progress=say)
    say("\n".join([f"\nThe report is {path}\n", *summary(done)]))
    write_atomically(path, page(done).html())
    if not done.is_within_limits:
        raise click.exceptions.Exit(Verdict.INCONCLUSIVE.exit_code)
