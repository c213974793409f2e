"""Brings a hosted runner the parts of the project's ESP-IDF that the virtual rig reads."""

import os
from pathlib import Path

from joulegate.config.project import Project
from joulegate.github.job import variable
from joulegate.options import table
from joulegate.options.release import find_release
from joulegate.programs import output_of

REPOSITORY = "https://github.com/espressif/esp-idf.git"
_DEADLINE_S = 900


def provide_esp_idf(project: Project) -> None:
    """Its Kconfig files and its Mbed TLS, unless they are here or bundled. It sets IDF_PATH."""
    release = project.settings.firmware.esp_idf
    if release in table.RELEASES or find_release(project):
        return
    folder = Path(variable("RUNNER_TEMP"), f"esp-idf-{release}")
    if not folder.exists():
        clone = ["git", "clone", "--quiet", "--depth=1", f"--branch={release}", REPOSITORY]
        output_of([*clone, folder], folder.parent, _DEADLINE_S)
    update = ["git", "submodule", "update", "--quiet", "--init", "--recursive", "--depth=1"]
    output_of([*update, "components/mbedtls/mbedtls"], folder, _DEADLINE_S)
    os.environ["IDF_PATH"] = str(folder)
