"""Who speaks when, without an encoder: decisions on overlapping windows, joined into turns."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.recognizer.answers import Identification, Turn
from voxflow.recognizer.strangers import Strangers
from voxflow.recognizer.stream import Follower, Identify

_REACH = 2
"""A step is judged with this many steps on each side, and the same neighbours then vote on it."""
_QUIET_DB = 30
_LONGEST_PAUSE_S = 1
_NOTHING = np.empty(0, np.float32)


def _vote(own: Identification, neighbours: list[Identification]) -> str | None:
    """Windows over a change of speaker are often unknown; their best candidate still tells the side."""
    named = Counter(answer.speaker for answer in neighbours if answer.speaker)
    if 2 * named.total() < len(neighbours) - 1:
        return None
    best = own.candidates[0].speaker
    return best if named[best] else named.most_common(1)[0][0] if named else None


class Voting(Follower):
    step_s = 0.5

    def __init__(self, identify: Identify, strangers: Strangers, *, rate: int) -> None:
        super().__init__(identify, rate=rate)
        self._strangers = strangers
        self._steps = deque([_NOTHING] * (2 * _REACH + 1), 2 * _REACH + 1)
        self._answers: deque[Identification | None] = deque([None] * (2 * _REACH + 1), 2 * _REACH + 1)
        self._pushed, self._heard_s = 0, 0.0
        self._turn: Turn | None = None
        self._votes = 0

    def _answer(self) -> Identification | None:
        """For the step in the middle. None where nobody speaks in it."""
        powers = [float(np.var(own)) if len(own) else 0 for own in self._steps]
        if powers[_REACH] <= max(powers) * 10 ** (-_QUIET_DB / 10):
            return None
        answer = self.identify(np.concatenate(self._steps))
        return None if answer.reason == "too little speech" else answer

    def _end_turn(self) -> Iterator[Turn]:
        turn, self._turn = self._turn, None
        if turn:
            yield from [turn] if turn.speaker else self._strangers.end(turn)

    def push(self, step: Float32) -> Iterator[Turn]:
        self._steps.append(step)
        self._answers.append(self._answer())
        start_s = (self._pushed - 2 * _REACH) * self.step_s
        self._pushed, self._heard_s = self._pushed + 1, self._heard_s + len(step) / self.rate
        answer = self._answers[_REACH]
        speaker = _vote(answer, [own for own in self._answers if own]) if answer else None
        turn = self._turn
        if turn and (start_s - turn.end_s > _LONGEST_PAUSE_S or (answer and speaker != turn.speaker)):
            yield from self._end_turn()
        if answer:
            if self._turn is None:
                self._turn, self._votes = Turn(start_s, start_s, speaker), 0
            self._votes += 1
            score = self._turn.score + ((answer.lead or 0) - self._turn.score) / self._votes
            self._turn = replace(self._turn, end_s=min(start_s + self.step_s, self._heard_s), score=score)
            if speaker is None:
                yield from self._strangers.hear(self._steps[0], start_s=start_s, turn=self._turn)

    def finish(self) -> Iterator[Turn]:
        for _ in range(2 * _REACH):
            yield from self.push(_NOTHING)
        yield from self._end_turn()
