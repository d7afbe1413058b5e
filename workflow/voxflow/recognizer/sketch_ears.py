"""Hearing by sketches whether speech is of one voice.

The limits were chosen with `benchmarks/enrolment_mistakes.py`.
"""

from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.recognizer.sketches import TIMBRE, shipped_sketcher
from voxflow.recognizer.voiceprints import Ear
from voxflow.recognizer.voices import VOICEPRINT

_SIDE = TIMBRE + 1
_MOMENTS, _SKETCH = np.s_[..., : _SIDE**2], np.s_[..., _SIDE**2 : -2]
_CRISPNESS, _COUNT = np.s_[..., -2], np.s_[..., -1]
"""The parts of a voiceprint."""
_SMALL = 1e-6
"""Scales the moments and the crispness, so that the sketch alone sets the direction of a window."""
_USUAL_DISTANCE, _RIDGE = 2, 0.1 * np.eye(TIMBRE)
_USUAL_BLUR, _MOST_BLUR = 0.4, 0.9
"""Differences in crispness. One over the usual comes from noise or a room, which also hide a voice."""
_FOREIGN = 1.5
"""Sketches that agree more among themselves, as synthetic ones do, are unlike the outsiders'."""


class Limit(NamedTuple):
    """The least agreement between two sides of one voice is `least`, moved by each of the others."""

    least: float
    within: float
    """It rises by this share of the agreement within the sides."""
    timbre: float
    """It rises by this share of the log of the distance between the mean cepstra."""
    short_side: float
    """It falls by this, where either side has few windows,"""
    short_sides: float
    """by this, where both have,"""
    blur: float
    """and by this share of an unusual difference in crispness."""


class _Limits(NamedTuple):
    recording: Limit
    group: Limit
    part: Limit
    same_session: Limit


_WIDE = _Limits(
    recording=Limit(0.13, within=0.13, timbre=0.13, short_side=0.15, short_sides=0.47, blur=0.6),
    group=Limit(-0.02, within=0.46, timbre=0, short_side=0.13, short_sides=0.19, blur=0.6),
    part=Limit(0.09, within=0.57, timbre=0.06, short_side=0.37, short_sides=0.41, blur=0.8),
    same_session=Limit(0.11, within=0.59, timbre=0.14, short_side=0.08, short_sides=0.43, blur=0),
)
_NARROW = _Limits(
    recording=Limit(0.08, within=0.1, timbre=0.24, short_side=0.21, short_sides=0.62, blur=0.71),
    group=Limit(0.03, within=0.53, timbre=0.01, short_side=0.55, short_sides=0.3, blur=0.61),
    part=Limit(-0.01, within=0.48, timbre=0.15, short_side=0.48, short_sides=0.43, blur=0.86),
    same_session=Limit(0.02, within=0.61, timbre=0.1, short_side=0.09, short_sides=0.45, blur=0),
)


def _distance(a: Float64, b: Float64) -> Float64:
    """Mahalanobis's squared distance between two sides' mean cepstra, by the spread within those sides.

    It tells voices apart well within a session, but another microphone raises it too.
    """
    moments = np.array(np.broadcast_arrays(a[_MOMENTS], b[_MOMENTS])) / _SMALL
    moments = moments.reshape(*moments.shape[:-1], _SIDE, _SIDE)
    sums, counts = moments[..., :-1, -1:], np.maximum(moments[..., -1:, -1:], 1)
    scatter = (moments[..., :-1, :-1] - sums @ sums.swapaxes(-1, -2) / counts).sum(axis=0)
    difference = np.subtract(*(sums / counts))
    solved = np.linalg.solve(scatter / counts.sum(axis=0) + _RIDGE, difference)
    return np.asarray((difference * solved).sum(axis=(-1, -2)) + 1e-6)


class SketchEar(Ear):
    """Sketches from one microphone all lean one way, so two sides are also measured against themselves."""

    def __init__(self, *, narrow: bool) -> None:
        self._sketcher, self._limits = shipped_sketcher(narrow=narrow), _NARROW if narrow else _WIDE
        self.one_voice = 0.85 if narrow else 0.58
        self._usual = 0.1 if narrow else 0.13
        """The product of two sketches of one speaker. Agreements are products in this unit."""
        self.width, self.fact = _SIDE**2 + self._sketcher.width + 1, f"{VOICEPRINT} {self._sketcher.digest}"

    def windows(self, samples: Float32) -> Float64:
        vectors, moments, crispness = self._sketcher.sketches(samples)
        return np.column_stack(
            [moments.reshape(-1, _SIDE**2) * _SMALL, vectors, np.full(len(vectors), crispness * _SMALL)]
        )

    def _between(self, a: Float64, b: Float64) -> Float64:
        """The mean agreement of a window of one with a window of the other."""
        products = np.einsum("...d,...d", a[_SKETCH], b[_SKETCH])
        return np.asarray(products / self._usual / np.maximum(a[_COUNT] * b[_COUNT], 1))

    def _within(self, *sides: Float64) -> Float64:
        """The mean agreement of two windows of the same side. Few windows leave it near 1."""
        products = sum(np.einsum("...d,...d", own[_SKETCH], own[_SKETCH]) - own[_COUNT] for own in sides)
        pairs = sum(own[_COUNT] * (own[_COUNT] - 1) for own in sides)
        return np.asarray((products / self._usual + 6) / (pairs + 6))

    def likeness(self, a: Float64, b: Float64) -> Float64:
        """Less what chance, and a sound that the outsiders lack, may have added to it."""
        within = np.sqrt(np.maximum(self._within(a), 0.3) * np.maximum(self._within(b), 0.3))
        chance = 0.6 / np.sqrt(np.maximum(a[_COUNT] * b[_COUNT], 1)) - 0.04
        return np.asarray((self._between(a, b) - chance) / within - 2 * np.maximum(within - _FOREIGN, 0))

    def share(self, a: Float64, b: Float64, limit: Limit) -> Float64:
        """Two quite unlike voices get about a half."""
        m, n = np.maximum(a[_COUNT], 1), np.maximum(b[_COUNT], 1)
        blur = np.abs(a[_CRISPNESS] / m - b[_CRISPNESS] / n) / _SMALL
        least = (
            limit.least
            + limit.within * self._within(a, b)
            + limit.timbre * np.log(_distance(a, b) / _USUAL_DISTANCE)
            - limit.short_side * np.sqrt(1 / m + 1 / n)
            - limit.short_sides / np.sqrt(m * n)
            - limit.blur * (blur.clip(_USUAL_BLUR, _MOST_BLUR) - _USUAL_BLUR)
        )
        return np.where(a[_COUNT] * b[_COUNT] > 0, 1 + 2.5 * (self._between(a, b) - least), 1)

    def recording_share(self, recording: Float64, rest: Float64) -> Float64:
        return self.share(recording, rest, self._limits.recording)

    def part_share(self, part: Float64, rest: Float64) -> Float64:
        return self.share(part, rest, self._limits.part)

    def mixed_share(self, part: Float64, *, recording: Float64, everything: Float64) -> Float64:
        """A part that sounds like the rest of its recording is no second voice."""
        beside = self.share(part, recording - part, self._limits.same_session)
        return np.maximum(self.part_share(part, everything - part), beside)

    def group_share(self, group: Float64, rest: Float64) -> Float64:
        return self.share(group, rest, self._limits.group)
