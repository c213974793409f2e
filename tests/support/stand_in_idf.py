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
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CODE_BYTES, RAM_BYTES = 1239, 120
# One function under two names, then constants and variables with and without a name.
_IMAGE = """
.section .flash.text, "ax"
handshake: alias: .space 1200
.size handshake, 1200; .size alias, 1200
.section .flash.rodata, "aw"
table: .space 30; .size table, 30
.asciz "hello"
.balign 4096
.section .dram0.data, "aw"
counter: .space 4; .size counter, 4
.space 16
.section .dram0.bss, "aw", %nobits
buffer: .space 100; .size buffer, 100
.ident "GCC: (stand-in) 14.2.0"
.ident "GCC: (of a prebuilt library) 5.2.0"
"""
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
    """A real assembler's output, and then the content."""
    assembler = [
        sys.executable,
        "-m",
        "ziglang",
        "clang",
        "--target=riscv32",
        "-c",
        "-xassembler",
        "-",
        "-o",
    ]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*assembler, f"{folder}/elf"], input=_IMAGE, text=True, check=True)
        return Path(folder, "elf").read_bytes() + content


def partition_table():
    """That of partitions_singleapp_large.csv. Its MD5 is the one that v5.5.4 gives it."""
    rows = [(1, 2, 0x9000, 0x6000, b"nvs"), (1, 1, 0xF000, 0x1000, b"phy_init")]
    rows.append((0, 0, 0x10000, 1500 * 1024, b"factory"))
    table = b"".join(b"\xaa\x50" + struct.pack("<BBII20s", *row) for row in rows)
    md5 = bytes.fromhex("0423598fe5287e6762f955efc9f5f382")
    return (table + b"\xeb\xeb" + b"\xff" * 14 + md5).ljust(0xC00, b"\xff")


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
    given, rest = parser.parse_known_args()
    definitions = dict(text.split("=", 1) for text in given.D)
    root = Path(os.environ["IDF_PATH"])
    call = {**definitions, "environment": list(os.environ), "pid": os.getpid()}
    root.with_suffix(".json").write_text(json.dumps(call))
    with root.with_suffix(".log").open("a") as log:
        print(rest[-1], file=log)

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
    binaries["0x8000"] = "partition_table/partition-table.bin"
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
        "partition_table/partition-table.bin": partition_table(),
        "flasher_args.json": json.dumps(flasher).encode(),
        "config/sdkconfig.json": json.dumps(config).encode(),
        "config/kconfig_menus.json": json.dumps(menus).encode(),
    }.items():
        (given.B / name).parent.mkdir(parents=True, exist_ok=True)
        (given.B / name).write_bytes(content)


if __name__ == "__main__":
    main()
