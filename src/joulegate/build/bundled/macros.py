"""The macros that configure mbedTLS and the bundled drivers as ESP-IDF does for the chip."""

from dataclasses import asdict
from pathlib import Path

from joulegate.build.bundled.psa import for_mbedtls_4
from joulegate.build.firmware import PACKAGED_FIRMWARE
from joulegate.chips.pipeline import ticks
from joulegate.options.sdkconfig import Sdkconfig
from joulegate.options.symbols import FOR_THE_DRIVERS, MODELLED, PREFIX

# Where ESP-IDF's fixed choices, or its defaults for options that are not modelled, differ from
# mbedTLS's own; and what only makes sense with an operating system or assembly.
_ON = "AES_ROM_TABLES DEPRECATED_REMOVED HAVE_INT32 PLATFORM_MEMORY"
_OFF = """
    AESCE_C AESNI_C DEBUG_C ECP_DP_CURVE448_ENABLED FS_IO HAVE_ASM HAVE_TIME_DATE NET_C PADLOCK_C
    PSA_CRYPTO_STORAGE_C PSA_ITS_FILE_C SSL_DTLS_ANTI_REPLAY SSL_DTLS_CLIENT_PORT_REUSE
    SSL_DTLS_CONNECTION_ID SSL_DTLS_CONNECTION_ID_COMPAT SSL_DTLS_HELLO_VERIFY SSL_PROTO_DTLS
    TIMING_C
"""
PORT_HOOKS = (
    "ENTROPY_HARDWARE_ALT",
    "NO_PLATFORM_ENTROPY",
    "PLATFORM_MS_TIME_ALT",
    "TEST_SW_INET_PTON",
)

HOOKS = PACKAGED_FIRMWARE / "virtual" / "drivers" / "hooks.h"
_REPLACED_WITH = {
    "bignum.c": "HARDWARE_MPI",
    **dict.fromkeys(("aes.c", "gcm.c"), "HARDWARE_AES"),
    **dict.fromkeys(("sha1.c", "sha256.c", "sha512.c"), "HARDWARE_SHA"),
    "ecp.c": "HARDWARE_ECC",
}


def driver_definitions(sdkconfig: Sdkconfig) -> list[str]:
    """They tell firmware/virtual what the chip can do, which of it to use, and the heap's cost."""
    chip = sdkconfig.chip
    numbers: dict[str, int] = {name: _is_on(sdkconfig, name) for name in FOR_THE_DRIVERS}
    numbers |= {name.upper(): value for name, value in asdict(chip.capabilities).items()}
    numbers["HEAP_CALL_TICKS"] = ticks(chip.drivers.heap_call)
    numbers["IS_XTENSA"] = chip.instruction_set == "Xtensa"
    return [f"-DJG_{name}={number:d}" for name, number in numbers.items()]


def hook_flags(sdkconfig: Sdkconfig, source: Path) -> list[str]:
    """They let a driver replace functions of one of mbedTLS's sources. Most need none."""
    option = _REPLACED_WITH.get(source.name)
    if option and _is_on(sdkconfig, option):
        return [f"-include{HOOKS}", f"-DJG_SOURCE_{source.stem.upper()}"]
    return []


def _is_on(sdkconfig: Sdkconfig, name: str) -> bool:
    return sdkconfig.modelled[PREFIX + name] == "y"


def config_flags(header: Path) -> list[str]:
    """They have mbedTLS read it after its own defaults, of which version 4 has two sets."""
    names = ("MBEDTLS", "TF_PSA_CRYPTO")
    return [f"-I{header.parent}", *(f"-D{name}_USER_CONFIG_FILE=<{header.name}>" for name in names)]


def config_header(sdkconfig: Sdkconfig, major: int, hooks: tuple[str, ...] = PORT_HOOKS) -> str:
    macros: dict[str, str | None] = dict.fromkeys(_OFF.split())
    macros |= dict.fromkeys([*_ON.split(), *hooks], "")
    for name, symbol in MODELLED.items():
        value = sdkconfig.modelled[PREFIX + name]
        for macro in (name,) if symbol.macros is None else symbol.macros:
            macros[macro] = {"y": "", "n": None}.get(value, value)
    # This one is on unless it is defined as 0.
    macros["ECP_FIXED_POINT_OPTIM"] = "0" if macros["ECP_FIXED_POINT_OPTIM"] is None else "1"
    named = {f"MBEDTLS_{name}": text for name, text in macros.items()}
    named = for_mbedtls_4(named) if major == 4 else named
    lines = [f"#undef {name}\n" for name in named]
    lines += [f"#define {name} {text}\n" for name, text in named.items() if text is not None]
    return "".join(lines)
