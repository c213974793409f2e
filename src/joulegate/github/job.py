"""The job that we run in: what GitHub tells it, and how it answers."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from joulegate.errors import UsageError
from joulegate.files import MIB, read_json
from joulegate.text import without_controls

_EVENT_LIMIT_BYTES = 32 * MIB
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise UsageError(f"{name} is not set; `joulegate ci` runs in Joulegate's GitHub workflows")
    return value


@dataclass(frozen=True)
class Job:
    repository: str
    run_id: str
    commit: str
    branch: str
    event_name: str
    event: dict[str, Any]

    @classmethod
    def current(cls) -> "Job":
        names = ("REPOSITORY", "RUN_ID", "SHA", "REF_NAME", "EVENT_NAME", "EVENT_PATH")
        repository, run_id, commit, branch, event_name, path = (
            variable(f"GITHUB_{name}") for name in names
        )
        event = read_json(Path(path), _EVENT_LIMIT_BYTES)
        return cls(repository, run_id, commit, branch, event_name, event)

    @property
    def on_default_branch(self) -> bool:
        # A scheduled run is always on it, and its event may not say which that is.
        default = self.event.get("repository", {}).get("default_branch")
        return self.event_name == "schedule" or variable("GITHUB_REF") == f"refs/heads/{default}"

    @property
    def url(self) -> str:
        return f"{variable('GITHUB_SERVER_URL')}/{self.repository}/actions/runs/{self.run_id}"


class Annotation(NamedTuple):
    level: Literal["error", "warning", "notice"]
    title: str
    message: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        """The workflow command. It is one line whatever the text, so the text stays text."""
        given = {"title": self.title, "file": self.file, "line": self.line}
        properties = ",".join(
            f"{name}={without_controls(str(value)).translate(_PROPERTY_ESCAPES)}"
            for name, value in given.items()
            if value
        )
        message = without_controls(self.message).translate(_MESSAGE_ESCAPES)
        return f"::{self.level} {properties}::{message}"


def set_outputs(**outputs: object) -> None:
    """Each as one line of JSON, but for a plain word."""
    for name, value in outputs.items():
        plain = isinstance(value, str) and value.isprintable()
        _append("GITHUB_OUTPUT", f"{name}={value if plain else json.dumps(value)}\n")


def add_to_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _append(file_variable: str, text: str) -> None:
    with Path(variable(file_variable)).open("a", encoding="utf-8") as file:
        file.write(text)
