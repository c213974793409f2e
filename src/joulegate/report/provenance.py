"""Where a page's figures came from."""

from collections.abc import Sequence
from datetime import UTC, datetime

from joulegate.records.run import Run
from joulegate.records.setup import Setup, Source
from joulegate.report import words
from joulegate.report.page import Block, Facts, Fold, Section

MODELLED_NOTE = (
    "Figures marked modelled were not measured on hardware: they are worked out from the "
    "operations that the firmware executed."
)


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def short_commit(source: Source) -> str:
    return f"{source.commit[:7]}{'+' if source.dirty else ''}"


def source_line(source: Source, rigs: Sequence[str]) -> str:
    commit = f"{short_commit(source)} {source.subject}".strip()
    return " · ".join(filter(None, [", ".join(rigs), source.branch, commit]))


def provenance(run: Run) -> Section:
    source = run.source
    edits = ", with uncommitted changes" if source.dirty else ""
    facts = [
        ("Commit", f"{source.commit}{edits}" if source.commit else "none"),
        ("Subject", source.subject),
        ("Branch", source.branch),
        ("Started", moment(run.started)),
        ("Took", f"{run.elapsed_s:,.1f} s"),
    ]
    facts += [
        (f"Baseline of {rig}", f"{stamp.reason} ({stamp.commit[:7]}, {moment(stamp.updated)})")
        for rig, stamp in run.baselines.items()
    ]
    rigs = [
        describe_rig(run.setups[rig]) if rig in run.setups else f"The rig {rig} did not come up."
        for rig in words.rigs(run)
    ]
    return Section("Provenance", [Facts([fact for fact in facts if fact[1]]), *rigs])


def describe_rig(setup: Setup, title: str = "") -> Fold:
    facts = {"kind": setup.kind, setup.image_title: setup.image or "none"}
    facts |= {f"application {folder}": image for folder, image in setup.applications.items()}
    facts |= setup.identity | setup.versions | setup.conditions
    blocks: list[Block] = [Facts(list(facts.items()))]
    for name, options in (
        ("Options in force", setup.options),
        ("Options that this rig cannot see", setup.unmodelled),
    ):
        if options:
            blocks.append(Fold(name, [Facts(sorted(options.items()))]))
    return Fold(title or f"Rig {setup.rig}", blocks, open=not title)
