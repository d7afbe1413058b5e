"""Who wins a trial, and where the true speaker ranks."""

import numpy as np

from voxflow.base.arrays import Float64, Ints
from voxflow.base.jit import kernel


@kernel("void(float64[:, ::1], int64, float64[::1], int64[::1], int64[::1])")
def _decide(scores: Float64, truth: int, best: Float64, winners: Ints, ranks: Ints) -> None:
    own = scores[truth]
    for s in range(len(scores)):
        row, earlier = scores[s], s < truth
        for t in range(len(best)):
            score, top, winner = row[t], best[t], winners[t]
            winners[t] = s if score > top else winner
            best[t] = score if score > top else top
            ranks[t] += (score > own[t]) | (earlier & (score == own[t]))


def decide(scores: Float64, *, truth: int | None) -> tuple[Ints, Ints]:
    """(speakers, trials) -> each trial's winner, and the rank from 1 of row `truth` (0 without one)."""
    winners, ranks = np.zeros(scores.shape[1], np.int64), np.ones(scores.shape[1], np.int64)
    _decide(np.ascontiguousarray(scores), truth or 0, scores[0].copy(), winners, ranks)
    return winners, ranks * (truth is not None)
