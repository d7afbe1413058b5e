"""Timed labels that hold words or sentences, and so are a transcript and not phones."""

import math

from voxflow.labels.intervals import Row
from voxflow.labels.phones import PAUSES, PhoneSet, default_classes
from voxflow.labels.symbols import normal_symbol

_PHONE_SETS: tuple[PhoneSet, ...] = ("arpabet", "ipa")
_PHONES = {name: {p for own in default_classes(name).values() for p in own} for name in _PHONE_SETS}
_LONGEST_SYMBOL = 4
_LONGEST_PHONE_S = 0.25
_SLACK_S = 0.25


def spoken(rows: list[Row]) -> list[Row]:
    """Without the pauses."""
    return [row for row in rows if normal_symbol(row[2], "arpabet") not in (*PAUSES, "spn")]


def holds_words(rows: list[Row]) -> bool:
    """Whether most labels are no known phone, and too long in letters or in time to be an unknown one."""
    rows = spoken(rows)
    return 2 * sum(map(_is_words, rows)) > len(rows)


def _is_words(row: Row) -> bool:
    start_s, end_s, text, _ = row
    if len(text.split()) > 1:
        return True
    if any(normal_symbol(text, name) in _PHONES[name] for name in _PHONE_SETS):
        return False
    return len(normal_symbol(text, "ipa")) > _LONGEST_SYMBOL or end_s - start_s > _LONGEST_PHONE_S


def words_in(rows: list[Row], span_s: tuple[float, float] | None) -> str:
    """The words of a stretch. It has none if it cuts a label, since some of that label's are not in it."""
    start_s, end_s = span_s or (-math.inf, math.inf)
    words = []
    for start, end, text, _ in sorted(spoken(rows)):
        inside_s = min(end, end_s) - max(start, start_s)
        if inside_s > _SLACK_S and end - start - inside_s > 2 * _SLACK_S:
            return ""
        if start_s <= (start + end) / 2 < end_s:
            words.append(text)
    return " ".join(words)
