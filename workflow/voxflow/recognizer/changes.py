"""Cutting a recording wherever the voice may change: at pauses, and where the embeddings differ most."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.base.machine import Mapper
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit
from voxflow.recognizer.pauses import Runs, Step

STEP_S = 0.25
_HALF = 2
"""A window has this many steps on each side of a boundary between steps."""
_CONTEXT = 3
"""Windows on each side of a boundary that are compared."""
_REACH = 3
"""A cut is the best place within this many steps, so that pieces last a second or more."""
_LONGEST = 24
"""A steady sound has no best place."""
_LOOKAHEAD = 2 * _HALF + _CONTEXT + _REACH
_PAUSE_STEPS = 6


class Piece(NamedTuple):
    """Of one voice, if it is speech."""

    start_s: float
    samples: Float32
    embedding: Float64
    """The sum of its windows'."""
    before_a_pause: bool


class Cutter:
    """Holds the steps from the last cut on. A pause ends a run of sound, and so a piece."""

    def __init__(self, encoder: Embedder) -> None:
        self._encoder, self._framer, self._nothing = encoder, encoder.framer, np.zeros(encoder.width)
        self._runs = Runs(step_s=STEP_S, pause_steps=_PAUSE_STEPS, soft_steps=1)
        self._latest: list[Float32] = []
        """The start of the next window."""
        self._start_run(0)

    def _start_run(self, first: int) -> None:
        self._steps: dict[int, Float32] = {}
        self._windows: dict[int, Float64] = {}
        self._cut = self._end = self._judged = first

    def _embedding(self, steps: list[Float32]) -> Float64:
        frames = self._framer.extract(np.concatenate(steps)).frames if steps else ()
        return self._encoder.embed(np.asarray(frames)).astype(np.float64) if len(frames) else self._nothing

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
        steps = [self._steps.pop(k) for k in range(self._cut, end)]
        embedding, samples = embedding if embedding.any() else self._embedding(steps), np.concatenate(steps)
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

    def _place(self, window: Float64, boundary: int) -> None:
        """The window that was passed over is mostly audio of its neighbours, and gets their mean."""
        self._windows[boundary] = window
        if boundary - 2 in self._windows:
            self._windows[boundary - 1] = (self._windows[boundary - 2] + window) / 2

    def _window(self, step: Step | None) -> list[Float32]:
        """The steps of the window that ends with this one, or none. Only every second window is embedded."""
        window = self._latest = [*self._latest, step.samples] if step else []
        if len(window) < 2 * _HALF:
            return []
        self._latest = window[2:]
        return window

    def _take(self, steps: list[Step | None], mapper: Mapper) -> Iterator[Piece]:
        """Other threads embed the later windows while the caller works on a piece."""
        windows = [*map(self._window, steps)]
        for step, window, embedding in zip(steps, windows, mapper(self._embedding, windows), strict=True):
            if step is None:
                yield from self._cuts(self._end - 2 * _HALF)
                yield self._piece(self._end, before_a_pause=True)
                continue
            if not self._steps:
                self._start_run(step.number)
            self._steps[step.number], self._end = step.samples, step.number + 1
            if window:
                self._place(embedding, self._end - _HALF)
            yield from self._cuts(self._end - _LOOKAHEAD)

    def push(self, steps: Iterable[Float32], mapper: Mapper) -> Iterator[Piece]:
        return self._take([own for step in steps for own in self._runs.push(step)], mapper)

    def finish(self) -> Iterator[Piece]:
        """The rest of the run of sound."""
        return self._take(self._runs.finish(), map)
