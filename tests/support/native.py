"""The core and mbedTLS built for this machine with its own `cc`, and a link to the program."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from joulegate.build.bundled.macros import config_header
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

PROJECT = load_project(Options("virtual", ["CONFIG_MBEDTLS_HARDWARE_MPI=n"]), Path(__file__).parent)


def build(program, flags, library_flags):
    tree, core = project_tree(PROJECT), core_dir(PROJECT)
    header = config_header(load_sdkconfig(PROJECT), hooks=())

    def cc(folder, *arguments):
        config = f'-DMBEDTLS_USER_CONFIG_FILE="{folder / "config.h"}"'
        command = ["cc", config, f"-isystem{tree.root / 'include'}", *arguments]
        subprocess.run(command, cwd=folder, check=True)

    def make_library(folder):
        folder.mkdir()
        (folder / "config.h").write_text(header)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda source: cc(folder, "-c", *library_flags, source), tree.sources))

    library = cached("host-libraries", digest(tree.digest, header, *library_flags), make_library)
    sources = [*core.glob("src/*.c"), Path(__file__).with_name("native_port.c")]
    cc(library, *flags, f"-I{core / 'include'}", *sources, *library.glob("*.o"), "-o", program)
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
