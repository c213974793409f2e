"""A project: joulegate.toml, with the command line's options laid over it."""

import re
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from joulegate.config.base import UnknownName
from joulegate.config.kinds import RigSettings
from joulegate.config.options import Options
from joulegate.config.root import OWN_PYTEST_FILE, find_root
from joulegate.config.root import SETTINGS_FILE as SETTINGS_FILE
from joulegate.config.settings import Settings
from joulegate.errors import UsageError, suggestion
from joulegate.files import read_text

T = TypeVar("T")


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    options: Options = field(default_factory=Options)
    _read: dict[str, Any] | None = field(default=None, init=False, compare=False, repr=False)
    """What has been read from its files, if it is `for_one_run`."""

    @property
    def rig_name(self) -> str:
        return self.settings.default_rig if self.options.rig is None else self.options.rig

    @cached_property
    def rig(self) -> RigSettings:
        rigs = self.settings.rigs
        if self.rig_name not in rigs:
            hint = suggestion(self.rig_name, rigs)
            raise UsageError(f"{SETTINGS_FILE} has no rig called {self.rig_name}{hint}")
        return rigs[self.rig_name]

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=self.settings.model_copy(update=changes))

    def for_one_run(self) -> Self:
        """A copy whose options and keys are read once, so that all of a run's cells agree."""
        copy = replace(self)
        object.__setattr__(copy, "_read", dict(self._read or {}))
        return copy

    def once(self, name: str, read: Callable[[], T]) -> T:
        """What `read` gives. In a copy `for_one_run`, only the first call for `name` reads."""
        known: dict[str, T] = {} if self._read is None else self._read
        if name not in known:
            known[name] = read()
        return known[name]

    def on_rig(self, name: str) -> Self:
        """With none of the options, which were for another rig."""
        return replace(self, options=Options(rig=name))

    @property
    def baseline_path(self) -> Path:
        default = self.root / "tests" / "baselines" / f"{self.rig_name}.json"
        return self.options.baseline or self.rig.baseline or default

    @property
    def pytest_command(self) -> list[str]:
        """Runs the suite on this rig, with this firmware and baseline."""
        own = self.root / OWN_PYTEST_FILE
        settings = [f"--config-file={own}"] if own.exists() else []
        python = [sys.executable, *["-P"] * sys.flags.safe_path]
        return [*python, "-m", "pytest", *settings, *self.options.as_arguments()]

    @property
    def sdkconfig_paths(self) -> list[Path]:
        """Those that joulegate.toml names. `Sdkconfig.paths` has all that are read."""
        firmware = self.settings.firmware
        return firmware.sdkconfig or [firmware.directory / "sdkconfig.defaults"]

    @property
    def lacks_options(self) -> bool:
        """A board needs none on its own host, or if it runs only the project's application."""
        return self.rig.flashes and not self.sdkconfig_paths[0].exists()


def find_project(options: Options | None = None, start: Path | None = None) -> Project | None:
    """The project whose joulegate.toml is in `start` (the working folder) or above it."""
    if not (root := find_root(start or Path.cwd())):
        return None
    path = root / SETTINGS_FILE
    return Project(root, parse_settings(read_text(path), path), options or Options())


def load_project(options: Options | None = None, start: Path | None = None) -> Project:
    if project := find_project(options, start):
        return project
    where = start or Path.cwd()
    raise UsageError(f"no {SETTINGS_FILE} in {where} or above it; `joulegate init` writes one")


def parse_settings(text: str, path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text), context={"root": path.parent})
    except RecursionError as error:
        raise UsageError(f"{path}: nested too deeply") from error
    except ValidationError as error:
        first = error.errors()[0]
        names = [part for part in first["loc"] if isinstance(part, str)]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, UnknownName):
            names.append(cause.name)
        message = (
            str(cause)
            if isinstance(cause, UnknownName)
            else (f"{names[-1]}: {cause or first['msg']}")
        )
        raise UsageError(f"{path}:{_line_of(names, text)}: {message}") from error
    except ValueError as error:  # not TOML, or a number of too many digits
        raise UsageError(f"{path}: {error}") from error


def _line_of(names: list[str], text: str) -> int:
    """Follow a setting's path through the text, since tomllib keeps no positions."""
    code = re.sub(r"(?m)(^|\s)#.*", r"\1", text)
    position = 0
    for name in names:
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])", re.IGNORECASE)
        if match := word.search(code, position):
            position = match.start()
    return code.count("\n", 0, position) + 1
