"""What a pytest command asks for. Much of this must hold before pytest has parsed it."""

import os
import re
import shlex
from pathlib import Path

import pytest

from joulegate.config.options import RIG_OPTIONS, raw_values
from joulegate.config.root import OWN_PYTEST_FILE, SETTINGS_FILE, find_root

COMPLETE = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
"""How pytest ends when nothing has stopped it."""
NAMING_FLAGS = {*(option.flag for option in RIG_OPTIONS), "--results-dir", "--against"}
"""Our options whose value is a name or a path."""
_FLAGS = {*NAMING_FLAGS, "--tolerance", "--requests", "--record"}

_LISTING = ("collectonly", "showfixtures", "show_fixtures_per_test", "markers", "cacheshow")
_SELECTING = ("file_or_dir", "keyword", "markexpr", "deselect", "ignore", "ignore_glob")
_RESUMING = ("lf", "stepwise", "stepwise_skip", "stepwise_reset")
_TEST = re.compile(rb"def test\w*\(([^)]*)")


def typed(config: pytest.Config) -> list[str]:
    return [str(argument) for argument in config.invocation_params.args]


def arguments(config: pytest.Config) -> list[str]:
    """With those of pytest.ini and the environment."""
    from_environment = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    return [*config.getini("addopts"), *from_environment, *typed(config)]


def unambiguous(config: pytest.Config) -> list[str]:
    """What was typed, with `--baseline=FILE` for a `--baseline FILE` that may mislead pytest.

    pytest looks for its configuration before it knows a plugin's options, and takes any argument
    that is an existing path for a test.
    """
    joined: list[str] = []
    for argument in typed(config):
        if joined and joined[-1] in NAMING_FLAGS and os.path.exists(argument):  # noqa: PTH110
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def results_dir(config: pytest.Config) -> Path:
    here = config.invocation_params.dir
    if chosen := dict(raw_values(arguments(config))).get("--results-dir"):
        return here / chosen
    start = config.rootpath if unambiguous(config) == typed(config) else here
    return (find_root(start) or start) / "results"


def has_our_options(config: pytest.Config) -> bool:
    return any(argument.partition("=")[0] in _FLAGS for argument in arguments(config))


def uses_baseline(config: pytest.Config) -> bool:
    return not (config.option.record or config.option.against)


def only_lists(config: pytest.Config) -> bool:
    given = config.known_args_namespace
    return any(getattr(given, name, None) for name in (*_LISTING, "help", "version"))


def has_suites_settings(config: pytest.Config) -> bool:
    """pytest has read a Joulegate project's settings, and not those of its other tests."""
    root = config.rootpath
    if not (root / SETTINGS_FILE).exists():
        return False
    if (root / OWN_PYTEST_FILE).exists():
        return config.inipath == root / OWN_PYTEST_FILE
    return not config.known_args_namespace.inifilename


def is_whole_suite(config: pytest.Config) -> bool:
    """The command line selects nothing. What pytest.ini or a conftest.py drops is not excused."""
    given = config._parser.parse_known_args(typed(config))  # pytest has no public way to ask this
    if any(getattr(given, name, None) for name in (*_SELECTING, *_RESUMING)):
        return False
    if config.args_source is pytest.Config.ArgsSource.INVOCATION_DIR:
        top = config.rootpath if config.inipath else find_root(config.rootpath) or config.rootpath
        here = config.invocation_params.dir
        # In a folder further down, pytest runs that folder, unless the rig names its tests.
        return top.is_relative_to(here) or config.args != [str(here)]
    return True


def asks_for_bench(config: pytest.Config) -> set[bool]:
    """Of the tests in the paths that pytest will search, by their text. Empty if it cannot tell."""
    here = config.invocation_params.dir
    default = config.getini("testpaths") if here == config.rootpath else ["."]
    named = config.known_args_namespace.file_or_dir or default
    found: set[bool] = set()
    for path in (here / str(each).partition("::")[0] for each in named):
        if not os.path.exists(path):  # noqa: PTH110
            return set()
        for file in path.rglob("*.py") if path.is_dir() else [path]:
            found |= tests_ask_for_bench(file)
    return found


def tests_ask_for_bench(file: Path) -> set[bool]:
    """Whether each test of a file has the argument `bench`, with no need to import it."""
    try:
        text = file.read_bytes()
    except OSError:
        return set()
    return {b"bench" in re.findall(rb"\w+", names) for names in _TEST.findall(text)}
