"""Cutting a recording, without an encoder, at pauses and wherever the voice may change.

A cut is where two Gaussians explain the cepstra on its two sides best, as compared with one for both.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.config.features import WIDEBAND_HZ
from voxflow.features.mfcc import Mfcc
from voxflow.recognizer.pauses import Runs, Step

STEP_S = 0.1
_CONTEXT = 20
"""Steps on each side of a boundary that are compared."""
_REACH = 6
"""A cut is the best place within this many steps."""
_LONGEST = 30
"""A steady sound has no best place."""
_PAUSE_STEPS = 12
_CEPSTRA, _FRAME_MS, _HOP_MS = 19, 40, 20
_RIDGE = np.diag(4 / np.arange(1, 1 + _CEPSTRA))


class Piece(NamedTuple):
    """Of one voice, if it is speech."""

    start_s: float
    end_s: float
    samples: Float32
    before_a_pause: bool


def _cost(moments: Float64) -> float:
    """Of the frames under their own Gaussian. `moments` sums the outer products of [frame, 1]."""
    if not (count := moments[-1, -1]):
        return 0
    mean = moments[-1, :-1] / count
    return float(count * np.linalg.slogdet(moments[:-1, :-1] / count - np.outer(mean, mean) + _RIDGE)[1])


class SpectralCutter:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._front_end = Mfcc(
            kind="mfcc",
            sample_rate=rate,
            coefficients=_CEPSTRA,
            filters=48,
            frame_ms=_FRAME_MS,
            hop_ms=_HOP_MS,
            high_hz=0.46 * min(rate, WIDEBAND_HZ),
            mel_break_hz=1000,
            amplitude="energy",
            floor_db=90,
            silence="keep",
            normalize="none",
        )
        self._runs = Runs(step_s=STEP_S, pause_steps=_PAUSE_STEPS, soft_steps=2)
        self._start_run()

    def _start_run(self) -> None:
        self._steps: list[Float32] = []
        """From the last cut on."""
        self._sums = deque([np.zeros((_CEPSTRA + 1, _CEPSTRA + 1))] * (_CONTEXT + 1), 2 * _CONTEXT + 1)
        """Of the moments up to each of the latest boundaries."""
        self._gains: deque[float] = deque(maxlen=2 * _REACH + 1)
        """What a cut would gain, at each of the latest boundaries with their whole context."""
        self._start = 0

    def _piece(self, steps: int, *, before_a_pause: bool) -> Piece:
        samples, self._steps = np.concatenate(self._steps[:steps]), self._steps[steps:]
        start, self._start = self._start, self._start + len(samples)
        return Piece(start / self._rate, self._start / self._rate, samples, before_a_pause)

    def _moments(self, step: Float32) -> Float64:
        """Of the frames that end in this step."""
        overlap = self._steps[-1][-self._rate * (_FRAME_MS - _HOP_MS) // 1000 :] if self._steps else step[:0]
        frames = self._front_end.extract(np.concatenate([overlap, step])).frames
        rows = np.column_stack([frames, np.ones(len(frames))])
        return rows.T @ rows

    def _advance(self, moments: Float64 | float, *, beyond: int = 0) -> Iterator[Piece]:
        """By one step, which may lie this many `beyond` the end of the run."""
        self._sums.append(self._sums[-1] + moments)
        if len(self._sums) > 2 * _CONTEXT:
            first, middle, last = self._sums[0], self._sums[_CONTEXT], self._sums[-1]
            self._gains.append(_cost(last - first) - _cost(middle - first) - _cost(last - middle))
        length = len(self._steps) + beyond - _CONTEXT - _REACH
        if _REACH < length < len(self._steps) - _REACH and (
            np.argmax(self._gains) == _REACH or length >= _LONGEST
        ):
            yield self._piece(length, before_a_pause=False)

    def _end_run(self) -> Iterator[Piece]:
        for beyond in range(1, _CONTEXT):
            yield from self._advance(0, beyond=beyond)
        yield self._piece(len(self._steps), before_a_pause=True)
        self._start_run()

    def _take(self, steps: list[Step | None]) -> Iterator[Piece]:
        for step in steps:
            if step is None:
                yield from self._end_run()
                continue
            if not self._steps:
                self._start = step.number * round(STEP_S * self._rate)
            moments = self._moments(step.samples)
            self._steps.append(step.samples)
            yield from self._advance(moments)

    def push(self, step: Float32) -> Iterator[Piece]:
        return self._take(self._runs.push(step))

    def finish(self) -> Iterator[Piece]:
        """The rest of the run of sound."""
        return self._take(self._runs.finish())
