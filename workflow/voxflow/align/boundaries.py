"""From the decoder's frames to phone intervals in seconds."""

from itertools import pairwise

import numpy as np

from voxflow.align.pieces import Speech
from voxflow.align.sphinx import FRAMES_PER_S, RATE, SILENCE, Segment
from voxflow.labels import Labels
from voxflow.labels.phones import default_classes

_CLASS_OF = {phone: name for name, phones in default_classes("arpabet").items() for phone in phones}

Onset = tuple[str, float]
"""A phone, and its start in seconds."""


def place(segments: list[Segment], speech: Speech) -> list[Onset]:
    """Put segments of the kept frames back on the recording's clock. Every other frame is silence."""
    if not segments:
        return [(SILENCE, 0.0)]
    names = [*(segment.name for segment in segments), SILENCE]
    later_starts = [segment.start for segment in segments[1:]]
    owner = np.full(len(speech.frames), len(segments))
    owner[speech.kept] = np.searchsorted(later_starts, np.arange(len(speech)), side="right")
    changes = np.flatnonzero(np.diff(owner, prepend=-1)).tolist()
    return _join_silences([(names[owner[frame]], frame / FRAMES_PER_S) for frame in changes])


def correct(onsets: list[Onset], *, end_s: float) -> list[Onset]:
    """Move each boundary by the decoder's usual error for its two classes. No phone vanishes."""
    lengths_s = np.diff([*(start_s for _, start_s in onsets), end_s]).tolist()
    moved = onsets[:1]
    for i, ((before, _), (after, start_s)) in enumerate(pairwise(onsets)):
        shift_s = _offset_ms(_CLASS_OF.get(before), _CLASS_OF.get(after)) / 1000
        moved.append((after, start_s + min(max(shift_s, -0.25 * lengths_s[i]), 0.7 * lengths_s[i + 1])))
    return moved


def cover(onsets: list[Onset], *, span: tuple[int, int], length: int) -> Labels:
    """Labels for all `length` samples, given the onsets within `span`. The rest is silence."""
    start, end = span
    whole = [(SILENCE, 0.0)] if start else []
    if start < end:
        whole += [(phone, start / RATE + start_s) for phone, start_s in onsets]
    if end < length:
        whole.append((SILENCE, end / RATE))
    whole = _join_silences(whole)
    edges_s = np.array([*(start_s for _, start_s in whole), length / RATE])
    return Labels(edges_s[:-1], edges_s[1:], tuple(phone for phone, _ in whole))


def _offset_ms(before: str | None, after: str | None) -> int:
    """Rounded median distances from the decoder's boundaries to TIMIT's, on NLTK's sample of it.

    The general 9 ms is there because a frame is named after the start of its 26 ms window.
    """
    if before == "silence":
        return 33
    if after == "silence":
        return -20
    if after == "vowels" and before in ("semivowels", "nasals", "affricates"):
        return -2
    if after == "stops" and before in ("semivowels", "nasals"):
        return 3
    if after == "semivowels" and before in ("fricatives", "stops"):
        return 18
    return 9


def _join_silences(onsets: list[Onset]) -> list[Onset]:
    return onsets[:1] + [b for a, b in pairwise(onsets) if not a[0] == b[0] == SILENCE]
