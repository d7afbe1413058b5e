"""Going over a timeline's turns again, once more of each voice has been heard.

A turn that is given as it ends is judged by the little that came before it, so one voice gets several labels.
The limits were chosen with `benchmarks/timelines.py`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, groupby

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.recognizer.answers import Identification, Turn
from voxflow.recognizer.spectral_changes import Piece
from voxflow.recognizer.strangers import Strangers
from voxflow.recognizer.stream import MOST_TALKERS, Identify
from voxflow.recognizer.voting import Voting

_STRETCH_S = 180
"""So much is gone over at a time, which bounds the memory."""
_ROUNDS = 2
_NEIGHBOUR = 0.5
"""A piece gains this much sameness with the voice before it, and with the one after it."""
_LEANING = 0.75
"""A stranger can take a name only if it is the bank's best candidate for this share of their speech."""
_FOR_A_NAME, _MORE_A_SECOND = 1.35, 0.02
"""The sameness that this takes. It rises while the bank hears the stranger without naming them."""


@dataclass(slots=True, eq=False)
class _Voice:
    speaker: str | None
    stranger: int | None = None
    """The number, once a turn of theirs has been given."""
    parts: list[_Part] = field(default_factory=list)
    """In the present stretch."""
    earlier: Float64 | float = 0
    """The voiceprint of the stretches before."""
    earlier_s: float = 0

    def voiceprint(self) -> Float64:
        return np.asarray(self.earlier + sum(own.voiceprint for own in self.parts))


@dataclass(slots=True, eq=False)
class _Part:
    start_s: float
    end_s: float
    voiceprint: Float64
    best: str | None
    """The bank's best candidate."""
    lead: float
    named: bool
    """Whether the bank gives it that name by itself."""
    run: int
    """Counts the pauses before it."""
    score: float = 0
    """That of its turn, until it is moved."""


def _seconds(parts: Iterable[_Part]) -> float:
    return sum(own.end_s - own.start_s for own in parts)


class Hindsight(Voting):
    """Holds the turns back for some minutes, joins voices that prove to be one, and moves single pieces."""

    def __init__(
        self, identify: Identify, strangers: Strangers, *, rate: int, numbers: Iterator[int]
    ) -> None:
        """Unknown voices take their final numbers from `numbers`."""
        super().__init__(identify, strangers, rate=rate)
        self._numbers, self._voices = numbers, list[_Voice]()
        self._parts, self._turns = list[_Part](), list[Turn]()
        self._last: Turn | None = None
        self._last_run = 0

    def _heard(self, piece: Piece, voiceprint: Float64, answer: Identification) -> None:
        best = answer.candidates[0].speaker if answer.candidates else None
        lead, named = answer.lead or 0, bool(answer.speaker)
        self._parts.append(_Part(piece.start_s, piece.end_s, voiceprint, best, lead, named, self._pauses))

    def _gather(self) -> None:
        """Gives each part to its turn's voice."""
        voices: dict[str | int | None, _Voice] = {own.speaker: own for own in self._voices if own.speaker}
        for turn in self._turns:
            voice = voices.setdefault(turn.speaker or turn.stranger, _Voice(turn.speaker))
            for part in (own for own in self._parts if turn.start_s <= own.start_s < turn.end_s):
                part.score = turn.score
                voice.parts.append(part)
        self._voices += [own for own in voices.values() if own not in self._voices]

    def _excess(self, a: _Voice, b: _Voice) -> float:
        """At least zero if `b` is the same voice as `a`."""
        if b.speaker or not b.parts:
            return -1
        least = 1.0
        if a.speaker:
            if _seconds(own for own in b.parts if own.best == a.speaker) < _LEANING * _seconds(b.parts):
                return -1
            least = _FOR_A_NAME + _MORE_A_SECOND * (b.earlier_s + _seconds(b.parts))
        return float(self._strangers.sameness(a.voiceprint(), b.voiceprint())) - least

    def _join_voices(self) -> None:
        """Names and the numbers that are already given come first, so that they stay."""
        self._voices.sort(key=lambda own: (not own.speaker, not own.stranger))
        excess = {pair: self._excess(*pair) for pair in combinations(self._voices, 2)}
        while excess and excess[pair := max(excess, key=excess.__getitem__)] >= 0:
            kept, gone = pair
            kept.parts, kept.earlier = kept.parts + gone.parts, kept.earlier + gone.earlier
            kept.earlier_s += gone.earlier_s
            self._voices.remove(gone)
            excess = {
                own: self._excess(*own) if kept in own else value
                for own, value in excess.items()
                if gone not in own
            }

    def _fits(self, voice: _Voice, prints: Float64) -> Float64:
        """Of each part to a voice. A name spreads only to the next part, if its sound and the bank agree."""
        parts = self._parts
        inside = np.array([own in voice.parts for own in parts])
        sameness = self._strangers.sameness(prints, voice.voiceprint() - prints * inside[:, None])
        unbroken = np.diff([own.run for own in parts]) == 0
        neighbours = np.r_[0, inside[:-1] & unbroken] + np.r_[inside[1:] & unbroken, 0]
        may_come = np.array([not own.named for own in parts])
        if voice.speaker:
            may_come &= (sameness >= 1) & (neighbours > 0) & [own.best == voice.speaker for own in parts]
        return np.where(inside | may_come, sameness + _NEIGHBOUR * neighbours, -np.inf)

    def _move_parts(self) -> None:
        """Each goes to the voice that it fits best."""
        prints = np.array([own.voiceprint for own in self._parts])
        rows = np.argmax([self._fits(own, prints) for own in self._voices], axis=0)
        for number, voice in enumerate(self._voices):
            before, voice.parts = voice.parts, [self._parts[k] for k in np.flatnonzero(rows == number)]
            for part in set(voice.parts) - set(before):
                part.score = part.lead
        self._voices = [own for own in self._voices if own.parts or own.earlier_s]

    def _revised(self) -> Iterator[Turn]:
        """The stretch's turns but the last, which may go on in the next stretch."""
        self._turns += self._end_turn()
        self._gather()
        for _ in range(_ROUNDS):
            self._join_voices()
            self._move_parts()
        owners = {part: voice for voice in self._voices for part in voice.parts}
        for (voice, run), group in groupby(self._parts, lambda own: (owners[own], own.run)):
            parts = list(group)
            if not voice.speaker:
                voice.stranger = voice.stranger or next(self._numbers)
            score = parts[len(parts) // 2].score
            turn = Turn(parts[0].start_s, parts[-1].end_s, voice.speaker, score, voice.stranger)
            if self._last and self._last_run == run and self._last.label == turn.label:
                turn = replace(self._last, end_s=turn.end_s, score=max(self._last.score, score))
            elif self._last:
                yield self._last
            self._last, self._last_run = turn, run
        self._parts, self._turns = [], []
        self._voices.sort(key=lambda own: (bool(own.parts), bool(own.speaker)))
        del self._voices[:-MOST_TALKERS]
        for voice in self._voices:
            voice.earlier_s += _seconds(voice.parts)
            voice.earlier, voice.parts = voice.voiceprint(), []

    def push(self, step: Float32) -> Iterator[Turn]:
        self._turns += super().push(step)
        if self._parts and self._parts[-1].end_s - self._parts[0].start_s > _STRETCH_S:
            yield from self._revised()

    def finish(self) -> Iterator[Turn]:
        self._turns += super().finish()
        if self._parts:
            yield from self._revised()
        if self._last:
            yield self._last
