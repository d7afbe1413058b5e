"""Spans of a recording in seconds, and the frames of a stream that lie in them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.config.features import Features, FrontEnd
from voxflow.config.model import SpanScorer

WHOLE_SPAN = np.array([[0, np.inf]])
_ROUNDING_S = 1e-7


class Timed(NamedTuple):
    """One stream's frames of one recording."""

    frames: Float32
    centres_s: Float64
    hop_s: float

    @property
    def kept_s(self) -> float:
        return len(self.frames) * self.hop_s


def timed(features: Features, front_end: FrontEnd) -> Timed:
    return Timed(features.frames, features.positions / front_end.rate, front_end.hop_ms / 1000)


def end_to_end(frames: Float32, front_end: FrontEnd) -> Timed:
    """Frames of several recordings as if they were one, without what was dropped between them."""
    hop_s = front_end.hop_ms / 1000
    return Timed(frames, (np.arange(len(frames)) + 0.5) * hop_s, hop_s)


def _frame_ranges(stream: Timed, spans_s: Float64) -> Ints:
    """A frame is in the span [start, end) that holds its centre. A span shorter than a hop grows to one."""
    margins_s = np.maximum(stream.hop_s - (spans_s[:, 1:] - spans_s[:, :1]), 0) * (-0.5, 0.5)
    return stream.centres_s.searchsorted(spans_s + margins_s - _ROUNDING_S)


def score_spans(
    scorer: SpanScorer, stream: Timed, blocks: Sequence[Float64], *, speakers: int
) -> Iterator[tuple[Float64, Ints]]:
    """Each block's scores (speakers, trials) and frames (trials,). A span without a frame scores 0."""
    ranges = [_frame_ranges(stream, spans_s) for spans_s in blocks]
    counts = [own[:, 1] - own[:, 0] for own in ranges]
    filled = [own[frames > 0] for own, frames in zip(ranges, counts, strict=True) if frames.any()]
    found = scorer(stream.frames, filled) if filled else iter(())

    def take(frames: Ints) -> tuple[Float64, Ints]:
        if frames.all():
            return np.ascontiguousarray(next(found), np.float64), frames
        scores = np.zeros((speakers, len(frames)))
        if frames.any():
            scores[:, frames > 0] = next(found)
        return scores, frames

    return map(take, counts)  # Unlike a generator, it holds no block while it waits for the next call.
