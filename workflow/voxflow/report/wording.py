"""Phrases that the page, the tables and the printed summary share."""

import re
from collections.abc import Iterable, Sequence

from voxflow.config.segment import FILE, JOINED, Segment
from voxflow.report.rough import MARK, Rough

CODE = re.compile(r"(?<!\w)`([^`]+)`(?!\w)")
"""A setting or a name in a sentence."""


def printable(text: str) -> str:
    """With escapes for control characters and undecodable bytes, which file names can hold."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\u00a0\u200c\u200d" else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    """For a paper, where backticks mean nothing."""
    return CODE.sub(r"“\1”", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def named(names: Sequence[str], *, most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def either(values: Iterable[object], word: str = "or") -> str:
    *rest, last = dict.fromkeys(map(str, values))
    return f"{', '.join(rest)} {word} {last}" if rest else last


def segment_heading(segment: Segment) -> str:
    return segment if segment.whole else f"{segment} s"


def segment_phrase(segment: Segment) -> str:
    return {FILE: "single test files", JOINED: "joined test files"}.get(segment, f"{segment} s windows")


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def points(value: float) -> str:
    """To one decimal, unless that would pass a rate off as perfect or a difference as none."""
    text = f"{value:z.1f}"
    return f"{value:z.2f}" if float(text) in (0, 100) and float(text) != value else text


def rate_phrase(rate: float) -> str:
    return f"{points(rate)}%{MARK if isinstance(rate, Rough) else ''}"


def percent(correct: float, total: float) -> float | None:
    return float(100 * correct / total) if total else None


def p_phrase(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
