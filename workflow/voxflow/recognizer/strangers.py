"""The voices of one recording, as sketches tell them apart. Each is a stranger until it gets a name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voxflow.audio import resample
from voxflow.base.arrays import Float32, Float64
from voxflow.config.features import WIDEBAND_HZ
from voxflow.recognizer.sketch_ears import Limit, SketchEar
from voxflow.recognizer.stream import MOST_TALKERS
from voxflow.recognizer.voiceprints import counted
from voxflow.recognizer.voices import is_narrow

_SAME_TURN = Limit(0.52, within=0.06, timbre=0.26, short_side=0.44, short_sides=0, blur=0)
_SAME_VOICE = Limit(0.44, within=0.13, timbre=0.27, short_side=0.58, short_sides=0, blur=0)
_BETTER_BY, _BARELY, _SURELY = 0.4, 0, 1.35
"""Shares of those limits."""


@dataclass(slots=True, eq=False)
class Present:
    """A voice as it sounds in this recording."""

    speaker: str | None
    stranger: int | None
    voiceprint: Float64


class Strangers:
    def __init__(self, numbers: Iterator[int], *, rate: int, content_rate: int) -> None:
        self._numbers, self._rate, self._content_rate = numbers, rate, content_rate
        self._ear = SketchEar(narrow=False)
        self._has_heard_speech = False
        self._voices: list[Present] = []

    def voiceprint(self, samples: Float32) -> Float64 | None:
        """None unless it is speech. The first speech of a recording decides the band."""
        samples = resample(samples, rate=self._rate, to_rate=WIDEBAND_HZ)
        if not self._has_heard_speech:
            self._ear = SketchEar(narrow=is_narrow(samples, content_rate=self._content_rate))
        windows = self._ear.windows(samples)
        self._has_heard_speech |= len(windows) > 0
        return counted(windows) if len(windows) else None

    def _same_turn(self, a: Float64, b: Float64) -> float:
        return float(self._ear.share(a, b, _SAME_TURN))

    def sameness(self, a: Float64, b: Float64) -> Float64:
        """From 1 on, two voiceprints pass for one voice. Either may be rows of them."""
        return self._ear.share(a, b, _SAME_VOICE)

    def closest(self, voiceprint: Float64, *, unnamed: bool = False) -> Present | None:
        """None unless one is close enough to be the same."""
        voices = (own for own in self._voices if not (unnamed and own.speaker))
        shares = {own: float(self.sameness(voiceprint, own.voiceprint)) for own in voices}
        return max((own for own in shares if shares[own] >= 1), key=shares.__getitem__, default=None)

    def goes_on(self, turn: Float64, piece: Float64) -> bool:
        """A short turn is known better by the earlier speech of its voice."""
        voice, rival = self.closest(turn), self.closest(piece)
        if rival and (rival is voice or (not voice and self._is_a_lapse(turn, rival))):
            return True
        own = self._same_turn(piece, turn + voice.voiceprint if voice else turn)
        theirs = self._same_turn(piece, rival.voiceprint) if rival else 0
        return own >= max(1, theirs - _BETTER_BY)

    def _is_a_lapse(self, turn: Float64, following: Present) -> bool:
        """Whether a second or so that is like nobody interrupts one voice, and is not too unlike that."""
        amid = turn[-1] == 1 and following is self._voices[-1]
        return bool(amid and self.sameness(turn, following.voiceprint) >= _BARELY)

    def remember(self, voiceprint: Float64, speaker: str | None) -> Present:
        """The voice that this speech now belongs to. It takes in any stranger who proves to be the same."""
        named = next((own for own in self._voices if own.speaker == speaker), None)
        voice = named if speaker else self.closest(voiceprint, unnamed=True)
        voice = voice or Present(speaker, None if speaker else next(self._numbers), np.zeros_like(voiceprint))
        voice.voiceprint += voiceprint
        others = []
        for own in (own for own in self._voices if own is not voice):
            if own.speaker or self.sameness(own.voiceprint, voice.voiceprint) < _SURELY:
                others.append(own)
                continue
            if not voice.speaker and own.voiceprint[-1] > voice.voiceprint[-1]:
                voice.stranger = own.stranger
            voice.voiceprint += own.voiceprint
        self._voices = [*others, voice][-MOST_TALKERS:]
        return voice
