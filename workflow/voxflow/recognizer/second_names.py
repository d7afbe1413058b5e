"""Finding one person under two names, and counting them once among another speaker's rivals."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from voxflow.audio import shared_audio
from voxflow.base.arrays import Float64
from voxflow.base.machine import parallel
from voxflow.recognizer.answers import Doubt
from voxflow.recognizer.ears import Ears
from voxflow.recognizer.voiceprints import Ear
from voxflow.recognizer.voices import Voice
from voxflow.system.amounts import at_most

_STEP, _OVER_THE_USUAL = 0.035, 0.25
_MOST_SAMPLED = 200
"""New speakers who show how alike two voices usually are. All pairs of a large bank would fill the memory."""


def _alike_pairs(ear: Ear, voices: Mapping[str, Voice], new: Collection[str]) -> list[tuple[str, str]]:
    """Each of the `new` speakers with any before them who sounds the same. The most alike come first."""
    with parallel() as mapper:
        found = zip(voices, mapper(ear.voiceprint, voices.values()), strict=True)
        heard = {name: own for name, own in found if own[-1]}
    names, prints = list(heard), np.array([*heard.values()])
    rows, likeness = [row for row, name in enumerate(names) if name in new], ear.likeness
    sample = (np.delete(likeness(prints[row], prints), row) for row in at_most(_MOST_SAMPLED, rows))
    others = np.concatenate([[], *sample])
    # The more speakers, the closer an honest pair. Synthetic voices are all close.
    bar = ear.one_voice + _STEP * math.log(max(1, len(names) / 12))
    bar = max(bar, float(np.quantile(others, 0.25)) + _OVER_THE_USUAL) if len(others) > 2 else bar
    earlier = ((row, likeness(prints[row], prints[:row])) for row in rows)
    close = [(own[k], k, row) for row, own in earlier for k in np.flatnonzero(own > bar).tolist()]
    return [(names[first], names[second]) for _, first, second in sorted(close, reverse=True)]


def _in_their_bands(ears: Ears, voices: Mapping[str, Voice], new: Collection[str]) -> list[tuple[str, str]]:
    """One telephone among them does not narrow what is heard of the others."""
    wide = (
        voices if ears.wide is ears.narrow else {k: own for k, own in voices.items() if not own.is_narrow()}
    )
    mixed = _alike_pairs(ears.narrow, voices, new) if len(wide) < len(voices) else []
    return _alike_pairs(ears.wide, wide, new) + [own for own in mixed if not wide.keys() >= set(own)]


def second_names(ears: Ears, known: Mapping[str, Voice], changed: Mapping[str, Voice]) -> Iterator[Doubt]:
    for first, second in _in_their_bands(ears, {**known, **changed}, changed.keys() - known.keys()):
        yield Doubt(
            f"`{first}` and `{second}` sound like one person, who would be named less surely under two "
            "names. Enroll all of the audio under one."
        )


def copies(known: Mapping[str, Voice], changed: Mapping[str, Voice]) -> Iterator[Doubt]:
    """The two sides of a call share their file's name, and may share an echo."""
    everyone = {**known, **changed}
    owners = [(name, own.name) for name, voice in everyone.items() for own in voice.recordings]
    for group in shared_audio([own for voice in everyone.values() for own in voice.fingerprints()]):
        files = dict(owners[number] for number in group)
        one_call = len(set(files.values())) == 1 and all(files.values())
        if len(files) > 1 and files.keys() & changed.keys() and not one_call:
            first, second, *_ = (f"{file or 'an array'} of `{name}`" for name, file in files.items())
            yield Doubt(f"The same sound is in {first} and in {second}. Keep it for one of them.")


def twins_among(ears: Ears, voices: Mapping[str, Voice]) -> list[tuple[str, str]]:
    """Pairs of names for one voice. No name is in two, so that a bank of alike voices stays a bank."""
    twins: list[tuple[str, str]] = []
    for pair in _in_their_bands(ears, voices, voices):
        if not any(name in own for own in twins for name in pair):
            twins.append(pair)
    return twins


def rivals_of(
    row: int, values: Float64, twins: Sequence[tuple[int, int]], *, without: Collection[int] = ()
) -> Float64:
    """The values of the other rows. Two other names for one voice are one rival, with their mean."""
    left_out = {row, *without}
    pairs = np.array([own for own in twins if left_out.isdisjoint(own)], np.int64).reshape(-1, 2)
    return np.append(np.delete(values, [*left_out, *pairs.flat]), values[pairs].mean(axis=1))
