"""Tables as CSV and LaTeX, in which users' names stay text."""

import csv
import functools
import io
import math
import re
from collections.abc import Iterable, Sequence

from voxflow.report.document import Cell, Row, Table
from voxflow.report.wording import printable

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_DECIMALS = {"p": 4, "p_adjusted": 4} | dict.fromkeys(
    ("min_dcf", "min_dcf_low", "min_dcf_high", "act_dcf", "cllr", "min_cllr", "eer", "eer_low", "eer_high"), 3
)
_HEADINGS = {
    "segment_s": "Segment",
    "phone_class": "Class",
    "accuracy": "Accuracy %",
    "ci_low": "Low",
    "ci_high": "High",
    "train_s": "Train (s)",
    "test_s": "Test (s)",
    "p": "p",
    "p_adjusted": "Adjusted p",
}
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # After a row's end they would be taken for its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
)
_LONG_TABLE_ROWS = 40


def cell_text(value: Cell, column: str = "") -> str:
    if isinstance(value, float):
        return f"{value:z.{_DECIMALS.get(column, 2)}f}" if math.isfinite(value) else ""
    return "" if value is None else printable(str(value))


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
    columns = list(rows[0])
    cells = (
        [inert(v) if isinstance(v := row[column], str) else cell_text(v, column) for column in columns]
        for row in rows
    )
    return csv_lines([map(inert, columns)]) + csv_lines(cells)


def shown_columns(table: Table) -> list[str]:
    return list(table.shown or table.rows[0])


def heading(table: Table, column: str) -> str:
    return table.headings.get(column) or _HEADINGS.get(column) or column.replace("_", " ").capitalize()


def is_numeric(table: Table, column: str) -> bool:
    return not any(isinstance(row[column], str) for row in table.shown_rows)


def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(_LATEX))


def latex_file(table: Table, *, stamp: str) -> bytes:
    """A float for `\\input`, or a longtable if it would not fit a page."""
    columns = shown_columns(table)

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    alignment = "".join("r" if is_numeric(table, column) else "l" for column in columns)
    caption = rf"\caption{{{latex_text(f'{table.title}. {table.caption} {stamp}'.strip())}}}"
    head = [r"\toprule", line(heading(table, column) for column in columns), r"\midrule"]
    body = [
        *(line(cell_text(row[column], column) for column in columns) for row in table.shown_rows),
        r"\bottomrule",
    ]
    if len(table.shown_rows) > _LONG_TABLE_ROWS:
        lines = [r"% Needs \usepackage{booktabs,longtable}", r"{\scriptsize\setlength{\tabcolsep}{3pt}"]
        lines += [rf"\begin{{longtable}}{{{alignment}}}"]
        lines += [caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"]
    else:
        lines = [r"% Needs \usepackage{booktabs,graphicx}", r"\begin{table}", r"\centering\small", caption]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", *head, *body, r"\end{tabular}}", r"\end{table}"]
    return "\n".join([*lines, ""]).encode()
