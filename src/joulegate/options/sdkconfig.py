"""A project's chip, release and options, as idf.py would build it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from joulegate.chips.chip import Chip
from joulegate.config.project import SETTINGS_FILE, Project
from joulegate.errors import UsageError
from joulegate.files import MIB, read_json
from joulegate.options import sources, table
from joulegate.options.bearing import reach
from joulegate.options.checks import check_asked, overruled
from joulegate.options.defaults import app_of, defaults_of
from joulegate.options.evidence import stated_targets
from joulegate.options.release import check_release, find_release, not_at_hand
from joulegate.options.resolution import resolve, tracked_values
from joulegate.options.symbols import (
    BUILT_WITH,
    LIBRARY_OPTIMISATION,
    OF_AN_ACCELERATOR,
    OF_THE_LIBRARY,
    ON_IF_ABSENT,
    OPTIMISATION,
    PREFIX,
)
from joulegate.options.syntax import (
    Assignment,
    OptionFile,
    last_words,
    parse_argument,
    read_options,
)
from joulegate.options.target import choose_chip

BUILT_CONFIG = "config/sdkconfig.json"
_MOST_NAMED = 12


@dataclass(frozen=True)
class Sdkconfig:
    chip: Chip
    release: str
    """Of ESP-IDF."""
    esp_idf: Path | None
    """That release's folder, if it is on this machine."""
    paths: list[Path]
    """The files that were read, in order."""
    asked: dict[str, Assignment]
    """The last word on each symbol, in the order given."""
    resolved: dict[str, str] | None = None
    """None if neither the release, nor a table or a build of it, is at hand."""
    warnings: list[str] = field(default_factory=list)
    for_board: dict[str, Assignment] = field(default_factory=dict)
    """The rest of the project's sdkconfig.board, which describes the rig and not the product."""
    is_built: bool = False

    @property
    def values(self) -> dict[str, str]:
        """Each option of the families that bear on speed. There are no strings among them."""
        if self.resolved is None:
            raise not_at_hand(self.release)
        return self.resolved

    @property
    def modelled(self) -> dict[str, str]:
        """Every symbol that the virtual rig builds with; "n" where the release lacks it."""
        values = ON_IF_ABSENT | self.values
        return {name: values.get(name, "n") for name in BUILT_WITH}

    @property
    def recorded(self) -> dict[str, str]:
        """What a run stores. Of the options that are off, only mbedTLS's and the compiler's."""
        stored = {
            name: value
            for name, value in self.values.items()
            if reach(name) and (value != "n" or name.startswith(OF_THE_LIBRARY))
        }
        for name, each in self.for_board.items():
            stored[name] = "off" if each.value == "n" else each.value
        return dict(sorted(stored.items()))

    @property
    def unmodelled(self) -> dict[str, str]:
        """The options that bear on speed, and that the rig cannot see."""
        if self.is_built:  # those of the product that the board's image does not take over
            return {
                name: each.value
                for name, each in sorted(self.asked.items())
                if reach(name) and self.values.get(name, "n") != each.value
                if name not in BUILT_WITH and (each.value == "y" or each.value.isdecimal())
            }
        # What a level of optimisation does to Clang's code says little about GCC's.
        seen = {*BUILT_WITH} - {*OPTIMISATION, *LIBRARY_OPTIMISATION}
        return self.in_force({n: value for n, value in self.recorded.items() if n not in seen})

    def in_force(self, options: Mapping[str, str]) -> dict[str, str]:
        """Those that are on, but an accelerator's own only if the project changes its default.

        Otherwise, turning an accelerator off would look like a change that the rig cannot see.
        """
        kept = {}
        for name, value in options.items():
            if name not in OF_AN_ACCELERATOR:
                if value != "n":
                    kept[name] = value
            elif name in self.asked and self.asked[name].value != OF_AN_ACCELERATOR[name]:
                kept[name] = "off" if value == "n" else value
        return kept

    @property
    def optimisation(self) -> str:
        """The compiler's flag for the project's code, such as `-Os`."""
        return next(flag for name, flag in OPTIMISATION.items() if self.values.get(name) == "y")

    @property
    def library_optimisation(self) -> str:
        """The same for mbedTLS."""
        own = (flag for name, flag in LIBRARY_OPTIMISATION.items() if self.values.get(name) == "y")
        return next(own, None) or self.optimisation

    def has(self, name: str) -> bool:
        """Whether the release is known to have such an option."""
        return name in (self.resolved or ())

    def obstacle(self, names: Iterable[str]) -> str | None:
        """Why a feature that needs these options is absent. The rig reports a missing release."""
        for name in names if self.resolved is not None else ():
            if not self.has(name):
                curve = name.removeprefix(f"{PREFIX}ECP_DP_").removesuffix("_ENABLED").lower()
                return f"ESP-IDF {self.release} has no {curve if '_DP_' in name else name}"
            if self.values[name] != "y":
                return f"{name} is off"
        return None

    def as_built(self, folder: Path) -> "Sdkconfig":
        """With the values that an ESP-IDF build folder has, which is what a board runs."""
        config = read_json(folder / BUILT_CONFIG, 16 * MIB)
        if not isinstance(config, dict):
            raise UsageError(f"{folder / BUILT_CONFIG} is damaged; build it again")
        # A build leaves out the options that are hidden, which are off.
        hidden = dict.fromkeys(self.resolved or (), "n")
        return replace(self, resolved=hidden | tracked_values(config), for_board={}, is_built=True)


