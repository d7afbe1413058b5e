"""Who speaks when: decisions on overlapping windows, joined into turns."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.recognizer.answers import Identification, Turn

STEP_S = 0.5
_REACH = 2
"""A step is judged with this many steps on each side, and the same neighbours then vote on it."""
_QUIET_DB = 30
_LONGEST_PAUSE_S = 1


def _vote(own: Identification, neighbours: list[Identification]) -> str | None:
    """Windows over a change of speaker are often unknown; their best candidate still tells the side."""
    named = Counter(answer.speaker for answer in neighbours if answer.speaker)
    if 2 * named.total() < len(neighbours) - 1:
        return None
    best = own.candidates[0].speaker
    return best if named[best] else named.most_common(1)[0][0] if named else None


def turns(samples: Float32, *, rate: int, identify: Callable[[Float32], Identification]) -> list[Turn]:
    step = round(STEP_S * rate)
    steps = range(-(-len(samples) // step))
    power = np.array([np.var(samples[k * step : (k + 1) * step]) for k in steps])

    def around(k: int, unit: int = 1) -> slice:
        return slice(max(0, k - _REACH) * unit, (k + _REACH + 1) * unit)

    answers = {
        k: identify(samples[around(k, step)])
        for k in steps
        if power[k] > power[around(k)].max() * 10 ** (-_QUIET_DB / 10)
    }
    spoken = {k: answer for k, answer in answers.items() if answer.reason != "too little speech"}
    speakers = {
        k: _vote(own, [spoken[n] for n in steps[around(k)] if n in spoken]) for k, own in spoken.items()
    }
    found: list[Turn] = []
    for speaker, run in groupby(speakers, speakers.get):
        for k in run:
            start_s, end_s = k * STEP_S, min((k + 1) * STEP_S, len(samples) / rate)
            if found and found[-1].speaker == speaker and start_s - found[-1].end_s <= _LONGEST_PAUSE_S:
                start_s = found.pop().start_s
            found.append(Turn(start_s, end_s, speaker))
    return found
