"""The core built for this machine with its own `cc`, and a link to the program."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from joulegate.build.bundled.macros import config_flags, config_header
from joulegate.build.firmware import core_dir
from joulegate.build.mbedtls import project_tree
from joulegate.cache import cached, digest
from joulegate.clock import RealClock
from joulegate.config.options import Options
from joulegate.config.project import load_project
from joulegate.device.device import Device
from joulegate.device.link import Link
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.rigs.virtual.terminal import Terminal
from tests.support.system import CACHE

PROJECT = load_project(Options("virtual", ["CONFIG_MBEDTLS_HARDWARE_MPI=n"]), Path(__file__).parent)


def mbedtls_3(flags):
    """The bundled source, compiled. Returns the arguments of `cc` that build with it."""
    tree = project_tree(PROJECT)
    header = config_header(load_sdkconfig(PROJECT), tree.major, hooks=())

    def headers(folder):
        return [*config_flags(folder / "config.h"), f"-isystem{tree.root / 'include'}"]

    def make(folder):
        def compile_one(source):
            subprocess.run(["cc", "-c", *flags, *headers(folder), source], cwd=folder, check=True)

        folder.mkdir()
        (folder / "config.h").write_text(header)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(compile_one, tree.sources))

    library = cached("host-libraries", digest(tree.digest, header, *flags), make)
    return [*headers(library), *library.glob("*.o")]


def mbedtls_4():
    """The same for conda-forge's build, which has upstream's default configuration."""
    include, lib = CACHE / "tools" / "include", CACHE / "tools" / "lib"
    # Not its archives: linked by Debian 12's ld, they crash in ECDSA.
    shared = (lib / f"lib{name}.so" for name in ("mbedtls", "mbedx509", "tfpsacrypto"))
    return [f"-isystem{include}", *shared, f"-Wl,-rpath,{lib}"]


def build(program, flags, mbedtls):
    core = core_dir(PROJECT)
    sources = [*core.glob("src/*.c"), Path(__file__).with_name("native_port.c")]
    command = ["cc", *flags, f"-I{core / 'include'}", *sources, *mbedtls, "-o", program]
    subprocess.run(command, check=True)
    return program


@contextmanager
def running(*command):
    """The program as a device. It must exit cleanly at the end of its input."""
    with Terminal(RealClock()) as terminal, tempfile.TemporaryDirectory() as folder:
        ends = {"stdin": terminal.device_fd, "stdout": terminal.device_fd}
        process = subprocess.Popen(command, cwd=folder, **ends)
        try:
            link = Link(terminal.serial, deadline_s=60, simulated=True)
            yield Device(link, link.await_boot(60), 240)
            terminal.close()
            assert process.wait(60) == 0
        finally:
            process.kill()
            process.wait()
