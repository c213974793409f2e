"""The sdkconfig options that a board's image is built with, and whether a build has them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from joulegate.build.esp_idf.efuses import refuse_burning
from joulegate.build.firmware import firmware_dir
from joulegate.config.project import Project
from joulegate.errors import UsageError, suggestion
from joulegate.files import MIB, read_json
from joulegate.options.sdkconfig import BUILT_CONFIG, Sdkconfig, load_sdkconfig
from joulegate.options.sources import BOARD, board_files
from joulegate.options.symbols import BUILT_WITH
from joulegate.options.syntax import Assignment, last_words, read_options

_OURS = "CONFIG_JOULEGATE_"
CONFIG_FILES = (BUILT_CONFIG, "config/kconfig_menus.json")

# A product's sdkconfig describes its own board too. On the rig's, these would burn eFuses, silence
# the serial link, print the network's keys, need a second radio or the date, take the watchdog away
# or keep the image from booting.
_OF_ANOTHER_BOARD = tuple(
    f"CONFIG_{name}"
    for name in """
    APP_ BOOTLOADER_ CONSOLE_ EFUSE_ ESP32_REV_ ESP32_XTAL_ ESP_COEX_ ESP_CONSOLE_ ESP_PHY_
    ESP_TASK_WDT ESP_WIFI_DEBUG_ ESPTOOLPY_AFTER ESPTOOLPY_BEFORE ESPTOOLPY_FLASHSIZE
    FLASH_ENCRYPTION_ FREERTOS_IDLE_TIME_ FREERTOS_USE_TICKLESS_ IDF_ LOG_ MBEDTLS_HAVE_TIME_DATE
    NVS_ PARTITION_TABLE_ PM_ SECURE_ SOC_ TASK_WDT VFS_ WPA_DEBUG_ XTAL_
    """.split()  # noqa: SIM905
)
# But for these, which decide whether a call of ESP_LOGI costs anything. Whatever they are,
# firmware/main/chip/wifi.c silences the Wi-Fi driver.
_LOG_LEVELS = ("CONFIG_LOG_DEFAULT_LEVEL", "CONFIG_LOG_MAXIMUM_")


def requested(project: Project) -> dict[str, Assignment]:
    """The project's files, then the board's own, then the command line; the last word wins."""
    sdkconfig = load_sdkconfig(project)
    asked = sdkconfig.asked.values()
    from_files = [each for each in asked if each.path and _carries_over(each)]
    folders = dict.fromkeys([firmware_dir(project), project.settings.firmware.directory])
    board = [
        each
        for folder in folders
        for path in board_files(folder, sdkconfig.chip.target)
        for each in read_options(path).assignments
    ]
    return last_words([*from_files, *board, *(each for each in asked if not each.path)])


def _carries_over(option: Assignment) -> bool:
    if option.is_string:  # projects keep passwords in them
        return False
    return option.name.startswith(_LOG_LEVELS) or not option.name.startswith(_OF_ANOTHER_BOARD)


def check_options(project: Project, folder: Path) -> None:
    """That a configured build is safe to flash, and has what was asked for."""
    sdkconfig = load_sdkconfig(project)
    try:
        resolved, menus = (read_json(folder / name, 16 * MIB) for name in CONFIG_FILES)
        if (target := resolved["IDF_TARGET"]) != sdkconfig.chip.target:
            raise UsageError(f"{folder} is built for {target}, not {sdkconfig.chip.target}")
        refuse_burning(resolved)
        options = requested(project).items()
        binding = {name: each for name, each in options if _is_binding(each, sdkconfig)}
        check_resolved(binding, resolved, menus)
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{folder / 'config'} is damaged ({error}); build it again") from error


def _is_binding(option: Assignment, sdkconfig: Sdkconfig) -> bool:
    """Whether a build without it is the wrong build.

    Not so for most of a product's options, which may depend on what the board's image lacks, such
    as a single core. A run records those as options that the rig cannot see.
    """
    if not option.path or option.path.name.startswith(BOARD) or option.name.startswith(_OURS):
        return True
    takes_effect = (sdkconfig.resolved or {}).get(option.name) == option.value
    return option.name in BUILT_WITH and takes_effect


def check_resolved(
    options: Mapping[str, Assignment], resolved: Mapping[str, Any], menus: list[dict[str, Any]]
) -> None:
    """Kconfig drops an option without a word. Takes a build's sdkconfig.json and its menus."""
    symbols = {f"CONFIG_{node['name']}": (node, choice) for node, choice in _settable(menus)}
    chosen = {
        symbols[name][1]: name
        for name, each in options.items()
        if name in symbols and each.value == "y"
    }
    for name, each in options.items():
        if name not in symbols:
            # A file may serve a product as well, whose other components this image lacks.
            if each.path and not name.startswith(_OURS):
                continue
            hint = suggestion(name, symbols)
            raise UsageError(f"{each.origin}: the board's image has no option {name}{hint}")
        node, choice = symbols[name]
        if choice and chosen.get(choice, name) != name:
            continue
        built = _as_text(resolved.get(node["name"], False), node["type"])
        if _as_text(each.value, node["type"]) != built:
            needs = f" (it depends on {node['depends_on']})" if node["depends_on"] else ""
            asked = f"{each.origin}: {name}={each.value} was asked for"
            raise UsageError(f"{asked}, but the build has {built}{needs}")


def _settable(nodes: list[dict[str, Any]], choice: str = "") -> Iterator[tuple[Any, str]]:
    """Each symbol that has a prompt, with the choice that it is a member of."""
    for node in nodes:
        # A `menuconfig` symbol has the type of a menu.
        is_symbol = node["type"] in ("bool", "int", "hex", "string") or node.get("is_menuconfig")
        if is_symbol and node["title"]:
            yield node, choice
        yield from _settable(node["children"], node["id"] if node["type"] == "choice" else "")


def _as_text(value: bool | int | str, kind: str) -> str:
    """A value from an sdkconfig file or from sdkconfig.json, in one form."""
    if isinstance(value, bool):
        return "y" if value else "n"
    if kind == "hex" and value != "n":
        digits = value.lower().removeprefix("0x") if isinstance(value, str) else f"{value:x}"
        return f"0x{digits.lstrip('0') or 0}"
    return str(value).strip('"')
