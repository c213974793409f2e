"""The pytest plugin: its options and the `bench` fixture.

pytest loads this in every project of the environment. So it imports next to nothing, and does
nothing, until a test asks for `bench`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from joulegate.config.options import AS_IT_IS, RIG_OPTIONS, Variant, as_committed, empty_flags
from joulegate.plugin import invocation
from joulegate.plugin.controller import Controller
from joulegate.plugin.sweeper import SWEEPER, Sweeper

if TYPE_CHECKING:
    from joulegate.plugin.worker import Worker
    from joulegate.suite.bench import Bench

_WORKER = pytest.StashKey["Worker"]()


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    add = parser.getgroup("joulegate").addoption
    for option in RIG_OPTIONS:
        add(
            option.flag,
            type=option.parse,
            metavar=option.metavar,
            help=option.help,
            **({"action": "append", "default": []} if option.repeats else {}),
        )
    add("--tolerance", metavar="0.5%", help="Hold every metric to this, not joulegate.toml's.")
    add("--requests", type=int, metavar="N", help="Take N samples a cell, and do not stop early.")
    add("--results-dir", metavar="DIR", help="Where the run's files go (default: results).")
    add("--record", action="store_true", help="Compare with nothing, as a baseline update does.")
    add(
        "--against",
        type=as_committed,
        metavar="REV",
        help="Compare with the firmware of this commit, not with the baseline.",
    )
    # For api/variants.py.
    add("--joulegate-variant", type=Variant.parse, default=AS_IT_IS, help=argparse.SUPPRESS)
    add("--joulegate-against", type=Variant.parse, dest="against", help=argparse.SUPPRESS)
    add("--joulegate-plan", type=Path, help=argparse.SUPPRESS)  # for suite/collect.py

    # No later hook is called if the command line does not parse.
    config = pluginmanager.get_plugin("pytestconfig")
    assert isinstance(config, pytest.Config)
    config.stash[SWEEPER] = sweeper = Sweeper(config)
    config.add_cleanup(sweeper.end)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    early_config.stash[SWEEPER].begin()


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Start again if `--baseline FILE` or its like may have misled pytest."""
    joined = invocation.unambiguous(config)
    if joined == invocation.typed(config) or hasattr(config, "workerinput"):
        return None
    config.stash[SWEEPER].keep = True  # the new start has a sweeper of its own
    return pytest.main(joined, plugins=config.invocation_params.plugins)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.stash[SWEEPER].begin()
    for flag in invocation.NAMING_FLAGS.intersection(empty_flags(invocation.arguments(config))):
        raise pytest.UsageError(f"joulegate: {flag} is empty; give it a value, or leave it out")
    if hasattr(config, "workerinput"):
        # Only xdist's controller writes JUnit, but pytest-embedded looks for it in workers too.
        config.option.xmlpath = None
    else:
        config.pluginmanager.register(Controller(config))
    if config.option.rig and config.args_source is not pytest.Config.ArgsSource.ARGS:
        from joulegate.plugin.settings import rigs_own_tests

        config.args = rigs_own_tests(config) or config.args


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # Going by this name leaves alone a project that has a `bench` fixture of its own.
    if "joulegate_worker" in metafunc.fixturenames:
        _worker(metafunc.config).parametrize(metafunc)


@pytest.fixture(scope="session")
def joulegate_worker(pytestconfig: pytest.Config) -> Iterator["Worker"]:
    """Holds the rig for the whole session."""
    with _worker(pytestconfig).holding_rig() as worker:
        yield worker


@pytest.fixture
def bench(joulegate_worker: "Worker", request: pytest.FixtureRequest) -> "Bench":
    """Measures cells on the rig, and holds them to its baseline."""
    return joulegate_worker.bench_for(request.node)


def _worker(config: pytest.Config) -> "Worker":
    if _WORKER not in config.stash:
        from joulegate.plugin.worker import Worker

        config.stash[_WORKER] = Worker(config)
        config.pluginmanager.register(config.stash[_WORKER])
    return config.stash[_WORKER]
