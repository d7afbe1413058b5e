"""A table's cells as they are shown, and as CSV in which users' names stay text."""

import csv
import functools
import io
import math
import re
from collections.abc import Iterable, Sequence

from voxflow.config.segment import Segment
from voxflow.report.document import Cell, Row, Table
from voxflow.report.rough import MARK, ROUGH_NOTE, WITHHELD, WITHHELD_NOTE, Rough, Withheld
from voxflow.report.wording import points, printable, segment_heading

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_DECIMALS = {"p": 4, "p_adjusted": 4} | dict.fromkeys(
    ("min_dcf", "min_dcf_low", "min_dcf_high", "act_dcf", "cllr", "min_cllr", "eer", "eer_low", "eer_high"), 3
)
_HEADINGS = {
    "segment_s": "Test length",
    "phone_class": "Class",
    "correct": "Right trials",
    "total": "All trials",
    "accuracy": "Accuracy (%)",
    "ci_low": "Interval from (%)",
    "ci_high": "Interval to (%)",
    "train_s": "Training speech (s)",
    "test_s": "Test speech (s)",
    "components": "Model size",
    "p": "p",
    "p_adjusted": "Adjusted p",
}
_LEAST_P = 0.0001
_OF_RATES = ({"system", "segment_s"}, {"correct", "total"}, {"difference", "p"})


def cell_text(value: Cell, column: str = "") -> str:
    if isinstance(value, float):
        return f"{value:z.{_DECIMALS.get(column, 2)}f}" if math.isfinite(value) else ""
    return "" if value is None else printable(str(value))


def shown_text(table: Table, value: Cell, column: str) -> str:
    """For a reader, with its mark."""
    if isinstance(value, Segment):
        return segment_heading(value)
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else cell_text(value)
    if not math.isfinite(value):
        return ""
    if isinstance(value, Withheld):
        return WITHHELD
    if column in ("eer", "eer_low", "eer_high"):
        text = f"{value:.2f}"
    elif column in ("p", "p_adjusted"):
        text = cell_text(value, column) if value >= _LEAST_P else f"<{_LEAST_P}"
    else:
        text = points(value) if table.coarse else cell_text(value, column)
    return text + MARK if isinstance(value, Rough) else text


def footnotes(table: Table) -> list[str]:
    """What its marks mean, and whether rows are missing."""
    cells = (row[column] for column in shown_columns(table) for row in table.shown_rows)
    kinds, shown = {type(cell) for cell in cells if cell == cell}, len(table.shown_rows)
    notes = {
        ROUGH_NOTE: Rough in kinds,
        WITHHELD_NOTE: Withheld in kinds,
        f"This shows {shown:,} of the {len(table.rows):,} rows of {table.name}.csv.": shown < len(table.rows),
    }
    return [note for note, applies in notes.items() if applies]


@functools.lru_cache(maxsize=1 << 16)
def inert(text: str) -> str:
    """For a CSV cell: an apostrophe goes before what a spreadsheet would run as a formula."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    """Of cells that are `inert` already."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def csv_file(rows: Sequence[Row]) -> bytes:
    """A number in a CSV cannot carry a mark, so a table of rates by system ends in the column `rough`."""
    columns = list(rows[0])
    rated = ["rough"] if any(own <= set(columns) for own in _OF_RATES) else []

    def cells(row: Row) -> list[str]:
        own = [inert(v) if isinstance(v := row[column], str) else cell_text(v, column) for column in columns]
        return own + ["yes" if Rough in map(type, row.values()) else "no" for _ in rated]

    return csv_lines([map(inert, columns + rated)]) + csv_lines(map(cells, rows))


def shown_columns(table: Table) -> list[str]:
    return list(table.shown or table.rows[0])


def heading(table: Table, column: str) -> str:
    return table.headings.get(column) or _HEADINGS.get(column) or column.replace("_", " ").capitalize()


def is_numeric(table: Table, column: str) -> bool:
    return not any(isinstance(row[column], str) for row in table.shown_rows)
