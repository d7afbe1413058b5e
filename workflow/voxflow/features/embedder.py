"""Front ends that turn a whole stretch of frames into one vector."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Float32, Ints
from voxflow.config.features import Features, FrontEnd
from voxflow.config.segment import LONGEST_WINDOW_S
from voxflow.features.windows import STEP_S, Extent, common_step, frame_ranges, sliding_windows


class Embedder(FrontEnd):
    """Front ends whose features are embeddings: one vector for a span."""

    piece_s: float = Field(40, ge=0.5, le=120)
    """Longer audio is embedded in equal pieces of at most this length, which bounds the memory."""
    window_s: float | None = Field(None, gt=0, le=LONGEST_WINDOW_S)
    """Embed windows of this length, which overlap by half, in place of pieces. A study sets it by itself for
    the windows of its `segment_s`."""

    @property
    def embeds(self) -> bool:
        return True

    @property
    @abstractmethod
    def framer(self) -> FrontEnd:
        """Gives the frames that are embedded."""

    @abstractmethod
    def embed_piece(self, frames: Float32) -> Float32:
        """(T, filters), T >= 1 -> (D,)."""

    def for_short_windows(self) -> Self:
        """For windows of a second or two, whose limits were chosen with their pauses left in."""
        return self

    def _pieces(self, frames: int) -> Ints:
        edges = np.linspace(0, frames, 1 - (-frames // self.frames_in(self.piece_s))).astype(np.int64)
        return np.column_stack([edges[:-1], edges[1:]])

    def embed(self, frames: Float32) -> Float32:
        """The mean of the pieces' embeddings: (T, filters), T >= 1 -> (D,)."""
        return np.mean([self.embed_piece(frames[a:b]) for a, b in self._pieces(len(frames))], axis=0)

    def encode(self, framed: Features, ranges: Ints | None = None) -> Features:
        """An embedding for each range of the framer's frames; by default, for each piece."""
        ranges = self._pieces(len(framed.frames)) if ranges is None else ranges
        rows = np.array([self.embed(framed.frames[start:end]) for start, end in ranges], np.float32)
        return Features(rows.reshape(-1, self.width), framed.positions, ranges)

    def extract(self, samples: Float32) -> Features:
        framed = self.framer.extract(samples)
        if not self.window_s:
            return self.encode(framed)
        # A step more, since resampling may have cost the last sample of the last window.
        steps_s = Extent(len(samples) / self.rate + STEP_S).steps_s()
        spans_s = sliding_windows(steps_s, step_s=STEP_S, seconds=self.window_s)
        common_s = spans_s[:: common_step(self.window_s, step_s=STEP_S)]
        ranges = frame_ranges(framed.positions / self.rate, common_s, hop_s=self.hop_ms / 1000)
        return self.encode(framed, ranges[ranges[:, 1] > ranges[:, 0]])


def end_to_end(parts: Sequence[Features]) -> Features:
    """Several recordings' features as if they were one's. The positions stay as they are."""
    if not (parts := [own for own in parts if len(own.positions)] or parts):
        return Features(np.empty((0, 0), np.float32), np.empty(0, np.int64))
    firsts = accumulate((len(own.positions) for own in parts), initial=0)
    ranges = [own.ranges + first for own, first in zip(parts, firsts, strict=False) if own.ranges is not None]
    return Features(
        np.concatenate([own.frames for own in parts], dtype=np.float32),
        np.concatenate([own.positions for own in parts]),
        np.concatenate(ranges) if ranges else None,
    )
