"""Spans of a recording in seconds, and the frames or embeddings of a stream that lie in them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.config.features import Features, FrontEnd
from voxflow.config.model import SpanScorer
from voxflow.features.embedder import Embedder
from voxflow.features.windows import frame_ranges

WHOLE_SPAN = np.array([[0, np.inf]])
Embed = Callable[[Ints], Float32]
"""(trials, 2) ranges of frames -> (trials, D) embeddings."""


class Timed(NamedTuple):
    """One stream's frames of one recording."""

    frames: Float32
    centres_s: Float64
    hop_s: float
    embed: Embed | None = None
    """If it is set, the model scores what it gives in place of the frames."""

    @property
    def kept_s(self) -> float:
        return len(self.centres_s) * self.hop_s

    def whole_embedding(self) -> Float32 | None:
        count = len(self.centres_s)
        return self.embed(np.array([[0, count]]))[0] if self.embed and count else None


def _embedding(framed: Features, front_end: Embedder) -> Embed:
    """The last range is remembered, since a bank asks for the whole recording twice."""
    embed = functools.lru_cache(maxsize=1)(lambda start, end: front_end.embed(framed.frames[start:end]))
    return lambda ranges: np.array([embed(*own) for own in ranges.tolist()], np.float32)


def _looking_up(pieces: Features, windows: Sequence[Features]) -> Embed:
    """A range that was not embedded as a window takes the mean of the pieces, by its share of each."""
    known = {
        (start, end): row
        for own in windows
        for (start, end), row in zip(np.asarray(own.ranges).tolist(), own.frames, strict=True)
    }
    starts, ends = np.asarray(pieces.ranges).T

    def from_pieces(ranges: Ints) -> Float64:
        overlaps = np.minimum(ends, ranges[:, 1:]) - np.maximum(starts, ranges[:, :1])
        shares = np.maximum(overlaps, 0) / (ends - starts)
        return shares @ pieces.frames / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)

    def embed(ranges: Ints) -> Float32:
        rows = [known.get((start, end)) for start, end in ranges.tolist()]
        others = iter(from_pieces(ranges[[row is None for row in rows]]))
        return np.array([next(others) if row is None else row for row in rows], np.float32)

    return embed


def timed(features: Features, front_end: FrontEnd, windows: Sequence[Features] = ()) -> Timed:
    """An embedder's features are its embeddings, with those of any `windows`; or else its framer's frames."""
    stream = Timed(features.frames, features.positions / front_end.rate, front_end.hop_ms / 1000)
    if features.ranges is not None:
        return stream._replace(embed=_looking_up(features, windows))
    if isinstance(front_end, Embedder) and front_end.embeds:
        return stream._replace(embed=_embedding(features, front_end))
    return stream


def without_gaps(features: Features, front_end: FrontEnd) -> Timed:
    """As if nothing had been dropped between the frames."""
    stream = timed(features, front_end)
    return stream._replace(centres_s=(np.arange(len(stream.centres_s)) + 0.5) * stream.hop_s)


def _scores(scorer: SpanScorer, stream: Timed, blocks: Sequence[Ints]) -> Iterator[Float64]:
    if stream.embed:
        for ranges in blocks:
            yield from scorer(stream.embed(ranges), [np.arange(len(ranges))[:, None] + (0, 1)])
    else:
        yield from scorer(stream.frames, blocks)


def score_spans(
    scorer: SpanScorer, stream: Timed, blocks: Sequence[Float64], *, speakers: int
) -> Iterator[tuple[Float64, Ints]]:
    """Each block's scores (speakers, trials) and frames (trials,). A span without a frame scores 0."""
    ranges = [frame_ranges(stream.centres_s, spans_s, hop_s=stream.hop_s) for spans_s in blocks]
    counts = [own[:, 1] - own[:, 0] for own in ranges]
    filled = [own[frames > 0] for own, frames in zip(ranges, counts, strict=True) if frames.any()]
    found = _scores(scorer, stream, filled)

    def take(frames: Ints) -> tuple[Float64, Ints]:
        if frames.all():
            return np.ascontiguousarray(next(found), np.float64), frames
        scores = np.zeros((speakers, len(frames)))
        if frames.any():
            scores[:, frames > 0] = next(found)
        return scores, frames

    return map(take, counts)  # Unlike a generator, it holds no block while it waits for the next call.
