"""Finds rigs, meters, kinds of cell, metrics and studies by their entry points."""

import pkgutil
import tomllib
from functools import cache
from typing import Any, Literal

from joulegate.errors import UsageError
from joulegate.paths import ASSETS

Group = Literal["rigs", "meters", "cells", "metrics", "studies"]


def find(group: Group, name: str) -> Any:
    """None if no package has it."""
    if not (target := _ours(group).get(name) or _installed(group).get(name)):
        return None
    return load(target)


def names(group: Group) -> list[str]:
    return list(_ours(group) | _installed(group))


def load(target: str) -> Any:
    """What `module:name` stands for."""
    try:
        return pkgutil.resolve_name(target)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{target} needs the Python package {error.name}, which is not installed"
        ) from error


@cache
def _ours(group: Group) -> dict[str, str]:
    """Read where they are declared, since a rig's host runs Joulegate without installing it."""
    return dict(_project()["entry-points"][f"joulegate.{group}"])


@cache
def _project() -> Any:
    return tomllib.loads((ASSETS / "pyproject.toml").read_text("utf-8"))["project"]


@cache
def _installed(group: Group) -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and seldom needed

    return {each.name: each.value for each in entry_points(group=f"joulegate.{group}")}
