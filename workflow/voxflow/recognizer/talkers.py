"""Who speaks when, with an encoder: pieces become turns, turns go to talkers, and talkers get names."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.features import speech
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit
from voxflow.recognizer.answers import Identification, Turn
from voxflow.recognizer.changes import STEP_S, Cutter, Piece
from voxflow.recognizer.stream import Follower, Identify

_SAME_TURN, _SAME_TALKER, _BETTER_BY = 0.33, 0.4, 0.08
"""Cosines of embeddings."""
_NAMING_S = 15
"""A talker is named by this much of their speech, after which the name stays."""
_MOST_TALKERS = 50
"""Beyond this, the one who has been silent longest is forgotten, so that memory stays bounded."""


@dataclass(slots=True, eq=False)
class _Speech:
    """One turn, or all that one talker has said."""

    embedding: Float64
    audio: list[Float32] = field(default_factory=list)
    """Its first `_NAMING_S` seconds or so."""
    answer: Identification | None = None
    stranger: int | None = None


class Talkers(Follower):
    step_s = STEP_S

    def __init__(self, identify: Identify, encoder: Embedder, *, strangers: Iterator[int]) -> None:
        """Unknown talkers take their numbers from `strangers`."""
        super().__init__(identify, rate=encoder.rate)
        self._cutter, self._numbers = Cutter(encoder), strangers
        self._talkers: list[_Speech] = []
        self._turn: _Speech | None = None
        self._start_s = self._end_s = 0.0

    def _closest(self, embedding: Float64) -> tuple[_Speech | None, float]:
        cosines = [float(unit(own.embedding) @ unit(embedding)) for own in self._talkers]
        return (self._talkers[np.argmax(cosines)], max(cosines)) if cosines else (None, -1)

    def _add(self, own: _Speech, embedding: Float64, audio: list[Float32]) -> bool:
        """Whether it took more audio."""
        own.embedding, before = own.embedding + embedding, len(own.audio)
        for samples in audio:
            if sum(map(len, own.audio)) < _NAMING_S * self.rate:
                own.audio.append(samples)
        return len(own.audio) > before

    def _goes_on(self, turn: _Speech, piece: Piece) -> bool:
        """A turn that has only begun is known better by its talker's earlier speech."""
        talker, cosine = self._closest(turn.embedding)
        talker = talker if cosine > _SAME_TALKER else None
        own = float(unit(turn.embedding + (talker.embedding if talker else 0)) @ unit(piece.embedding))
        rival, cosine = self._closest(piece.embedding)
        return own > _SAME_TURN and (rival is talker or cosine < own + _BETTER_BY)

    def _end_turn(self) -> Iterator[Turn]:
        turn, self._turn = self._turn, None
        if not turn or not speech.has_speech(np.concatenate(turn.audio)):
            return
        talker, cosine = self._closest(turn.embedding)
        if talker is None or cosine <= _SAME_TALKER:
            talker = _Speech(np.zeros_like(turn.embedding))
        self._talkers = [*(own for own in self._talkers if own is not talker), talker][-_MOST_TALKERS:]
        if self._add(talker, turn.embedding, turn.audio) or talker.answer is None:
            talker.answer = self.identify(np.concatenate(talker.audio))
        name = talker.answer.speaker
        if name is None and talker.stranger is None:
            talker.stranger = next(self._numbers)
        yield Turn(
            self._start_s, self._end_s, name, talker.answer.lead or 0, None if name else talker.stranger
        )

    def _take(self, pieces: Iterator[Piece]) -> Iterator[Turn]:
        for piece in pieces:
            if self._turn and not self._goes_on(self._turn, piece):
                yield from self._end_turn()
            if self._turn is None:
                self._turn, self._start_s = _Speech(np.zeros_like(piece.embedding)), piece.start_s
            self._add(self._turn, piece.embedding, [piece.samples])
            self._end_s = piece.start_s + len(piece.samples) / self.rate
            if piece.before_a_pause:
                yield from self._end_turn()

    def push(self, step: Float32) -> Iterator[Turn]:
        return self._take(self._cutter.push(step))

    def finish(self) -> Iterator[Turn]:
        return self._take(self._cutter.finish())
