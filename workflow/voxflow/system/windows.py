"""Sums of frame scores over windows that slide by one frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.base.jit import kernel

_BLOCK_FLOATS = 1 << 19
_LEAST_BLOCK = 128


@kernel("void(float64[:, :], float32[:, ::1], float64[:, ::1])")
def _continue_sums(tail: Float64, frame_scores: Float32, out: Float64) -> None:
    kept = tail.shape[1]
    for s in range(len(out)):
        old, scores, head, new = tail[s], frame_scores[s], out[s], out[s, kept:]
        for t in range(kept):
            head[t] = old[t]
        total = old[kept - 1]
        for t in range(len(scores)):
            total += scores[t]
            new[t] = total


class SlidingWindows:
    """Takes frame scores a batch at a time, and keeps only the cumulative sums that later windows need."""

    def __init__(self, *, speakers: int, lengths: Sequence[int]) -> None:
        self._lengths = lengths
        self._tail = np.zeros((speakers, 1))

    def add(self, frame_scores: Float32) -> Iterator[tuple[int, Float64]]:
        """(speakers, T) -> blocks of the windows that end in it: a length's index, (speakers, windows)."""
        speakers, kept = self._tail.shape
        sums = np.empty((speakers, kept + frame_scores.shape[1]))
        _continue_sums(self._tail, np.ascontiguousarray(frame_scores), sums)
        self._tail = sums[:, -max(self._lengths) :]
        step = max(_LEAST_BLOCK, _BLOCK_FLOATS // speakers)
        for index, length in enumerate(self._lengths):
            for first in range(max(kept, length), sums.shape[1], step):
                ends = sums[:, first : first + step]
                yield index, ends - sums[:, first - length : first - length + ends.shape[1]]
