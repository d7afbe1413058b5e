"""Score normalisation, with the other enrolled speakers as the cohort."""

import numpy as np

from voxflow.base.arrays import Bools, Float64

LEAST_SPEAKERS = 3
_LEAST_SPREAD = 1e-6


def t_norm(scores: Float64) -> Float64:
    """Each score less the mean of the other speakers' in its trial, over their spread: (speakers, trials)."""
    others = len(scores) - 1
    centred = scores - scores.mean(axis=0)
    mean = -centred / others
    variance = ((centred**2).sum(axis=0) - centred**2) / others - mean**2
    return (centred - mean) / np.sqrt(np.maximum(variance, _LEAST_SPREAD**2))


def impostor_moments(scores: Float64, *, impostor: Bools) -> tuple[Float64, Float64]:
    """For Z-norm, each model's mean and spread over others' trials: (speakers, trials) -> (speakers,)."""
    spread = np.std(scores, axis=1, where=impostor)
    return np.mean(scores, axis=1, where=impostor), np.maximum(spread, _LEAST_SPREAD)
