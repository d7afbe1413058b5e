"""A published table as columns, in which names stay text."""

import csv
import functools
import math
import re
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.report.formats import inert

Columns = dict[str, NDArray[Any]]
"""By name, in the table's order. `pandas.DataFrame` takes them as they are."""

_NAMES = frozenset(
    {"system", "other", "runner_up", "group", "condition", "segment_s", "phone_class", "field", "value"}
    | {"speaker", "decision", "utterance", "enroll", "test", "first", "second", "path"}
    | {"comparison", "tied_with", "taken_for", "failed_files", "windows"}
)
"""Columns that are text even where every cell looks like a number."""
_MANIFEST_NUMBERS = ("start_s", "end_s", "duration_s", "sample_rate", "channel")
_NUMBER = re.compile(r"(-?((0|[1-9][0-9]*)(\.[0-9]+)?(e[+-]?[0-9]+)?|inf))?")
_ROWS_AT_ONCE = 10_000


@functools.lru_cache(maxsize=1 << 16)
def _text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it. Equal cells share their memory."""
    return sys.intern(cell[1:] if cell.startswith("'") and inert(cell[1:]) == cell else cell)


def _texts(cells: Sequence[str]) -> NDArray[Any]:
    return np.array([*map(_text, cells)], object)


def _numbers(cells: Sequence[str]) -> NDArray[Any]:
    """A blank is NaN."""
    if all(cell.removeprefix("-").isdigit() for cell in cells):
        return np.array([*map(int, cells)], np.int64)
    return np.array([float(cell) if cell else math.nan for cell in cells])


def _holds_names(table: str, column: str) -> bool:
    if table == "manifest":  # Its other columns are the corpus's own fields.
        return column not in _MANIFEST_NUMBERS
    if table == "conditions":  # Its other columns are named by the user.
        return column == "system"
    return column in _NAMES


def read_columns(path: Path, *, where: tuple[str, str] | None = None, text: Sequence[str] = ()) -> Columns:
    """`where` keeps the rows with one value in one column. `text` are columns known to hold no numbers."""
    with path.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        names = [*map(_text, next(reader))]
        rows = (row for row in reader if _text(row[names.index(where[0])]) == where[1]) if where else reader
        read = {name: _texts if name in text or _holds_names(path.stem, name) else _numbers for name in names}
        pieces = {name: [read[name]([])] for name in names}
        while block := [*islice(rows, _ROWS_AT_ONCE)]:
            cells = dict(zip(names, zip(*block, strict=True), strict=True))
            numeric = (name for name in names if read[name] is _numbers)
            if worded := [name for name in numeric if not all(map(_NUMBER.fullmatch, cells[name]))]:
                return read_columns(path, where=where, text=[*text, *worded])
            for name in names:
                pieces[name].append(read[name](cells[name]))
    return {name: np.concatenate(own) for name, own in pieces.items()}