def load_sdkconfig(project: Project) -> Sdkconfig:
    return project.once("sdkconfig", lambda: _read(project))


def _read(project: Project) -> Sdkconfig:
    firmware, listed = project.settings.firmware, project.sdkconfig_paths
    app = app_of(project)
    paths, ignored = sources.common_files(listed, defaults_of(project, app), app)
    common = [read_options(path) for path in paths]
    chip = choose_chip(project, common, ignored, app)
    files = _files_for(chip, common, app)
    warnings = check_release(project, paths, app)
    warnings += [warning for file in files for warning in file.warnings]

    board_files = [read_options(p) for p in sources.board_files(firmware.directory, chip.target)]
    board = [each for file in board_files for each in file.assignments if not each.is_string]
    last = [each for each in board if each.name.startswith(OF_THE_LIBRARY)]
    for_board = {
        f"{each.name} in {sources.BOARD}": each
        for each in board
        if reach(each.name) and each not in last
    }
    last += map(parse_argument, project.options.sdkconfig_set)
    if any(each.name.startswith("CONFIG_IDF_TARGET") for each in last):
        raise UsageError(f"--sdkconfig-set cannot change the chip; set `target` in {SETTINGS_FILE}")
    own = [each for file in files for each in file.assignments]
    asked = last_words([*own, *last])
    warnings += overruled(own, asked, app)

    release, esp_idf = firmware.esp_idf, find_release(project)
    read = [file.path for file in (*files, *board_files)]
    sdkconfig = Sdkconfig(chip, release, esp_idf, read, asked, None, warnings, for_board)
    if not (esp_idf or release in table.RELEASES):
        if (folder := project.options.firmware) and (folder / BUILT_CONFIG).is_file():
            return sdkconfig.as_built(folder)
        has_own_mbedtls = project.options.mbedtls_src or firmware.mbedtls
        near = table.of_same_line(release)
        if not (near and has_own_mbedtls and firmware.allow_other_esp_idf):
            return sdkconfig
        warnings.append(
            f"ESP-IDF {release} is not on this machine, so the Mbed TLS that you named is built "
            f"with the defaults of {near}; set IDF_PATH to use its own"
        )
        release = near

    resolution = resolve(release, chip.target, esp_idf, app.folder, asked.values())
    warnings += check_asked(asked, resolution, release, app)
    sdkconfig = replace(sdkconfig, resolved=resolution.values)
    if ignored and _is_for(chip, saved := read_options(ignored)):
        with_it = last_words([*own, *saved.assignments, *last]).values()
        local = resolve(release, chip.target, esp_idf, app.folder, with_it).values
        warnings += _differences(ignored, sdkconfig.values, local)
    elif ignored:
        warnings.append(f"{stated_targets([saved])[0]}, but git ignores it, so it is not read")
    return sdkconfig


def _is_for(chip: Chip, file: OptionFile) -> bool:
    return all(clue.value == chip.target for clue in stated_targets([file]))


def _files_for(chip: Chip, common: list[OptionFile], app: sources.App) -> list[OptionFile]:
    files = []
    for file in common:
        # `idf.py set-target` throws away the sdkconfig of another chip.
        if not app.is_saved(file.path) or _is_for(chip, file):
            files.append(file)
        if file.path != app.saved and (path := sources.chip_file(file.path, chip.target)):
            files.append(read_options(path))
    return files


def _differences(ignored: Path, measured: dict[str, str], local: dict[str, str]) -> list[str]:
    names = [name for name in sorted(measured) if reach(name) and local[name] != measured[name]]
    names.sort(key=lambda name: not name.startswith(OF_THE_LIBRARY))
    listed = [f"{name} ({local[name]}, not {measured[name]})" for name in names[:_MOST_NAMED]]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    message = (
        f"git ignores {ignored}, so it is not measured. It differs in {', '.join(listed)}{more}. "
        f"Run `idf.py save-defconfig`, or list it in `sdkconfig` in {SETTINGS_FILE}"
    )
    return [message] if names else []
