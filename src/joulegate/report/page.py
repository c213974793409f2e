"""A page as data, and as one HTML file that needs no script and no network.

Runs, history and studies are all made of these blocks. Text in a block is always plain text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from joulegate.text import without_controls


@dataclass(frozen=True)
class Entry:
    """A table's cell that is more than its text."""

    text: str
    tone: str = ""
    """A verdict, which colours it."""
    note: str = ""
    """Smaller, under the text."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Entry]]
    modelled: bool = False
    note: str = ""
    text_columns: int = 1
    """The columns after these hold numbers."""


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    legend: Sequence[tuple[str, str]]
    """Each key's style and name."""
    modelled: bool
    note: str = ""


@dataclass(frozen=True)
class Frame:
    """A bar of a flame graph. `left` and `width` are fractions of the whole."""

    depth: int
    left: float
    width: float
    label: str
    hint: str
    tone: str


@dataclass(frozen=True)
class Flame:
    title: str
    frames: Sequence[Frame]
    modelled: bool
    note: str = ""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Grid:
    """Blocks side by side where there is room."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Fold:
    title: str
    blocks: Sequence["Block"]
    open: bool = False
    tone: str = ""


Block = str | Table | Chart | Flame | Bullets | Code | Facts | Grid | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    lead: Sequence[Block]
    """What the reader came for. It stands in the banner."""
    sections: Sequence[Section]
    """One with no blocks is left out."""
    tone: str = ""

    def html(self) -> str:
        return without_controls(_environment().get_template("page.html.j2").render(page=self))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.globals["stylesheet"] = Markup(
        Path(__file__).with_name("templates").joinpath("page.css").read_text("utf-8")
    )
    return environment
