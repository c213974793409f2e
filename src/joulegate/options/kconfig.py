"""Drives esp-idf-kconfig as idf.py does: `python -m joulegate.options.kconfig REQUEST ANSWER`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from esp_kconfiglib import core as kconfiglib
from kconfgen.core import get_json_values

from joulegate.cache import digest_files
from joulegate.options.bearing import is_tracked
from joulegate.options.resolution import Resolution, tracked_values
from joulegate.options.table import facts

_NOT_RECORDED = (kconfiglib.STRING, kconfiglib.UNKNOWN)


def rename_files(esp_idf: Path, target: str) -> list[Path]:
    names = ("sdkconfig.rename", f"sdkconfig.rename.{target}")
    folders = [esp_idf, *sorted(esp_idf.glob("components/*"))]
    return [path for folder in folders for name in names if (path := folder / name).is_file()]


def load(release: str, target: str, esp_idf: Path | None, own: list[Path], scratch: Path) -> Any:
    """A release's Kconfig or its table, and the project's own Kconfig files."""

    def write(name: str, text: str) -> str:
        (scratch / name).write_text(text, "utf-8")
        return str(scratch / name)

    def sourcing(paths: list[Path]) -> str:
        return "".join(f'source "{path}"\n' for path in paths)

    version = ".".join([*release.removeprefix("v").split("."), "0"][:3])
    for name in [name for name in os.environ if name.startswith(("IDF_", "KCONFIG_"))]:
        del os.environ[name]
    os.environ.update(
        IDF_TARGET=target, IDF_TOOLCHAIN="gcc", IDF_VERSION=version, IDF_INIT_VERSION=version
    )
    os.environ["KCONFIG_REPORT_VERBOSITY"] = "quiet"
    if esp_idf:
        components = sorted(esp_idf.glob("components/*/Kconfig"))
        first = sorted(esp_idf.glob("components/*/Kconfig.projbuild"))
        os.environ.update(
            IDF_PATH=str(esp_idf),
            COMPONENT_KCONFIGS_SOURCE_FILE=write("components", sourcing([*components, *own])),
            COMPONENT_KCONFIGS_PROJBUILD_SOURCE_FILE=write("first", sourcing(first)),
        )
        root, renames = str(esp_idf / "Kconfig"), list(map(str, rename_files(esp_idf, target)))
    else:
        entries, old_names = facts(release, target)
        root, renames = write("Kconfig", entries + sourcing(own)), [write("renames", old_names)]
    config = kconfiglib.Kconfig(root, warn=False, print_report=False)
    config.load_rename_files(renames)
    return config


def apply(config: Any, asked: list[tuple[str, str]]) -> Resolution:
    for item in (*config.unique_defined_syms, *config.unique_choices):
        item.unset_value()
    unknown, dropped = [], {}
    given: dict[Any, tuple[str, str]] = {}
    for name, text in asked:
        symbol, value = _current(config, name.removeprefix("CONFIG_"), text)
        if symbol is None:
            unknown.append(name)
        elif symbol.orig_type not in _NOT_RECORDED and any(node.prompt for node in symbol.nodes):
            if symbol.set_value(value):
                if value == "y" and symbol.choice:
                    given = {s: each for s, each in given.items() if s.choice is not symbol.choice}
                given[symbol] = name, value
            elif is_tracked(f"CONFIG_{symbol.name}") and value != "n":
                is_bool = symbol.orig_type == kconfiglib.BOOL
                dropped[name] = f"it takes {'y or n' if is_bool else 'a number'}"
    for symbol, (name, value) in given.items():
        if is_tracked(f"CONFIG_{symbol.name}") and symbol.str_value != value:
            dropped[name] = f"the build has {symbol.str_value or 'n'} ({_why(symbol)})"
    hidden = {s.name: False for s in config.unique_defined_syms if s.orig_type not in _NOT_RECORDED}
    shown = {name: value for name, value in get_json_values(config).items() if value is not None}
    return Resolution(tracked_values(hidden | shown), unknown, dropped)


def _current(config: Any, name: str, value: str) -> tuple[Any, str]:
    """The symbol and its value, also if `name` is an old name of it."""
    renames = config.deprecated_options
    symbol = config.syms.get(name)
    if not (symbol and symbol.nodes):
        symbol = config.syms.get(renames.get_new_option(name))
    if not (symbol and symbol.nodes):
        return None, value
    if symbol.orig_type == kconfiglib.BOOL and value[0] in "yn":  # Kconfig reads no further
        inverted = symbol.name != name and renames.is_inversion(name)
        value = "y" if (value[0] == "y") != inverted else "n"
    return symbol, value


def _why(symbol: Any) -> str:
    def text(expression: Any) -> str:
        return str(kconfiglib.expr_str(expression, lambda item: item.name or "its choice"))

    if not symbol.visibility:
        condition = next(node.prompt[1] for node in symbol.nodes if node.prompt)
        parts = kconfiglib.split_expr(condition, kconfiglib.AND)
        unmet = dict.fromkeys(text(part) for part in parts if not kconfiglib.expr_value(part))
        return f"it depends on {' and '.join(unmet) or 'its choice'}"
    for low, high, condition in symbol.ranges:
        if kconfiglib.expr_value(condition):
            return f"it takes {low.str_value} to {high.str_value}"
    for part in kconfiglib.split_expr(symbol.rev_dep, kconfiglib.OR):
        if kconfiglib.expr_value(part):
            return f"CONFIG_{text(kconfiglib.split_expr(part, kconfiglib.AND)[0])} turns it on"
    return "it is one of a choice, so turn another on"


def main(question: Path, answer: Path) -> None:
    request, scratch = json.loads(question.read_bytes()), answer.parent
    esp_idf = request["esp_idf"] and Path(request["esp_idf"])
    own = list(map(Path, request["own"]))
    config = load(request["release"], request["target"], esp_idf, own, scratch)
    read = [Path(name).absolute() for name in config.kconfig_filenames]
    read += rename_files(esp_idf, request["target"]) if esp_idf else []
    files = [path for path in read if path.parent != scratch]
    inputs = {"files": list(map(str, files)), "digest": digest_files(Path("/"), files)}
    answer.write_text(json.dumps(apply(config, request["asked"])._asdict() | inputs))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
