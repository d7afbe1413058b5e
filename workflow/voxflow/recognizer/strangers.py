"""Telling apart, without an encoder, the voices in the turns that get no name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxflow.audio import resample
from voxflow.base.arrays import Float32, Float64
from voxflow.config.features import WIDEBAND_HZ
from voxflow.recognizer.answers import Turn
from voxflow.recognizer.sketch_ears import SketchEar
from voxflow.recognizer.sketches import WINDOW_S
from voxflow.recognizer.stream import MOST_TALKERS
from voxflow.recognizer.voiceprints import counted
from voxflow.recognizer.voices import is_narrow

_SAME_TURN, _SAME_STRANGER = 0.8, 0.3
"""A turn is cut readily, since parts of one voice get one number and are joined again."""
_MOST_BLOCKS = 20


class _Block(NamedTuple):
    start_s: float
    voiceprint: Float64


def _parts(ear: SketchEar, blocks: Sequence[_Block]) -> list[Sequence[_Block]]:
    """Cut where what comes before is least like what follows, and so on in each part."""
    before = np.cumsum([own.voiceprint for own in blocks], axis=0)
    shares = ear.share(before[:-1], before[-1] - before[:-1], least=_SAME_TURN)
    if shares.min(initial=1) >= 1:
        return [blocks]
    cut = int(shares.argmin()) + 1
    return _parts(ear, blocks[:cut]) + _parts(ear, blocks[cut:])


class Strangers:
    """Hears one turn without a name at a time, and gives it back in parts with numbers."""

    def __init__(self, numbers: Iterator[int], *, rate: int, content_rate: int) -> None:
        self._numbers, self._rate, self._content_rate = numbers, rate, content_rate
        self._ear: SketchEar | None = None
        self._voiceprints: dict[int, Float64] = {}
        self._steps: list[tuple[float, Float32]] = []
        self._blocks: list[_Block] = []
        self._open: Turn | None = None

    def _end_block(self) -> SketchEar:
        """The first block of a recording decides the band."""
        samples = np.concatenate([own for _, own in self._steps])
        samples = resample(samples, rate=self._rate, to_rate=WIDEBAND_HZ)
        ear = self._ear = self._ear or SketchEar(narrow=is_narrow(samples, content_rate=self._content_rate))
        self._blocks.append(_Block(self._steps[0][0], counted(ear.windows(samples))))
        self._steps = []
        return ear

    def _number(self, ear: SketchEar, heard: Float64) -> int | None:
        """None for too little speech to tell."""
        if not heard[-1]:
            return None
        known = self._voiceprints
        alike = [k for k, own in known.items() if ear.share(heard, own, least=_SAME_STRANGER) >= 1]
        number = max(alike, key=lambda k: float(ear.likeness(heard, known[k])), default=0)
        number = number or next(self._numbers)
        known[number] = heard + known.pop(number, 0)
        self._voiceprints = dict([*known.items()][-MOST_TALKERS:])
        return number

    def _numbered(self, turn: Turn) -> Iterator[Turn]:
        """All parts up to the last, which stays open."""
        ear = self._end_block()
        for part in _parts(ear, self._blocks):
            number = self._number(ear, np.sum([own.voiceprint for own in part], axis=0))
            if self._open is None or number not in (None, self._open.stranger):
                if self._open:
                    yield replace(self._open, end_s=part[0].start_s)
                self._open = replace(turn, start_s=part[0].start_s, stranger=number)
        self._blocks = []

    def hear(self, step: Float32, *, start_s: float, turn: Turn) -> Iterator[Turn]:
        """A step of the `turn` that is going on. Gives the parts of it that are known to have ended."""
        if sum(len(own) for _, own in self._steps) >= WINDOW_S * self._rate:
            if len(self._blocks) < _MOST_BLOCKS:
                self._end_block()
            else:
                yield from self._numbered(turn)
        self._steps.append((start_s, step))

    def end(self, turn: Turn) -> Iterator[Turn]:
        """The remaining parts."""
        yield from self._numbered(turn)
        assert self._open
        last, self._open = self._open, None
        yield replace(last, end_s=turn.end_s)
