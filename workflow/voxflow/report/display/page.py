"""index.html: one file that holds its style, script and figures."""

import base64
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from voxflow.report import formats
from voxflow.report.display.verdicts import Verdict
from voxflow.report.document import Chart, Part, Row, Table
from voxflow.report.wording import printable

MOST_ROWS = 1000
_LONGEST_LINE = 48


class Headline(NamedTuple):
    """A study on the first screen."""

    part: Part
    verdict: Verdict
    caveats: Sequence[str]


def interval_bar(row: Row) -> Markup:
    rate, low, high = (row[name] for name in ("accuracy", "ci_low", "ci_high"))
    if not (isinstance(rate, float) and isinstance(low, float) and isinstance(high, float)):
        return Markup()
    return Markup(f'<span class="bar" style="--at:{rate:.1f}%;--low:{low:.1f}%;--high:{high:.1f}%"></span>')


def _cell(row: Row, column: str, *, numeric: bool, shaded: bool) -> str:
    value = row[column]
    if not numeric:
        text = formats.cell_text(value, column)
        return (
            f'<td class="long">{escape(text)}</td>'
            if len(text) > _LONGEST_LINE
            else f"<td>{escape(text)}</td>"
        )
    text = f"{value:,}" if isinstance(value, int) else formats.cell_text(value, column)
    shade = f' style="--shade:{(value / 100) ** 3:.2f}"' if shaded and isinstance(value, float) else ""
    return f'<td class="n"{shade}>{text}</td>'


def _table_html(table: Table) -> Markup:
    """Written here and not in the template, which takes ten times as long over thousands of cells."""
    numeric = {column: formats.is_numeric(table, column) for column in formats.shown_columns(table)}
    lines = ["<thead><tr>"]
    for column, number in numeric.items():
        style, label = ' class="n"' if number else "", escape(printable(formats.heading(table, column)))
        lines.append(f'<th scope="col"{style}><button>{label}</button></th>')
        lines += ['<td class="scale">0 to 100%</td>'] if column == "ci_high" else []
    lines.append("</tr></thead><tbody>")
    for row in table.shown_rows[:MOST_ROWS]:
        lines.append("\n<tr>")
        for column, number in numeric.items():
            lines.append(_cell(row, column, numeric=number, shaded=column in table.shaded))
            if column == "ci_high":
                lines.append(f"<td>{interval_bar(row)}</td>")
        lines.append("</tr>")
    return Markup("".join([*lines, "</tbody>"]))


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
    }
    template = environment.from_string(templates.joinpath("index.html").read_text(encoding="utf-8"))
    return template.render(
        parts=parts,
        asset=lambda name: Markup(templates.joinpath(name).read_text(encoding="utf-8")),
        picture=lambda path: Markup(base64.b64encode(pictures[path]).decode()),
        table_html=_table_html,
        interval_bar=interval_bar,
        link=quote,
        most_rows=MOST_ROWS,
        **facts,
    ).encode()
