"""Stands in for `idf.py`: compiles nothing, and leaves a build folder of the real shape.

It resolves each option as asked, but for a few that behave as they do in ESP-IDF v5.5.4.
"""

import argparse
import hashlib
import json
import os
import random
import re
import struct
import sys
import time
from pathlib import Path

CODE_BYTES = 1234
_OF_OTHER_COMPONENTS = ("BT_", "EXAMPLE_", "MQTT_")
_UNMET = {"MBEDTLS_HARDWARE_ECC": "SOC_ECC_SUPPORTED"}


def install(folder, mbedtls, version="v5.5.4"):
    """Returns the variables that ESP-IDF's export script would set."""
    (folder / "tools").mkdir(parents=True)
    (folder / "tools" / "idf.py").symlink_to(__file__)
    (folder / "version.txt").write_text(version)
    (folder / "components" / "mbedtls").mkdir(parents=True)
    (folder / "components" / "mbedtls" / "mbedtls").symlink_to(mbedtls)
    return {"IDF_PATH": str(folder), "IDF_PYTHON_ENV_PATH": sys.prefix}


def make_elf(content):
    """One function under two names, a variable that flash does not hold, and the content."""
    symbols = b"".join(
        struct.pack("<4xII2xH", *symbol)
        for symbol in [
            (0x400D0020, CODE_BYTES, 0),
            (0x400D0020, CODE_BYTES, 0),
            (0x3FFB0000, 99, 1),
        ]
    )
    text, bss, table = (1, 6, 0, 0), (8, 3, 0, 0), (2, 0, 52 + 3 * 40, len(symbols))
    sections = b"".join(struct.pack("<4xII4xII16x", *each) for each in (text, bss, table))
    return struct.pack("<32sI12xH2x", b"\x7fELF\1\1", 52, 3) + sections + symbols + content


def resolve(defaults):
    config, menus = {"IDF_TARGET": os.environ["IDF_TARGET"]}, []
    for name, text in re.findall(r"CONFIG_(\w+)(?:=(.*)| is not set)", defaults):
        value = int(text) if text.isdecimal() else text == "y"
        if not name.startswith(_OF_OTHER_COMPONENTS):
            kind = "bool" if isinstance(value, bool) else "int"
            node = {"name": name, "title": name, "type": kind, "depends_on": _UNMET.get(name)}
            menus.append(node | {"children": []})
            config |= {} if name in _UNMET else {name: value}
    return config, menus


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("-B", type=Path)
    parser.add_argument("-D", action="append")
    given, _ = parser.parse_known_args()
    definitions = dict(text.split("=", 1) for text in given.D)
    root = Path(os.environ["IDF_PATH"])
    call = {**definitions, "environment": list(os.environ), "pid": os.getpid()}
    root.with_suffix(".json").write_text(json.dumps(call))

    sources = [
        Path(path).read_text() for path in definitions["JOULEGATE_WORKLOADS"].split(";") if path
    ]
    if "#error" in "".join(sources):
        sys.exit("workload.c:1:2: error: #error")
    time.sleep(60 * ("slow to compile" in "".join(sources)))
    defaults = Path(definitions["SDKCONFIG_DEFAULTS"]).read_text()
    config, menus = resolve(defaults)
    elf = make_elf("".join([defaults, *sources]).encode())
    version = (root / "version.txt").read_bytes()
    app = struct.pack("144x32s32s", version, hashlib.sha256(elf).digest())
    binaries = {"0x1000": "bootloader/bootloader.bin", "0x10000": "joulegate.bin"}
    settings = {"flash_mode": "dio", "flash_size": "2MB", "flash_freq": "40m"}
    flasher = {
        "write_flash_args": [word for name in settings for word in (f"--{name}", settings[name])],
        "flash_settings": settings,
        "flash_files": binaries,
        "extra_esptool_args": {
            "after": "hard_reset",
            "before": "default_reset",
            "stub": True,
            "chip": "esp32",
        },
    }
    for name, content in {
        "joulegate.elf": elf,
        "joulegate.bin": app + random.Random(0).randbytes(40_000),
        "bootloader/bootloader.bin": bytes(64),
        "flasher_args.json": json.dumps(flasher).encode(),
        "config/sdkconfig.json": json.dumps(config).encode(),
        "config/kconfig_menus.json": json.dumps(menus).encode(),
    }.items():
        (given.B / name).parent.mkdir(parents=True, exist_ok=True)
        (given.B / name).write_bytes(content)


if __name__ == "__main__":
    main()
