"""Cutting a recording wherever the voice may change: at pauses, and where the embeddings differ most."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit

STEP_S = 0.25
_HALF = 2
"""A window has this many steps on each side of a boundary between steps."""
_CONTEXT = 3
"""Windows on each side of a boundary that are compared."""
_REACH = 3
"""A cut is the best place within this many steps, so that pieces last a second or more."""
_LONGEST = 24
"""A steady sound has no best place."""
_LOOKAHEAD = 2 * _HALF + _CONTEXT - 1 + _REACH
_QUIET_DB, _LOUDNESS_STEPS = 30, 40
_PAUSE_STEPS = 6


class Piece(NamedTuple):
    """Of one voice, if it is speech."""

    start_s: float
    samples: Float32
    embedding: Float64
    """The sum of its windows'."""
    before_a_pause: bool


class Cutter:
    """Holds the steps from the last cut on. A pause of 1.5 s ends a run of sound, and so a piece."""

    def __init__(self, encoder: Embedder) -> None:
        self._encoder, self._nothing = encoder, np.zeros(encoder.width)
        self._powers: deque[float] = deque(maxlen=_LOUDNESS_STEPS)
        self._pushed = 0
        self._quiet: list[Float32] = []
        """The steps since the last loud one."""
        self._start_run()

    def _start_run(self) -> None:
        self._steps: dict[int, Float32] = {}
        self._windows: dict[int, Float64] = {}
        self._cut = self._end = self._judged = 0

    def _embedding(self, first: int, end: int) -> Float64:
        frames = self._encoder.framer.extract(
            np.concatenate([self._steps[k] for k in range(first, end)])
        ).frames
        return self._encoder.embed(frames).astype(np.float64) if len(frames) else self._nothing

    def _sum(self, first: int, last: int) -> Float64:
        """Of the windows round these boundaries."""
        return sum((self._windows[k] for k in range(first, last + 1) if k in self._windows), self._nothing)

    def _likeness(self, boundary: int) -> float:
        """Of what comes before and after. 1 where either has no window."""
        before = self._sum(boundary - _HALF - _CONTEXT + 1, boundary - _HALF)
        after = self._sum(boundary + _HALF, boundary + _HALF + _CONTEXT - 1)
        return float(unit(before) @ unit(after)) if before.any() and after.any() else 1

    def _piece(self, end: int, *, before_a_pause: bool) -> Piece:
        embedding = self._sum(self._cut + _HALF, end - _HALF)
        embedding = embedding if embedding.any() else self._embedding(self._cut, end)
        samples = np.concatenate([self._steps.pop(k) for k in range(self._cut, end)])
        piece, self._cut = Piece(self._cut * STEP_S, samples, embedding, before_a_pause), end
        self._windows = {k: own for k, own in self._windows.items() if k > end - _LOOKAHEAD}
        return piece

    def _cuts(self, until: int) -> Iterator[Piece]:
        for boundary in range(self._judged + 1, until + 1):
            self._judged, length = boundary, boundary - self._cut
            near = [self._likeness(k) for k in range(boundary - _REACH, boundary + _REACH + 1)]
            is_best = np.argmin(near) == _REACH and near[_REACH] < 1
            if (is_best and length >= 2 * _HALF) or length >= _LONGEST:
                yield self._piece(boundary, before_a_pause=False)

    def _extend(self, step: Float32) -> None:
        self._steps[self._end], self._end = step, self._end + 1
        if self._end - 2 * _HALF >= self._cut:
            self._windows[self._end - _HALF] = self._embedding(self._end - 2 * _HALF, self._end)

    def push(self, step: Float32) -> Iterator[Piece]:
        self._powers.append(power := float(np.var(step)))
        self._pushed += 1
        if power <= max(self._powers) * 10 ** (-_QUIET_DB / 10):
            self._quiet = [*self._quiet[-_PAUSE_STEPS:], step]
            if len(self._quiet) == _PAUSE_STEPS:
                yield from self.finish()
            return
        if not self._steps:  # A soft start belongs to the speech, unless it is digital silence.
            self._quiet = [own for own in self._quiet[-1:] if own.any()]
            self._cut = self._end = self._judged = self._pushed - 1 - len(self._quiet)
        for own in (*self._quiet, step):
            self._extend(own)
        self._quiet = []
        yield from self._cuts(self._end - _LOOKAHEAD)

    def finish(self) -> Iterator[Piece]:
        """The rest of the run of sound."""
        if self._steps:
            if self._quiet and self._quiet[0].any():
                self._extend(self._quiet[0])
            yield from self._cuts(self._end - 2 * _HALF)
            yield self._piece(self._end, before_a_pause=True)
            self._start_run()
