"""The project with other firmware. Its tests, keys and rigs stay those of the working tree."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from joulegate.build.mbedtls import PARTS
from joulegate.build.repository import Repository
from joulegate.config.base import Table
from joulegate.config.options import Variant
from joulegate.config.project import SETTINGS_FILE, Project, parse_settings
from joulegate.errors import UsageError
from joulegate.files import read_text
from joulegate.options.sources import inside
from joulegate.records.setup import Source

AnyTable = TypeVar("AnyTable", bound=Table)

_OF_THE_FIRMWARE = ("target", "sdkconfig_defaults", "sdkconfig_saved")
"""The settings in a rig's table that say what is built."""


def history_of(project: Project, *, mbedtls: bool) -> Repository:
    return Repository.around((mbedtls and project.options.mbedtls_src) or project.root)


def source_of(project: Project, variant: Variant) -> Source:
    """Empty if it is of the working tree."""
    if not variant.commit:
        return Source()
    return history_of(project, mbedtls=variant.of_mbedtls).commit(variant.commit)


@contextmanager
def varied(project: Project, variant: Variant) -> Iterator[Project]:
    """Its sources are there for as long as the block lasts. An error in it names the commit."""
    options = project.options
    if variant.as_committed:
        project = project.with_options(sdkconfig_set=(), mbedtls_src=None, firmware=None)
    if variant.sdkconfig_set:
        given = [*project.options.sdkconfig_set, *variant.sdkconfig_set]
        project = project.with_options(sdkconfig_set=given)
    if not variant.commit:
        yield project
        return
    repository = history_of(project, mbedtls=variant.of_mbedtls)
    commit = repository.commit(variant.commit).commit
    library = options.mbedtls_src if variant.of_mbedtls else None
    only: tuple[str, ...] = ("",)
    if library and not project.settings.firmware.patches:  # which may touch any file
        folder = library.resolve().relative_to(repository.top)
        only = tuple((folder / name).as_posix() for name in PARTS)
    with repository.checkout(commit, only) as copy:

        def moved(path: Path) -> Path:
            """By its name, since a link may have pointed elsewhere in the commit."""
            named = inside(project.root.resolve(), os.path.relpath(path, project.root))
            places = [
                copy / each.relative_to(repository.top)
                for each in (named, path.resolve())
                if each.is_relative_to(repository.top)
            ]
            is_outside = not path.resolve().is_relative_to(repository.top)
            return path if is_outside and not any(map(Path.exists, places)) else places[0]

        try:
            if library:
                repository.add_generated_files(commit, copy)
                yield project.with_options(mbedtls_src=moved(library))
            else:
                yield _in_checkout(project, moved)
        except UsageError as error:
            why = str(error).replace(f"{copy}/", "")
            raise UsageError(f"commit {commit[:7]} does not build: {why}") from error


def _in_checkout(project: Project, moved: Callable[[Path], Path]) -> Project:
    """A commit from before Joulegate was set up is built with today's settings."""
    then, path = project.settings, moved(project.root / SETTINGS_FILE)
    if path.is_file():
        then = parse_settings(read_text(path), project.root / SETTINGS_FILE)
    rig = then.rigs.get(project.rig_name, project.rig)
    rig = project.rig.model_copy(update={name: getattr(rig, name) for name in _OF_THE_FIRMWARE})
    changes = {
        "firmware": _with_paths(then.firmware, moved),
        "rigs": project.settings.rigs | {project.rig_name: _with_paths(rig, moved)},
    }
    settings = project.settings.model_copy(update=changes)
    return Project(moved(project.root), settings, project.options)


def _with_paths(table: AnyTable, moved: Callable[[Path], Path]) -> AnyTable:
    values = {
        name: [*map(moved, value)] if isinstance(value, list) else moved(value)
        for name, value in table
        if isinstance(value[0] if value and isinstance(value, list) else value, Path)
    }
    return type(table).model_construct(table.model_fields_set, **dict(table) | values)
