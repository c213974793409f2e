"""Provenance: which commit, on which rig, with which firmware."""

from joulegate.records.base import Record

RELEASE = "Joulegate's"
"""Begins the name of each part of a rig's identity that comes with a release of Joulegate."""


class Source(Record):
    """The checkout that was measured. Empty outside git."""

    commit: str = ""
    branch: str = ""
    subject: str = ""
    dirty: bool = False


class Setup(Record):
    """A rig and the firmware on it."""

    rig: str
    kind: str
    modelled: bool
    """Its figures come from a model, and every report says so."""
    identity: dict[str, str]
    """What must be equal for two results to compare: board, meter, model, compiler, release."""
    image: str
    """A hash of the firmware. Empty if the rig has run nothing but `applications`."""
    image_title: str = "firmware image"
    """What to call that."""
    recipe: str = ""
    """A hash of what it was built from, on a rig that may lack the compiler to build it again."""
    versions: dict[str, str] = {}
    """ESP-IDF, mbedTLS, compiler, client. They may differ from a baseline's: that is the point."""
    options: dict[str, str] = {}
    """The sdkconfig options in force, by `CONFIG_` name."""
    unmodelled: dict[str, str] = {}
    """Options that bear on speed but that this rig cannot see. A change is `inconclusive`."""
    conditions: dict[str, str] = {}
    """For the reader only, such as RSSI. Never compared."""
    applications: dict[str, str] = {}
    """A hash of each build of the user's own that a run flashed, by its folder in the project."""
