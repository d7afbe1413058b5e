"""The intervals that every label format comes down to, and the repairs made on the way."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voxflow.base.errors import VoxflowError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Row = tuple[float, float, str, int]
"""Start, end, symbol and line number."""

MAX_OVERLAP_S = 0.02
_ROUNDING_S = 1e-6


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """Sorted intervals that do not overlap, in seconds from the start of the utterance. Gaps may remain."""

    starts_s: NDArray[np.float64]
    ends_s: NDArray[np.float64]
    phones: tuple[str, ...]
    notes: dict[str, int] = field(default_factory=dict)
    """How many times each repair was made."""


def repair(rows: list[Row], *, path: str) -> tuple[list[Row], dict[str, int]]:
    """Sort rows in seconds and settle small faults. In an overlap the later label keeps its start."""
    notes: Counter[str] = Counter()
    usable: list[Row] = []
    for start, end, symbol, line in rows:
        if end < start:
            raise VoxflowError(
                f"{path}, line {line}: {symbol!r} ends at {end:g} s, before its start at {start:g} s. "
                "Give the start, then the end."
            )
        if start < 0:
            notes["negative times moved to 0"] += 1
            start, end = 0.0, max(end, 0.0)
        if end == start:
            notes["zero-length labels dropped"] += 1
            continue
        if usable and start < usable[-1][0]:
            notes["labels out of order sorted"] += 1
        usable.append((start, end, symbol, line))
    kept: list[Row] = []
    for row in sorted(usable):
        if kept and row[0] < kept[-1][1]:
            if row[:3] == kept[-1][:3]:
                notes["repeated labels dropped"] += 1
                continue
            start, end, symbol, line = kept[-1]
            if end - row[0] > MAX_OVERLAP_S + _ROUNDING_S or row[0] == start or row[1] < end:
                raise VoxflowError(
                    f"{path}, line {row[3]}: {row[2]!r} overlaps {symbol!r} (line {line}) by "
                    f"{1000 * (min(end, row[1]) - row[0]):g} ms. Correct the times: phones follow each other."
                )
            if end - row[0] > _ROUNDING_S:
                notes["overlaps trimmed"] += 1
            kept[-1] = (start, row[0], symbol, line)
        kept.append(row)
    return kept, dict(notes)


def crop(rows: list[Row], start_s: float, end_s: float) -> list[Row]:
    """The part of each row inside a span, timed from the span's start."""
    return [
        (max(start, start_s) - start_s, min(end, end_s) - start_s, symbol, line)
        for start, end, symbol, line in rows
        if end > start_s and start < end_s
    ]
