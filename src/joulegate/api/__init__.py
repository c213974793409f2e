"""The public API: measure a build, and compare two results. docs/extending.md describes it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from joulegate.api.baselines import calibrate as calibrate
    from joulegate.api.baselines import update_baseline as update_baseline
    from joulegate.api.comparing import compare as compare
    from joulegate.api.comparing import merge as merge
    from joulegate.api.in_process import open_bench as open_bench
    from joulegate.api.measuring import measure as measure
    from joulegate.config.project import load_project as load_project
    from joulegate.records.results import Results as Results
    from joulegate.records.results import load_results as load_results

_HOMES = {
    "load_project": "config.project",
    "measure": "api.measuring",
    "open_bench": "api.in_process",
    "compare": "api.comparing",
    "merge": "api.comparing",
    "update_baseline": "api.baselines",
    "calibrate": "api.baselines",
    "Results": "records.results",
    "load_results": "records.results",
}


def __getattr__(name: str) -> Any:
    """Each name loads when it is used, so that comparing two files imports no rig."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"joulegate.{_HOMES[name]}"), name)
