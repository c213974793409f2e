"""Text from a device or a user, made safe to print."""

import io
import re
import sys

_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WORKFLOW_COMMAND = re.compile(r"(?<!\S):(?=:)|##(?=\[)")


def without_controls(text: str) -> str:
    """A device's log holds colour codes, and at a wrong baud rate anything."""
    return _CONTROLS.sub("", text)


def printable(text: str) -> str:
    """Text that neither a terminal nor GitHub's runner, reading a job's log, would obey."""
    return _WORKFLOW_COMMAND.sub(r"\g<0> ", without_controls(text))


def as_unicode(text: str) -> str:
    """In an ASCII locale, Python keeps the other bytes of an argument or a path as surrogates."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def escape_unencodable_output() -> None:
    """Have stdout do as stderr does with a character that its encoding lacks, and not raise."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
