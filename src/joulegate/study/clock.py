"""Runs the experiment of Suárez-Albela et al. (2019): seven keys at three clocks."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from joulegate.config.project import Project
from joulegate.config.settings import TEST_KEYS
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.options.symbols import PREFIX
from joulegate.report.study import Study
from joulegate.study import Recorder, require
from joulegate.study.clock_analysis import CLOCKS_MHZ, RIVAL_CURVES, Place, analyse
from joulegate.suite.bench import Bench

_PAPERS_OPTIONS = dict.fromkeys(
    ("HARDWARE_AES", "HARDWARE_SHA", "HARDWARE_MPI", "ECP_NIST_OPTIM"), "y"
)


class _Image(NamedTuple):
    changes: Mapping[str, str]
    places: Sequence[Place]

    @property
    def options(self) -> dict[str, str]:
        return {PREFIX + name: value for name, value in {**_PAPERS_OPTIONS, **self.changes}.items()}


_IMAGES = {
    "main": _Image({}, [each for each in product(TEST_KEYS, CLOCKS_MHZ) if each[0] != "rsa3072"]),
    # The paper's board rebooted when it used the accelerator with this key.
    "mpi-off": _Image({"HARDWARE_MPI": "n"}, [("rsa3072", mhz) for mhz in CLOCKS_MHZ]),
    "nist-off": _Image({"ECP_NIST_OPTIM": "n"}, [(key, 240) for key in RIVAL_CURVES]),
}


def run_study(project: Project, recorder: Recorder) -> Study:
    require(project, ["https"], CLOCKS_MHZ)
    projects = {name: _project_for(name, project) for name in _IMAGES}
    setups, samples = {}, {}
    for name, image in _IMAGES.items():
        cells = {
            (key, mhz): partial(Bench.https_request, key=key, mhz=mhz) for key, mhz in image.places
        }
        setup, results = recorder.record(name, projects[name], cells)
        samples[name] = {place: result.samples for place, result in results.items()}
        setups[f"Image {name}"] = setup
    matrix = samples["main"] | samples["mpi-off"]
    return analyse(matrix, samples["nist-off"], setups, recorder.requests)


def _project_for(name: str, project: Project) -> Project:
    """With the image's options and the paper's payload, whatever the project's own are."""
    options, current = project.options, load_sdkconfig(project)
    # Only what differs is set, since a ready build must have been asked for just the same.
    changes = []
    for option, value in _IMAGES[name].options.items():
        if current.recorded.get(option, "y") != value:  # ESP-IDF has all four on by default
            if option in current.asked and current.asked[option].path is None:
                raise UsageError(
                    f"--sdkconfig-set: the study's image {name} needs {option}={value}"
                )
            changes.append(f"{option}={value}")
    project = project.with_options(sdkconfig_set=[*options.sdkconfig_set, *changes])
    if options.firmware:
        if not (options.firmware / name).is_dir():
            raise UsageError(
                f"{options.firmware} has no build called {name}: this study takes a folder that "
                f"holds one for each of {', '.join(_IMAGES)}"
            )
        project = project.with_options(firmware=options.firmware / name)
    matrix = project.settings.matrix.model_copy(update={"payload": None})
    return project.with_settings(matrix=matrix)
