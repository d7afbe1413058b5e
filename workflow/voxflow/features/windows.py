"""Sliding windows, as spans: over the time of the audio, or over the frames that a system keeps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float64, Ints

STEP_S = 0.01
"""Windows of audio time slide by this much, whatever a system's hop."""
_LEAST_COMMON_STEP_S = 0.1
_ROUNDING_S = 1e-7


class Extent(NamedTuple):
    """Where a recording has sound."""

    duration_s: float
    gaps_s: Sequence[Sequence[float]] = ()
    """Start and end of each run of digital silence, which windows pass over."""

    def steps_s(self) -> Float64:
        """The centre of each whole step."""
        centres_s = (np.arange(int(self.duration_s / STEP_S + 1e-6)) + 0.5) * STEP_S
        return centres_s[np.searchsorted(np.ravel(self.gaps_s), centres_s) % 2 == 0]


def sliding_windows(centres_s: Float64, *, step_s: float, seconds: float) -> Float64:
    """The span of each run of steps or frames that lasts `seconds`: (T,) -> (windows, 2)."""
    lasts_s = centres_s[max(1, round(round(seconds / step_s, 9))) - 1 :]
    return np.column_stack([centres_s[: len(lasts_s)] - step_s / 2, lasts_s + step_s / 2])


def common_step(seconds: float, *, step_s: float) -> int:
    """The n of every n-th window, which is all that an encoder takes: they overlap by half at most."""
    return math.ceil(round(max(seconds / 2, _LEAST_COMMON_STEP_S) / step_s, 9))


def frame_ranges(centres_s: Float64, spans_s: Float64, *, hop_s: float) -> Ints:
    """A frame is in the span [start, end) that holds its centre. A span shorter than a hop grows to one."""
    margins_s = np.maximum(hop_s - (spans_s[:, 1:] - spans_s[:, :1]), 0) * (-0.5, 0.5)
    return centres_s.searchsorted(spans_s + margins_s - _ROUNDING_S)
