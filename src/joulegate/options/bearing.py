"""Which options bear on speed, energy or memory, and on which cells."""

import re
from collections.abc import Mapping
from enum import Flag, auto
from functools import cache

from joulegate.records.cell import Cell


class Work(Flag):
    """What a cell has the device do."""

    TLS = auto()
    PLAIN_HTTP = auto()
    AES = auto()
    SHA = auto()
    PUBLIC_KEY = auto()
    OWN_FUNCTION = auto()
    IDLE = auto()
    SIZE = auto()


_NOTHING = Work(0)
_NETWORK = Work.TLS | Work.PLAIN_HTTP
_PROTOCOL = Work.TLS | Work.OWN_FUNCTION | Work.SIZE
_BIG_NUMBERS = _PROTOCOL | Work.PUBLIC_KEY
_CRYPTO = _BIG_NUMBERS | Work.AES | Work.SHA
_RUNNING = ~(Work.IDLE | Work.SIZE)

# By how a name goes on after `CONFIG_`. The first match counts.
_RULES = (
    # Public-key operations hash, and draw random numbers through AES.
    (r"MBEDTLS_(HARDWARE_)?(AES|GCM)", _CRYPTO & ~Work.SHA),
    (r"MBEDTLS_(HARDWARE_)?SHA", _CRYPTO & ~Work.AES),
    (r"MBEDTLS_(HARDWARE_)?(MPI|EC|RSA|LARGE_KEY|ATCA)", _BIG_NUMBERS),
    (r"MBEDTLS_(SSL|TLS|KEY_EXCHANGE|X509|DYNAMIC|HAVE_TIME|(CUSTOM_)?CERTIFICATE)", _PROTOCOL),
    (r"MBEDTLS_", _CRYPTO),
    (r"COMPILER_(DISABLE_|WARN_|DUMP_|ORPHAN_|STATIC_ANALYZER|HIDE_PATHS)", _NOTHING),
    (r"COMPILER_", ~Work.IDLE),
    (r"LWIP_", _NETWORK),
    (r"ESP_WIFI_|ESP_PHY_|ESP_COEX_", _NETWORK | Work.IDLE),
    (r"FREERTOS_(MAX_TASK_NAME|ENABLE_BACKWARD|QUEUE_REGISTRY|TIMER_|TASK_FUNCTION)", _NOTHING),
    (r"FREERTOS_|PM_|SPIRAM", ~Work.SIZE),
    (r"HEAP_|ESP32S3_(INSTRUCTION|DATA)_CACHE", _RUNNING),
    (r"ESPTOOLPY_(FLASHMODE_|FLASHFREQ_|OCT_FLASH|FLASH_SAMPLE)|SPI_FLASH_HPM", _RUNNING),
    # Each cell sets its own clock, and flash is as fast at any size.
    (r"ESP_DEFAULT_CPU_FREQ|ESPTOOLPY_", _NOTHING),
)
_FAMILIES = re.compile(f"CONFIG_({'|'.join(pattern for pattern, _ in _RULES)})")


def is_tracked(option: str) -> bool:
    """Whether Joulegate knows every option of its family, and so can tell a stale one."""
    return bool(_FAMILIES.match(option))


@cache
def reach(option: str) -> Work:
    """The work that an option bears on."""
    rest = option.removeprefix("CONFIG_")
    return next((work for pattern, work in _RULES if re.match(pattern, rest)), _NOTHING)


def bearing_on(cell: Cell, options: Mapping[str, str], *, networked: bool) -> dict[str, str]:
    """Those of the options that bear on a cell. One that is off is as good as absent."""
    work = _work_of(cell, networked)
    return {name: value for name, value in options.items() if value != "n" and reach(name) & work}


def _work_of(cell: Cell, networked: bool) -> Work:
    operation = str(cell.params.get("operation"))
    if cell.workload == "primitive":
        return {"aes": Work.AES, "sha": Work.SHA}.get(operation[:3], Work.PUBLIC_KEY)
    if cell.params.get("mode") == "plain":
        return Work.PLAIN_HTTP
    if networked or cell.workload in ("https_request", "protocol", "memory", "client"):
        return Work.TLS
    return {"idle": Work.IDLE, "code_size": Work.SIZE}.get(cell.workload, Work.OWN_FUNCTION)
