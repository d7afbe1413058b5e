"""How much of the audio enrols a speaker, and whose audio teaches a background."""

from collections.abc import Mapping, Sequence

import numpy as np

from voxflow.base.seeds import generator
from voxflow.system.hearing import Recording

_PART_S = 15
_LEAST_BACKGROUND_SPEAKERS = 100


def total_s(recordings: Sequence[Recording]) -> float:
    return sum(recording.duration_s for recording in recordings)


def _parts[R: Recording](recording: R) -> Sequence[R]:
    starts_s = [k * _PART_S for k in range(int(recording.duration_s // _PART_S))]
    return recording.parts([*starts_s, recording.duration_s]) if len(starts_s) > 1 else [recording]


def within_limit[R: Recording](recordings: Sequence[R], most_s: float | None) -> list[R]:
    """Each recording once; and where they last over `most_s`, a sample of their parts.

    A part's lot depends on its audio alone, so the same parts stay however often they are offered.
    """
    if most_s is None:
        return list(recordings)
    distinct = [*{own.digest: own for own in recordings}.values()]
    if total_s(distinct) <= most_s:
        return distinct
    parts = [*{part.digest: part for own in distinct for part in _parts(own)}.values()]
    order = np.argsort([generator(part.digest).random() for part in parts])
    fits = np.cumsum([parts[k].duration_s for k in order]) <= most_s
    return [parts[k] for k in np.sort(order[fits])]


def background_sample[R: Recording](
    speakers: Mapping[str, list[R]], most_s: float | None
) -> dict[str, list[R]]:
    names, seconds = list(speakers), sum(map(total_s, speakers.values()))
    count = len(names) if most_s is None or seconds <= most_s else int(len(names) * most_s / seconds)
    places = np.linspace(0, len(names) - 1, min(len(names), max(_LEAST_BACKGROUND_SPEAKERS, count)))
    return {names[k]: speakers[names[k]] for k in places.round().astype(int)}


def at_most[T](count: int, items: Sequence[T]) -> Sequence[T]:
    """An even sample."""
    return items[:: max(1, -(-len(items) // count))]
