"""The manifest columns that give a stretch of a file, under whatever names."""

import re
from collections import defaultdict
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import parse_seconds, parse_span
from voxflow.corpus.table import Table

_NAME = re.compile(
    r"(?:(?:segment|seg|time|t)_?)?(?P<word>start|begin|beg|onset|end|stop|offset|duration|dur)"
    r"(?:_?time)?(?:_?(?:in_)?(?P<unit>s|secs?|seconds|ms|msec|milliseconds))?"
)
_START = re.compile(r"start|begin|(^|_)(onset|from|t0|tmin|xmin)(_|$)")
_END = re.compile(r"(^|_)(end|stop|finish|offset|to|until|t1|tmax|xmax)(_|$)")
_MEASURE = re.compile(
    r"(^|_)(value|age|height|weight|years?|f\d|pitch|hz|db|snr|rms|score|mos|rate|jitter|shimmer"
    r"|min|max|mean|median|std|duration|length|valence|arousal)(_|$)"
)
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}")
_LONGEST_BARE_STRETCH = 1000
"""Whole numbers that lie further apart count samples or milliseconds."""


class TimeColumns(NamedTuple):
    start: str
    end: str
    """The end, or the duration."""

    def take_span(self, row: dict[str, str], *, delimiter: str, where: str) -> tuple[float, float] | None:
        """The row's stretch in seconds. Its two cells leave the row."""
        start, end = row.pop(self.start, ""), row.pop(self.end, "")
        if not start and not end:
            return None
        for time in (start, end):
            if delimiter == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", time):
                raise VoxflowError(
                    f"{where}: the comma in {time} may mark thousands or decimals. Write it as 1234.5."
                )
        start, end = (
            f"{parse_seconds(time, where=where) / 1000}" if _part(column, "unit").startswith("m") else time
            for column, time in ((self.start, start), (self.end, end))
        )
        if _part(self.end, "word").startswith("dur"):
            end = f"{parse_seconds(start, where=where) + parse_seconds(end, where=where):.9f}"
        return parse_span(start, end, where=where)


def time_columns(table: Table) -> TimeColumns:
    """The columns to take stretches from. Times under names that do not tell their meaning stop the run."""
    own = TimeColumns("start_s", "end_s")
    if set(own) <= set(table.columns):
        return own
    columns = [c for c in table.columns if (values := table.values(c)) and not any(map(_DATE.match, values))]

    def named(*words: str) -> list[str]:
        return [column for column in columns if _part(column, "word") in words]

    starts = named("start", "begin", "beg", "onset")
    # An offset is the end beside an onset, and the start beside a duration.
    ends = named("end", "stop") or (named("offset") if starts else []) or named("duration", "dur")
    starts = starts or named("offset")
    if len(starts) == len(ends) == 1:
        found = TimeColumns(starts[0], ends[0])
        _refuse_samples(table, found)
        meaning = "duration" if found.end in named("duration", "dur") else "end"
        table.notes.append(
            f"Read the columns {found.start} and {found.end} as a stretch's start and {meaning}."
        )
        return found
    unclear = named("start", "begin", "end", "stop") or _pair_of_times(table, columns)
    if unclear:
        raise VoxflowError(
            f"{table.path}: the manifest seems to give times in {' and '.join(unclear)}. To use stretches "
            "of the files, give it the columns start_s and end_s, in seconds. If these are not such times, "
            f"end their names in _value, as {unclear[0]}_value."
        )
    return own


def _part(column: str, group: str) -> str:
    match = _NAME.fullmatch(column)
    return (match and match[group]) or ""


def _numbers(table: Table, first: str, second: str) -> list[tuple[float, float]]:
    """The two cells of each row that has them; empty unless all of them could be times."""
    try:
        return [
            (parse_seconds(row[first], where=""), parse_seconds(row[second], where=""))
            for _, row in table.rows
            if row[first] or row[second]
        ]
    except VoxflowError:
        return []


def _refuse_samples(table: Table, columns: TimeColumns) -> None:
    if _part(columns.end, "unit") or not all(value.isdecimal() for value in table.values(columns.end)):
        return
    pairs = _numbers(table, *columns)
    if pairs and median(abs(end - start) for start, end in pairs) >= _LONGEST_BARE_STRETCH:
        raise VoxflowError(
            f"{table.path}: the columns {columns.start} and {columns.end} seem to count samples or "
            "milliseconds. Give the times as start_s and end_s in seconds, or as start_ms and end_ms."
        )


def _pair_of_times(table: Table, columns: list[str]) -> list[str]:
    """Two columns that rise in every row, and are named as a start and an end or are written as times."""
    columns = [
        column for column in columns if column not in ("path", "speaker") and not _MEASURE.search(column)
    ]
    named = [(a, b) for a in filter(_START.search, columns) for b in filter(_END.search, columns)]
    for pair in [*named, *pairwise(columns)]:
        pairs = _numbers(table, *pair)
        rising = bool(pairs) and all(start < end for start, end in pairs)
        if rising and (pair in named or _written_as_times(table, *pair)):
            return list(pair)
    return []


def _written_as_times(table: Table, first: str, second: str) -> bool:
    by_speaker = defaultdict(set)
    for _, row in table.rows:
        by_speaker[row["speaker"]].add((row[first], row[second]))
    distinct = set().union(*by_speaker.values())
    describes_speakers = len(distinct) > 1 and all(len(own) == 1 for own in by_speaker.values())
    fractions = all(any(v == "0" or not v.isdecimal() for v in table.values(c)) for c in (first, second))
    return fractions and not describes_speakers
