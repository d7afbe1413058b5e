"""Who speaks when, with an encoder: pieces become turns, and each turn gets a name or a number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.base.machine import Mapper
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit
from voxflow.recognizer.answers import Identification, Turn
from voxflow.recognizer.changes import STEP_S, Cutter, Piece
from voxflow.recognizer.stream import MOST_TALKERS, Follower, Identify

_SAME_TURN, _SAME_TALKER, _BETTER_BY, _SURELY_ANOTHER = 0.42, 0.42, 0.08, 0.3
"""Cosines of embeddings."""
_NAMING_S = 15
"""A turn is named by this much of its start."""
_PRESENT_SHARE, _MATCHING_SHARE = 0.85, 0.6
"""Of the threshold: what will do for somebody who has been named already, and who also sounds as they did."""


@dataclass(slots=True, eq=False)
class _Talker:
    """A voice as it sounds in this recording."""

    speaker: str | None
    stranger: int | None
    embedding: Float64


@dataclass(slots=True)
class _OpenTurn:
    start_s: float
    end_s: float
    embedding: Float64
    audio: list[Float32] = field(default_factory=list)


class Talkers(Follower):
    step_s = STEP_S

    def __init__(self, identify: Identify, encoder: Embedder, *, strangers: Iterator[int]) -> None:
        """Unknown talkers take their numbers from `strangers`."""
        super().__init__(identify, rate=encoder.rate)
        self._cutter, self._numbers = Cutter(encoder), strangers
        self._talkers: list[_Talker] = []
        self._turn: _OpenTurn | None = None
        self._held: Turn | None = None
        """One that seemed to end, though what follows it has the same speaker."""

    def _goes_on(self, turn: _OpenTurn, piece: Piece) -> bool:
        """A turn that has only begun is known better by its talker's earlier speech."""
        talker = _closest(self._talkers, turn.embedding)
        own = _cosine(turn.embedding + (talker.embedding if talker else 0), piece.embedding)
        rival = _closest(self._talkers, piece.embedding)
        drawn_away = (
            rival and rival is not talker and _cosine(rival.embedding, piece.embedding) > own + _BETTER_BY
        )
        return own > _SAME_TURN and not drawn_away

    def _name(self, answer: Identification, embedding: Float64) -> str | None:
        if answer.reason != "below the threshold":
            return answer.speaker
        best, closest = answer.candidates[0].speaker, _closest(self._talkers, embedding)
        if all(own.speaker != best for own in self._talkers):
            return None
        share = _MATCHING_SHARE if closest and closest.speaker == best else _PRESENT_SHARE
        return best if (answer.lead or 0) > share * (answer.threshold or 0) else None

    def _named(self, turn: _OpenTurn) -> Turn | None:
        if (answer := self.identify(np.concatenate(turn.audio))).reason == "too little speech":
            return None
        name = self._name(answer, turn.embedding)
        alike = [own for own in self._talkers if own.speaker == name]
        talker = next(iter(alike), None) if name else _closest(alike, turn.embedding)
        talker = talker or _Talker(name, None if name else next(self._numbers), np.zeros_like(turn.embedding))
        talker.embedding += turn.embedding
        self._talkers = [*(own for own in self._talkers if own is not talker), talker][-MOST_TALKERS:]
        return Turn(turn.start_s, turn.end_s, name, answer.lead or 0, talker.stranger)

    def _has_the_voice(self, piece: Piece, turn: Turn) -> bool:
        if turn.speaker is None:
            return _closest(self._talkers, piece.embedding) is self._talkers[-1]
        if _cosine(self._talkers[-1].embedding, piece.embedding) < _SURELY_ANOTHER:
            return False  # Asking the bank would cost another pass of the encoder.
        return self._name(self.identify(piece.samples), piece.embedding) == turn.speaker

    def _end_turn(self, following: Piece | None = None) -> Iterator[Turn]:
        held = self._held
        turn = self._named(self._turn) if self._turn else None
        self._held = self._turn = None
        if held and turn and held.label == turn.label:
            longer = max(held, turn, key=lambda own: own.end_s - own.start_s)
            turn = replace(longer, start_s=held.start_s, end_s=turn.end_s)
            held = None
        if turn and following and self._has_the_voice(following, turn):
            self._held, turn = turn, None
        return filter(None, [held, turn])

    def _take(self, pieces: Iterator[Piece]) -> Iterator[Turn]:
        for piece in pieces:
            if self._turn and not self._goes_on(self._turn, piece):
                yield from self._end_turn(piece)
            turn = self._turn = self._turn or _OpenTurn(piece.start_s, 0, np.zeros_like(piece.embedding))
            turn.embedding += piece.embedding
            turn.end_s = piece.start_s + len(piece.samples) / self.rate
            if piece.start_s - turn.start_s < _NAMING_S:
                turn.audio.append(piece.samples)
            if piece.before_a_pause:
                yield from self._end_turn()

    def push(self, step: Float32) -> Iterator[Turn]:
        return self.push_all([step], map)

    def push_all(self, steps: Iterable[Float32], mapper: Mapper) -> Iterator[Turn]:
        return self._take(self._cutter.push(steps, mapper))

    def finish(self) -> Iterator[Turn]:
        return self._take(self._cutter.finish())


def _cosine(a: Float64, b: Float64) -> float:
    return float(unit(a) @ unit(b))


def _closest(talkers: list[_Talker], embedding: Float64) -> _Talker | None:
    """None unless one is close enough to be the same."""
    closest = max(talkers, key=lambda own: _cosine(own.embedding, embedding), default=None)
    return closest if closest and _cosine(closest.embedding, embedding) > _SAME_TALKER else None
