"""Models that score each frame alone. A span scores the mean of its frames, found by cumulative sums."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.base.jit import kernel
from voxflow.config.model import Model, SpanScorer

FrameScorer = Callable[[Float32], Float32]
"""(T, D) frames -> (speakers, T) scores; higher is more alike."""

_BATCH_FRAMES = 512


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


@kernel("void(float64[:, ::1], uint32[::1], uint32[::1], float64[::1], float64[::1], float64[:, ::1])")
def _differences(sums: Float64, starts: Ints, ends: Ints, a: Float64, b: Float64, out: Float64) -> None:
    for s in range(len(out)):
        row, means = sums[s], out[s]
        for t in range(len(means)):
            means[t] = (row[ends[t]] - a[t] * row[starts[t]]) * b[t]


class _RunningSums:
    """Takes frame scores a batch at a time, and keeps only the cumulative sums that later spans need."""

    def __init__(self, batches: Iterator[Float32], *, speakers: int) -> None:
        self._batches, self._sums = batches, np.zeros((speakers, 1))
        self._first = self._last = 0
        """The frames that the first and the last column have summed."""

    def means(self, spans: Ints, needed: int, needed_later: int) -> Float64:
        """No span from here on has an edge between 0 and `needed`, and no later one before `needed_later`."""
        starts, ends = spans.T
        while self._last < ends.max():
            scores, first = np.ascontiguousarray(next(self._batches), np.float32), min(needed, self._last)
            tail = self._sums[:, first - self._first :]
            self._sums = np.empty((len(tail), tail.shape[1] + scores.shape[1]))
            _continue_sums(tail, scores, self._sums)
            self._first, self._last = first, self._last + scores.shape[1]
        means = np.empty((len(self._sums), len(spans)))
        firsts, lasts = np.maximum(spans.T - self._first, 0).astype(np.uint32, order="C")
        _differences(self._sums, firsts, lasts, np.sign(starts, dtype=float), 1 / (ends - starts), means)
        if needed_later >= self._last:
            self._sums, self._first = self._sums[:, -1:].copy(), self._last
        return means


def span_means(batches: Iterator[Float32], blocks: Sequence[Ints], *, speakers: int) -> Iterator[Float64]:
    """From a recording's frame scores in batches of (speakers, T), which are never held whole."""
    needed = np.minimum.accumulate([block[block > 0].min() for block in reversed(blocks)]).tolist()[::-1]
    return map(
        _RunningSums(batches, speakers=speakers).means, blocks, needed, [*needed[1:], needed[-1]], strict=True
    )


def span_scorer(score: FrameScorer, *, speakers: int) -> SpanScorer:
    def score_spans(frames: Float32, blocks: Sequence[Ints]) -> Iterator[Float64]:
        batches = np.array_split(frames, -(-len(frames) // _BATCH_FRAMES))
        return span_means(map(score, batches), blocks, speakers=speakers)

    return score_spans


class FrameModel(Model):
    @abstractmethod
    def frame_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> FrameScorer: ...

    def scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> SpanScorer:
        return span_scorer(self.frame_scorer(speakers, background=background), speakers=len(speakers))
