"""What a report is made of, before it is written in any format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voxflow.report.wording import points

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Cell = str | int | float | None
Row = Mapping[str, Cell]


@dataclass(slots=True)
class Table:
    """Shown on the page, and saved as `name.csv` and `name.tex`. A row's keys are the CSV's columns."""

    name: str
    title: str
    caption: str
    rows: Sequence[Row]
    headings: Mapping[str, str] = field(default_factory=dict)
    """For columns whose key does not read well."""
    shown: Sequence[str] = ()
    """The columns of the page and the LaTeX; all, if none is named."""
    excerpt: Sequence[Row] | None = None
    """The rows of the page and the LaTeX, where the CSV has too many to read."""
    folded: bool = False
    """Closed until the reader opens it."""
    shaded: Sequence[str] = ()
    """Columns of percentages that the page colours by value."""
    caveat: str = ""
    """What the page says elsewhere, and the LaTeX must take along."""
    coarse: bool = False
    """Shows percentages to one decimal, as sentences do."""

    @property
    def shown_rows(self) -> Sequence[Row]:
        return self.rows if self.excerpt is None else self.excerpt


@dataclass(slots=True)
class Chart:
    """Shown on the page, and saved as `name.pdf`."""

    name: str
    title: str
    caption: str
    draw: Callable[[Figure], None]
    footnote: str = ""
    """Drawn in the figure, so that it stays with the PDF."""


@dataclass(slots=True)
class Note:
    text: str
    items: Sequence[str] = ()
    warning: bool = False


@dataclass(slots=True)
class Key:
    """Words with their meanings."""

    title: str
    meanings: Mapping[str, str]


Block = Table | Chart | Note | Key


@dataclass(slots=True)
class Verdict:
    """The answer to one comparison."""

    claim: str
    support: Sequence[str] = ()
    """Sentences, the most important first."""
    comparison: str = ""
    leaders: Sequence[Row] = ()
    """The first screen draws their `system`, `rate`, `low` and `high`."""
    scale: float = 100
    """The rate at the end of a leader's bar."""
    measure: str = "Accuracy"
    spelt: Callable[[float], str] = points
    """How a leader's figures are written."""


@dataclass(slots=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(slots=True)
class Part:
    """A study, or what all studies share."""

    title: str
    folder: str
    """Where its files go under reports/: empty, or ending in a slash."""
    sections: Sequence[Section]
    stamp: str = ""
    """What must go with each of its tables and figures, such as that the speech is synthetic."""
    description: str = ""
    listings: Mapping[str, bytes] = field(default_factory=dict)
    """Files for programs, by name, which the page only links to."""

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]
