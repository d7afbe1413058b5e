"""index.html: one file that holds its style, script and figures."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from voxflow.report import formats
from voxflow.report.columns import pieces
from voxflow.report.document import Cell, Chart, Key, Part, Row, Table
from voxflow.report.rough import MARK, ROUGH_NOTE, Rough, Withheld
from voxflow.report.wording import CODE, printable

MOST_ROWS = 1000
_LONGEST_LINE = 30
_PRINTED_ROOM = 110
"""Digits that fit across A4 or US Letter, in the type size of report.css."""


def interval_bar(rate: Cell, low: Cell, high: Cell, scale: float = 100) -> Markup:
    if not (isinstance(rate, float) and isinstance(low, float) and isinstance(high, float) and low <= high):
        return Markup()
    at, start, end = (f"{100 * value / scale:.1f}%" for value in (rate, low, high))
    style = "bar rough" if isinstance(rate, Rough) else "bar"
    return Markup(f'<span class="{style}" style="--at:{at};--low:{start};--high:{end}"></span>')


def _cell(table: Table, row: Row, column: str, *, numeric: bool) -> str:
    value = row[column]
    text = formats.shown_text(table, value, column)
    if not numeric:
        return (
            f'<td class="long">{escape(text)}</td>'
            if len(text) > _LONGEST_LINE
            else f"<td>{escape(text)}</td>"
        )
    text = text.replace("<", "&lt;").replace(MARK, f"<i>{MARK}</i>")
    if column in table.shaded and isinstance(value, float) and text and not isinstance(value, Withheld):
        return f'<td class="n" style="--shade:{(value / 100) ** 3:.2f}">{text}</td>'
    return f'<td class="n">{text}</td>'


def _table_html(table: Table, columns: Iterable[str]) -> Markup:
    """Written here and not in the template, which takes ten times as long over thousands of cells."""
    numeric = {column: formats.is_numeric(table, column) for column in columns}
    lines = ["<thead><tr>"]
    for column, number in numeric.items():
        style, label = ' class="n"' if number else "", escape(printable(formats.heading(table, column)))
        lines.append(f'<th scope="col"{style}><button>{label}</button></th>')
        lines += ['<td class="scale">0 to 100%</td>'] if column == "ci_high" else []
    lines.append("</tr></thead><tbody>")
    for row in table.shown_rows[:MOST_ROWS]:
        lines.append("\n<tr>")
        for column, number in numeric.items():
            lines.append(_cell(table, row, column, numeric=number))
            if column == "ci_high":
                lines.append(
                    f'<td class="scale">{interval_bar(row["accuracy"], row["ci_low"], row[column])}</td>'
                )
        lines.append("</tr>")
    return Markup("".join([*lines, "</tbody>"]))


def _prose(text: str) -> Markup:
    return Markup(CODE.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _printable_output(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def page_html(parts: Sequence[Part], pictures: Mapping[str, bytes], **facts: Any) -> bytes:
    """`pictures` are SVG, by a chart's folder and name. `facts` go to the template."""
    templates = files("voxflow.report.display").joinpath("templates")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable_output,
    )
    environment.tests |= {
        "table": lambda block: isinstance(block, Table),
        "chart": lambda block: isinstance(block, Chart),
        "key": lambda block: isinstance(block, Key),
    }
    environment.filters |= {"prose": _prose}
    template = environment.from_string(templates.joinpath("index.html").read_text(encoding="utf-8"))
    return template.render(
        parts=parts,
        asset=lambda name: Markup(templates.joinpath(name).read_text(encoding="utf-8")),
        picture=lambda path: Markup(base64.b64encode(pictures[path]).decode()),
        table_html=_table_html,
        columns=formats.shown_columns,
        printed_pieces=lambda table: pieces(table, room=_PRINTED_ROOM),
        footnotes=formats.footnotes,
        mark=lambda value: MARK if isinstance(value, Rough) else "",
        rough_note=ROUGH_NOTE,
        interval_bar=interval_bar,
        link=quote,
        most_rows=MOST_ROWS,
        **facts,
    ).encode()
