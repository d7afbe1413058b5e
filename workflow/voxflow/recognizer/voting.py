"""Who speaks when, without an encoder: pieces become turns, and the bank and the sketches vote on each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.recognizer.answers import Identification, Turn
from voxflow.recognizer.spectral_changes import STEP_S, Piece, SpectralCutter
from voxflow.recognizer.strangers import Strangers
from voxflow.recognizer.stream import Follower, Identify

_NAMING_S = 15
"""A turn is named by this much of its start."""
_LONGEST_GAP_S = 2
"""Of other sounds than speech, within a turn."""
_NEAR_SHARE = 0.3
"""Of the threshold: what will do for somebody who has been named already, and sounds as they did then."""
_EARLIER_SHARE = 0.4
"""Of the best lead that somebody has had in this recording. A turn far under that is of a similar voice."""
_BRIEF_S = 1.25
"""The bank says too little about such speech, so the sketches alone may join it to a named piece."""
_JOINED_S = 3
"""Longer speech before or after a named piece must earn that name by itself."""


@dataclass(slots=True)
class _Speech:
    start_s: float
    end_s: float
    voiceprint: Float64
    audio: list[Float32]
    speaker: str | None = None
    """The latest name that the bank gave to one of its pieces."""
    named_until_s: float = 0


def _is_best(answer: Identification, speaker: str) -> bool:
    return bool(answer.candidates) and answer.candidates[0].speaker == speaker


def _is_near(answer: Identification, speaker: str) -> bool:
    return _is_best(answer, speaker) and (answer.lead or 0) > _NEAR_SHARE * (answer.threshold or 0)


class Voting(Follower):
    """A turn gets the name that the bank gives it, or else the number of the stranger that it sounds like."""

    step_s = STEP_S

    def __init__(self, identify: Identify, strangers: Strangers, *, rate: int) -> None:
        super().__init__(identify, rate=rate)
        self._cutter, self._strangers = SpectralCutter(rate), strangers
        self._open: _Speech | None = None
        self._held: Turn | None = None
        """One that seemed to end, though what follows it has the same voice."""
        self._best_leads: dict[str, float] = {}
        self._pauses, self._spoken_until_s = 0, 0.0

    def _heard(self, piece: Piece, voiceprint: Float64, answer: Identification) -> None:
        """Is told of each piece of speech."""

    def _name(self, answer: Identification, voiceprint: Float64) -> str | None:
        lead = answer.lead or 0
        if answer.speaker:
            self._best_leads[answer.speaker] = max(lead, self._best_leads.get(answer.speaker, lead))
        if answer.reason != "below the threshold":
            return answer.speaker
        closest = self._strangers.closest(voiceprint)
        if not (closest and closest.speaker and _is_near(answer, closest.speaker)):
            return None
        return closest.speaker if lead > _EARLIER_SHARE * self._best_leads[closest.speaker] else None

    def _leads_up_to(self, speech: _Speech, speaker: str) -> bool:
        """Whether speech without a named piece may share the name of the piece that follows it."""
        if (length_s := speech.end_s - speech.start_s) <= _BRIEF_S:
            return True
        answer = self.identify(np.concatenate(speech.audio))
        return answer.speaker == speaker or (length_s <= _JOINED_S and _is_best(answer, speaker))

    def _goes_on(self, speech: _Speech, piece: Piece, voiceprint: Float64, answer: Identification) -> bool:
        """The bank tells its own speakers apart better than sketches do, so it can forbid what they join."""
        if answer.speaker and speech.speaker:
            return answer.speaker == speech.speaker
        if not self._strangers.goes_on(speech.voiceprint, voiceprint):
            return False
        if answer.speaker:
            return self._leads_up_to(speech, answer.speaker)
        if not speech.speaker or (since_s := piece.end_s - speech.named_until_s) <= _BRIEF_S:
            return True
        return since_s <= _JOINED_S and _is_near(answer, speech.speaker)

    def _end_turn(self, following: Float64 | None = None) -> Iterator[Turn]:
        speech, held, self._open, self._held = self._open, self._held, None, None
        if speech is None:
            return
        answer = self.identify(np.concatenate(speech.audio))
        voice = self._strangers.remember(speech.voiceprint, self._name(answer, speech.voiceprint))
        turn = Turn(speech.start_s, speech.end_s, voice.speaker, answer.lead or 0, voice.stranger)
        if held and held.label == turn.label:
            turn = replace(turn, start_s=held.start_s, score=max(held.score, turn.score))
        elif held:
            yield held
        if following is not None and self._strangers.closest(following) is voice:
            self._held = turn
        else:
            yield turn

    def _take(self, pieces: Iterable[Piece]) -> Iterator[Turn]:
        for piece in pieces:
            if (voiceprint := self._strangers.voiceprint(piece.samples)) is not None:
                self._heard(piece, voiceprint, answer := self.identify(piece.samples))
                if self._open and not self._goes_on(self._open, piece, voiceprint, answer):
                    yield from self._end_turn(None if answer.speaker else voiceprint)
                speech = self._open = self._open or _Speech(piece.start_s, 0, np.zeros_like(voiceprint), [])
                speech.voiceprint += voiceprint
                speech.end_s = self._spoken_until_s = piece.end_s
                if answer.speaker:
                    speech.speaker, speech.named_until_s = answer.speaker, piece.end_s
                if piece.start_s - speech.start_s < _NAMING_S:
                    speech.audio.append(piece.samples)
            if piece.before_a_pause or piece.end_s - self._spoken_until_s > _LONGEST_GAP_S:
                self._pauses += 1
                yield from self._end_turn()

    def push(self, step: Float32) -> Iterator[Turn]:
        return self._take(self._cutter.push(step))

    def finish(self) -> Iterator[Turn]:
        return self._take(self._cutter.finish())
