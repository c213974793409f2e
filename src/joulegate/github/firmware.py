"""The job that builds, in ESP-IDF's container, the images that the rigs' jobs run."""

import shutil
from pathlib import Path

from joulegate.build.esp_idf.build import build
from joulegate.build.esp_idf.recipe import recipe_of
from joulegate.config.project import Project
from joulegate.files import write_atomically


def build_for(project: Project, rigs: list[str], out: Path) -> None:
    """Into a folder for each rig that runs such an image. Rigs of one chip get the same one."""
    # With no such rig there must still be an artifact for the rigs' jobs to download.
    write_atomically(out / "rigs.txt", "\n".join(rigs))
    built: dict[str, Path] = {}
    for each in map(project.on_rig, rigs):
        if each.rig.runs_esp_idf_image and not each.lacks_options:
            folder, recipe = out / each.rig_name, recipe_of(each).digest
            if recipe in built:
                shutil.copytree(built[recipe], folder, dirs_exist_ok=True)
            else:
                built[recipe] = build(each, folder).folder
