"""Cutting a recording wherever the voice may change: at pauses, and where the embeddings differ most."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.base.machine import Mapper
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
_LOOKAHEAD = 2 * _HALF + _CONTEXT + _REACH
_QUIET_DB, _LOUDNESS_STEPS = 30, 40
_PAUSE_STEPS = 6


class Piece(NamedTuple):
    """Of one voice, if it is speech."""

    start_s: float
    samples: Float32
    embedding: Float64
    """The sum of its windows'."""
    before_a_pause: bool


class _Step(NamedTuple):
    """Of a run of sound."""

    number: int
    samples: Float32
    window: list[Float32]
    """The steps of the window that ends with this one, or none. Only every second window is embedded."""


class _Runs:
    """Leaves out pauses of 1.5 s or more. The end of a run of sound is marked by None."""

    def __init__(self) -> None:
        self._powers: deque[float] = deque(maxlen=_LOUDNESS_STEPS)
        self._window: deque[Float32] = deque(maxlen=2 * _HALF)
        self._quiet: list[Float32] = []
        """The steps since the last loud one."""
        self._pushed = self._first = self._next = 0

    def _sounding(self, step: Float32) -> _Step:
        self._window.append(step)
        self._next += 1
        heard = len(self._window) == 2 * _HALF and (self._next - self._first) % 2 == 0
        return _Step(self._next - 1, step, [*self._window] if heard else [])

    def push(self, step: Float32) -> list[_Step | None]:
        self._powers.append(power := float(np.var(step)))
        self._pushed += 1
        if power <= max(self._powers) * 10 ** (-_QUIET_DB / 10):
            self._quiet = [*self._quiet[-_PAUSE_STEPS:], step]
            return self.finish() if len(self._quiet) == _PAUSE_STEPS else []
        if not self._window:  # A soft start belongs to the speech, unless it is digital silence.
            self._quiet = [own for own in self._quiet[-1:] if own.any()]
            self._first = self._next = self._pushed - 1 - len(self._quiet)
        steps, self._quiet = [*self._quiet, step], []
        return [*map(self._sounding, steps)]

    def finish(self) -> list[_Step | None]:
        if not self._window:
            return []
        soft_end = [self._sounding(own) for own in self._quiet[:1] if own.any()]
        self._window.clear()
        return [*soft_end, None]


class Cutter:
    """Holds the steps from the last cut on. A pause ends a run of sound, and so a piece."""

    def __init__(self, encoder: Embedder) -> None:
        self._encoder, self._framer, self._nothing = encoder, encoder.framer, np.zeros(encoder.width)
        self._runs = _Runs()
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

    def _take(self, steps: list[_Step | None], mapper: Mapper) -> Iterator[Piece]:
        """Other threads embed the later windows while the caller works on a piece."""
        windows = mapper(self._embedding, [own.window if own else [] for own in steps])
        for step, window in zip(steps, windows, strict=True):
            if step is None:
                yield from self._cuts(self._end - 2 * _HALF)
                yield self._piece(self._end, before_a_pause=True)
                continue
            if not self._steps:
                self._start_run(step.number)
            self._steps[step.number], self._end = step.samples, step.number + 1
            if step.window:
                self._place(window, self._end - _HALF)
            yield from self._cuts(self._end - _LOOKAHEAD)

    def push(self, steps: Iterable[Float32], mapper: Mapper) -> Iterator[Piece]:
        return self._take([own for step in steps for own in self._runs.push(step)], mapper)

    def finish(self) -> Iterator[Piece]:
        """The rest of the run of sound."""
        return self._take(self._runs.finish(), map)
