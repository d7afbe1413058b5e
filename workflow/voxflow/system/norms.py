"""Score normalisation, by a cohort of background speakers or of the other enrolled speakers."""

import numpy as np

from voxflow.base.arrays import Bools, Float64

LEAST_SPEAKERS = 3
_LEAST_SPREAD = 1e-6


def t_norm(scores: Float64, *, top: int | None = None) -> Float64:
    """Each score less the mean of the other speakers' in its trial, over their spread: (speakers, trials).

    With `top`, only that many of the others count, the highest.
    """
    others = min(top or len(scores), len(scores) - 1)
    pool = scores if others == len(scores) - 1 else np.partition(scores, -others - 1, axis=0)[-others - 1 :]
    centre = pool.mean(axis=0)
    # The pool has one score too many: a speaker's own, or its lowest for a speaker who is not in it.
    extra = np.maximum(scores, pool.min(axis=0)) - centre
    mean = -extra / others
    variance = (((pool - centre) ** 2).sum(axis=0) - extra**2) / others - mean**2
    return (scores - centre - mean) / np.sqrt(np.maximum(variance, _LEAST_SPREAD**2))


def cohort_norm(scores: Float64, cohort: Float64, *, top: int | None = None) -> Float64:
    """T-norm by the scores of speakers who are not enrolled: (speakers, trials), (cohort, trials)."""
    pool = np.sort(cohort, axis=0)[-top:] if top else cohort
    return (scores - pool.mean(axis=0)) / np.maximum(pool.std(axis=0), _LEAST_SPREAD)


def impostor_moments(scores: Float64, *, impostor: Bools, top: int | None = None) -> tuple[Float64, Float64]:
    """For Z-norm, each model's mean and spread over others' trials: (speakers, trials) -> (speakers,)."""
    if top:
        ranks = np.argsort(np.argsort(np.where(impostor, -scores, np.inf), axis=1), axis=1)
        impostor = impostor & (ranks < top)
    spread = np.std(scores, axis=1, where=impostor)
    return np.mean(scores, axis=1, where=impostor), np.maximum(spread, _LEAST_SPREAD)
