"""Any study's findings and evidence: as a page, as Markdown, and in the terminal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from joulegate.files import write_atomically
from joulegate.records.setup import Setup
from joulegate.report import markdown, words
from joulegate.report.page import Block, Bullets, Entry, Grid, Page, Section, Table
from joulegate.report.provenance import MODELLED_NOTE, describe_rig
from joulegate.text import printable
from joulegate.verdict import Verdict

_OUTCOMES = {
    True: Entry("✓ holds", Verdict.PASS),
    False: Entry("✗ does not hold", Verdict.REGRESSION),
    None: Entry("? cannot tell", Verdict.INCONCLUSIVE),
}


@dataclass(frozen=True)
class Finding:
    claim: str
    """What the paper found."""
    holds: bool | None
    """None if this rig cannot tell."""
    evidence: str
    """Our figures, in a sentence."""


@dataclass(frozen=True)
class Study:
    name: str
    """That of its command and its files."""
    title: str
    citation: str
    setups: Mapping[str, Setup]
    """By a description of each firmware image that was used."""
    findings: Sequence[Finding]
    sections: Sequence[Section]
    method: Sequence[str]
    """How it was run, and where that departs from the paper."""

    @property
    def modelled(self) -> bool:
        return any(setup.modelled for setup in self.setups.values())

    @property
    def outcome(self) -> str:
        rigs = ", ".join(dict.fromkeys(setup.rig for setup in self.setups.values()))
        held = sum(finding.holds is True for finding in self.findings)
        note = " (modelled)" if self.modelled else ""
        return f"{held} of {words.count(len(self.findings), 'finding')} held on {rigs}{note}"


def study_page(study: Study) -> Page:
    rows = [
        (Entry(each.claim, note=each.evidence), _OUTCOMES[each.holds]) for each in study.findings
    ]
    findings = Table(study.outcome, ("The paper found", "Here"), rows)
    rigs = [describe_rig(setup, title) for title, setup in study.setups.items()]
    return Page(
        title=study.title,
        subtitle=f"study {study.name}",
        lead=[study.citation, findings, *([MODELLED_NOTE] if study.modelled else [])],
        sections=[*study.sections, Section("Method", [Bullets(_method(study)), *rigs])],
    )


def study_markdown(study: Study) -> str:
    """The findings and the tables."""
    escape = markdown.escape
    rows = [
        [escape(each.claim), _OUTCOMES[each.holds].text, escape(each.evidence)]
        for each in study.findings
    ]
    blocks = [
        f"# {escape(study.title)}",
        escape(study.citation),
        f"{escape(study.outcome)}.",
        markdown.table(("The paper found", "Here", "Evidence"), rows, text_columns=3),
    ]
    for table in _tables(block for section in study.sections for block in section.blocks):
        rows = [[escape(_text(entry)) for entry in row] for row in table.rows]
        blocks += [
            f"## {escape(table.title)}{' (modelled)' if table.modelled else ''}",
            markdown.table(list(map(escape, table.header)), rows, table.text_columns),
            escape(table.note),
        ]
    blocks += ["## Method", "\n".join(f"- {escape(line)}" for line in _method(study))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def publish(study: Study, folder: Path, console: Console) -> None:
    """Write study-NAME.html and study-NAME.md, and print the findings."""
    page = folder / f"study-{study.name}.html"
    write_atomically(page, study_page(study).html())
    write_atomically(page.with_suffix(".md"), study_markdown(study))
    lines = [
        f"{_OUTCOMES[each.holds].text}: {each.claim}\n  {each.evidence}" for each in study.findings
    ]
    for line in [*lines, f"\n{study.outcome}: {page}"]:
        console.out(printable(line), highlight=False)


def _method(study: Study) -> list[str]:
    setups = (setup for setup in study.setups.values() if setup.modelled)
    unseen = sorted({option for setup in setups for option in setup.unmodelled})
    return [*study.method, *([f"The model does not see {', '.join(unseen)}."] if unseen else [])]


def _tables(blocks: Iterable[Block]) -> Iterator[Table]:
    for block in blocks:
        if isinstance(block, Table):
            yield block
        elif isinstance(block, Grid):
            yield from _tables(block.blocks)


def _text(entry: str | Entry) -> str:
    if isinstance(entry, str):
        return entry
    return f"{entry.text} ({entry.note})" if entry.note else entry.text
