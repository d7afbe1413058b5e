"""Fitting a table to paper: text columns wrap, and columns that still do not fit go into a further piece."""

import functools

from voxflow.report.document import Table
from voxflow.report.formats import heading, is_numeric, shown_columns, shown_text

_GAP = 1.5
_WIDTHS = dict.fromkeys("iljI.,:; ", 0.7) | dict.fromkeys("tfrs()-", 0.8) | dict.fromkeys("mw%&#+=<>", 1.7)
_WIDTHS |= dict.fromkeys("MW@", 2.1) | dict.fromkeys("aceogz", 1)
_WIDEST_TEXT, _NARROWEST_TEXT = 60, 17


@functools.lru_cache(maxsize=1 << 12)
def text_width(text: str) -> float:
    """In widths of a digit, and rather too much than too little."""
    return sum(
        _WIDTHS.get(c, 2 if not c.isascii() else 1.7 if c.isupper() else 1.1 if c.isalpha() else 1)
        for c in text
    )


def _limits(table: Table, column: str) -> tuple[float, float]:
    """The least and the most useful width. A heading wraps between its words."""
    title = min(max(map(text_width, heading(table, column).split()), default=1), _NARROWEST_TEXT)
    cells = {shown_text(table, row[column], column) for row in table.shown_rows}
    if is_numeric(table, column):
        return (width := max(title, max(map(len, cells), default=0))), width
    widest = max(title, min(max(map(text_width, cells)), _WIDEST_TEXT))
    return min(widest, _NARROWEST_TEXT), widest


def pieces(table: Table, *, room: float) -> list[dict[str, float]]:
    """Each piece's columns with their widths. All pieces start with the columns that name a row."""
    limits = {column: _limits(table, column) for column in shown_columns(table)}

    def spare(columns: list[str]) -> float:
        return room - sum(limits[column][0] + _GAP for column in columns)

    first, *rest = limits
    names = [first]
    while rest and not is_numeric(table, rest[0]) and spare([*names, rest[0]]) > room / 4:
        names.append(rest.pop(0))
    groups = [[*names]]
    for column in rest:
        if spare([*groups[-1], column]) < 0 and groups[-1] != names:
            groups.append([*names])
        groups[-1].append(column)

    def widths(columns: list[str]) -> dict[str, float]:
        wanted = sum(limits[column][1] - limits[column][0] for column in columns)
        share = min(1, max(0, spare(columns)) / wanted) if wanted else 0
        return {own: limits[own][0] + share * (limits[own][1] - limits[own][0]) for own in columns}

    return [*map(widths, groups)]
