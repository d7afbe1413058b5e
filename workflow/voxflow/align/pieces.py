"""Choosing what the decoder hears, in pieces short enough to keep time linear and memory bounded."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voxflow.align.sphinx import FRAMES_PER_S, HOP, Segment
from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.errors import VoxflowError

LONGEST = 30 * FRAMES_PER_S
# A longer recording is cut between these frames of a piece; the rest of the piece is look-ahead.
_EARLIEST_CUT = 10 * FRAMES_PER_S
_LATEST_CUT = 25 * FRAMES_PER_S
_QUIET_DB = 35
_PAUSE_MARGIN = FRAMES_PER_S // 2


@dataclass(frozen=True, slots=True)
class Speech:
    """A recording less its digital silence and the middle of its long pauses.

    The decoder subtracts each piece's mean spectrum, so it would hear phones in a piece of mere room noise.
    """

    frames: Float32  # (all frames, HOP), a view of the samples
    kept: Ints  # the rows of `frames` to decode
    energy: Float64  # of each kept frame

    def __len__(self) -> int:
        return len(self.kept)

    def piece(self, start: int, end: int) -> Float32:
        return self.frames[self.kept[start:end]]


def sounding_span(samples: Float32) -> tuple[int, int]:
    """The start and end, in samples, of what lies between leading and trailing zeros."""
    start = _leading_zeros(samples)
    return start, len(samples) - _leading_zeros(samples[start:][::-1])


def find_speech(samples: Float32) -> Speech:
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    energy = np.empty(len(frames))
    for start in range(0, len(frames), LONGEST):
        block = frames[start : start + LONGEST]
        if not np.isfinite(block).all():
            raise VoxflowError("The audio holds samples that are not finite numbers. Export it again.")
        energy[start : start + LONGEST] = block.var(axis=1, dtype=np.float64)
    kept = np.flatnonzero(energy)
    if len(kept):
        loud = energy[kept] > np.percentile(energy[kept], 99) * 10 ** (-_QUIET_DB / 10)
        kept = kept[_moving_sum(loud.astype(np.float64), reach=_PAUSE_MARGIN) > 0]
    return Speech(frames, kept, energy[kept])


def cut_at_quiet(speech: Speech) -> Iterator[tuple[int, int]]:
    """The start and end frame of each piece."""
    start = 0
    while len(speech) - start > LONGEST:
        nearby = _moving_sum(speech.energy[start : start + LONGEST], reach=10)
        end = start + _EARLIEST_CUT + int(nearby[_EARLIEST_CUT:_LATEST_CUT].argmin())
        yield start, end
        start = end
    if start < len(speech):
        yield start, len(speech)


def cut_between_words(words: list[Segment]) -> tuple[int, int] | None:
    """The middle of the longest pause where a cut is allowed, and the number of words before it."""
    starts = np.maximum([0, *(word.end for word in words)], _EARLIEST_CUT)
    ends = np.minimum([*(word.start for word in words), LONGEST], _LATEST_CUT)
    count = int((ends - starts).argmax())
    if ends[count] < starts[count]:
        return None
    return int(starts[count] + ends[count]) // 2, count


def _leading_zeros(samples: Float32) -> int:
    step = LONGEST * HOP
    for start in range(0, len(samples), step):
        sounding = samples[start : start + step] != 0
        if sounding.any():
            return start + int(sounding.argmax())
    return len(samples)


def _moving_sum(values: Float64, *, reach: int) -> Float64:
    return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach]
