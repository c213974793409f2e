"""The files that make a folder a Joulegate project."""

import json
from dataclasses import dataclass
from pathlib import Path
from string import Template

from joulegate.config.firmware import Firmware
from joulegate.config.root import OWN_PYTEST_FILE, SETTINGS_FILE
from joulegate.errors import UsageError
from joulegate.files import MIB, read_bytes, write_atomically
from joulegate.paths import ASSETS
from joulegate.scaffold import survey
from joulegate.scaffold.bundle import files_under
from joulegate.scaffold.origin import Origin

REQUIREMENTS_FILE = "joulegate-requirements.txt"
WRAPPER = "with-joulegate"

_TEMPLATES = Path(__file__).with_name("templates")
_GITHUB = ("actions/joulegate/*", "workflows/joulegate*.yml", "dependabot.yml")
_ANSIBLE = ("site.yml", "inventory.example.yml", "roles/**/*.*")
_WHEEL_LIMIT_BYTES = 64 * MIB


@dataclass(frozen=True)
class Layout:
    files: dict[Path, bytes]
    """By path in the project."""
    apart: bool
    """The project has a pytest of its own, and the suite keeps out of its way."""


def lay_out(root: Path, origin: Origin) -> Layout:
    apart, sdkconfig = survey.has_its_own_pytest(root), survey.esp_idf_sdkconfig(root)
    files = {
        Path(REQUIREMENTS_FILE): _filled(REQUIREMENTS_FILE, requirement=origin.requirement),
        Path(WRAPPER): (_TEMPLATES / WRAPPER).read_bytes(),
        Path(".gitignore"): b"/results/\n__pycache__/\n",
    }
    if origin.wheel and origin.copy:
        files[origin.copy] = read_bytes(origin.wheel, _WHEEL_LIMIT_BYTES)

    if sdkconfig is None:
        sdkconfig = ["firmware/sdkconfig.defaults"]
        files[Path(sdkconfig[0])] = (ASSETS / sdkconfig[0]).read_bytes()
    elif not sdkconfig:  # it builds with ESP-IDF's defaults, and must go on doing so
        sdkconfig = ["sdkconfig.defaults"]
        files[Path(sdkconfig[0])] = b"# Options set here reach both ESP-IDF and Joulegate.\n"
    settings = {
        "esp_idf": Firmware.model_fields["esp_idf"].default,
        "sdkconfig": json.dumps(sdkconfig),
    }
    files[Path(SETTINGS_FILE)] = _filled(SETTINGS_FILE, **settings)

    pytest_file = OWN_PYTEST_FILE if apart else "pytest.ini"
    files[Path(pytest_file)] = _filled(pytest_file, mark=survey.PYTEST_MARK)
    suite = ASSETS / "tests" / "regression"
    for name in files_under(suite):
        # By these names, the project's own pytest does not take them for its tests.
        renamed = Path("joulegate-tests", name.with_name(name.name.replace("test_", "gate_")))
        files[renamed if apart else "tests/regression" / name] = (suite / name).read_bytes()
    if not apart:
        files |= _copied("tests/gateway", ("*.py",), "tests/gateway")

    playbook = "joulegate-ansible" if survey.has_its_own_ansible(root) else "ansible"
    files |= _copied(".github", _GITHUB, ".github") | _copied("ansible", _ANSIBLE, playbook)
    return Layout(files, apart)


def write(root: Path, layout: Layout) -> list[Path]:
    """Write the files that are not there, and return those that are there and differ."""
    kept = []
    for name, data in layout.files.items():
        path = root / name
        try:
            if not (path.exists() or path.is_symlink()):
                write_atomically(path, data)
                if data.startswith(b"#!"):
                    path.chmod(0o755)
            elif not path.is_file() or path.read_bytes().splitlines() != data.splitlines():
                kept.append(name)
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from error
    return kept


def _filled(name: str, **values: str) -> bytes:
    return Template((_TEMPLATES / f"{name}.in").read_text("utf-8")).substitute(values).encode()


def _copied(asset: str, patterns: tuple[str, ...], into: str) -> dict[Path, bytes]:
    folder = ASSETS / asset
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return {
        into / path.relative_to(folder): path.read_bytes()
        for path in found
        if path.suffix != ".pyc"
    }
