"""`joulegate bisect`."""

import click

from joulegate.bisect.walk import bisect
from joulegate.bisect.words import conclusion
from joulegate.cli.shared import PASS_TO_PYTEST, say, selection, with_project, with_selection
from joulegate.config.base import parse_percent
from joulegate.config.project import Project
from joulegate.verdict import Verdict


@click.command(context_settings=PASS_TO_PYTEST)
@click.argument("good")
@click.argument("bad")
@click.option("--tolerance", type=parse_percent, metavar="0.5%", help="Override every tolerance.")
@with_selection
@with_project
def command(
    project: Project,
    good: str,
    bad: str,
    tolerance: float | None,
    keyword: str | None,
    requests: int | None,
    extra: tuple[str, ...],
) -> None:
    """Find the first commit after GOOD, and up to BAD, at which the selected cells got worse.

    With --mbedtls-src, they are commits of that library. It exits 0 if it finds one.
    """
    project = project.with_options(tolerance=tolerance, requests=requests)
    done = bisect(project, good, bad, *selection(keyword, extra), progress=say)
    say("\n".join(["", *conclusion(done)]))
    if not (done.first and len(done.first.commits) == 1):
        raise click.exceptions.Exit(Verdict.INCONCLUSIVE.exit_code)
