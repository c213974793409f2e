"""What stands in for the Kconfig of a bundled release, on a machine that has no ESP-IDF.

table.txt has the type, default and dependencies of each tracked option, and of all that those
depend on. A row is `releases|chips|fact`, where `*` is all of them, and the fact is in the syntax
of Kconfig or of sdkconfig.rename, with `; ` for a line break.
"""

from pathlib import Path

RELEASES = ("v5.3.5", "v5.4.4", "v5.5.4")
TABLE = Path(__file__).with_name("table.txt")


def of_same_line(release: str) -> str | None:
    """The bundled release of the same line: v5.5.4 for v5.5.2."""
    return next((each for each in RELEASES if each.split(".")[:2] == release.split(".")[:2]), None)


def facts(release: str, target: str) -> tuple[str, str]:
    """The text of a Kconfig file and of an sdkconfig.rename file."""
    rows = (row.split("|", 2) for row in TABLE.read_text("utf-8").splitlines() if row[0] != "#")
    ours = [
        fact.replace("; ", "\n") + "\n"
        for releases, chips, fact in rows
        if {"*", release} & {*releases.split()} and {"*", target} & {*chips.split()}
    ]
    entries = (fact for fact in ours if not fact.startswith("CONFIG_"))
    renames = (fact for fact in ours if fact.startswith("CONFIG_"))
    return 'mainmenu "Options"\n' + "".join(entries), "".join(renames)
