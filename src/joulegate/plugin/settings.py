"""From pytest's command line to a `Project`."""

import pytest

from joulegate.config.base import parse_percent
from joulegate.config.options import RIG_OPTIONS, Options
from joulegate.config.project import Project, load_project
from joulegate.errors import UsageError

MOST_REQUESTS = 100_000


def project_of(config: pytest.Config) -> Project:
    given = config.option
    try:
        tolerance = None if given.tolerance is None else parse_percent(given.tolerance)
    except ValueError as error:
        raise UsageError(f"--tolerance: {error}") from error
    if given.requests is not None and not 1 <= given.requests <= MOST_REQUESTS:
        raise UsageError(f"--requests takes 1 to {MOST_REQUESTS:,}, not {given.requests}")
    chosen = {option.field: getattr(given, option.field) for option in RIG_OPTIONS}
    if given.against and given.record:
        raise UsageError("--record compares with nothing, so --against cannot go with it")
    options = Options(
        **chosen,
        tolerance=tolerance,
        requests=given.requests,
        variant=given.joulegate_variant,
        against=given.against,
    )
    return load_project(options, config.rootpath)


def rigs_own_tests(config: pytest.Config) -> list[str]:
    try:
        return [str(path) for path in project_of(config).rig.tests]
    except UsageError as error:
        raise pytest.UsageError(f"joulegate: {error}") from None
