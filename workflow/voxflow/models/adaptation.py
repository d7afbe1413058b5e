"""A universal background model with MAP adaptation (Reynolds, Quatieri and Dunn 2000)."""

from collections.abc import Sequence

import numpy as np

from voxflow.base.arrays import Arrays, Float32
from voxflow.config.model import Model
from voxflow.models import FrameLoader, FrameScorer, gmm
from voxflow.models.mixture import accumulate, expanded_batches, likelihood_scorer, mean_of


def background_sample(speakers: Sequence[FrameLoader], model: Model, *, rng: np.random.Generator) -> Float32:
    """An equal share of each speaker's frames, or all that the speaker has: (T, D)."""
    share = -(-model.background_frames // len(speakers))
    drawn = [frames[rng.permutation(len(frames))[:share]] for load in speakers if len(frames := load())]
    return np.concatenate(drawn) if drawn else np.empty((0, 0), np.float32)


def fit_background(frames: Float32, model: Model, *, rng: np.random.Generator) -> Arrays:
    """A diagonal mixture. Empty where there are fewer frames than components."""
    return gmm.train(frames, model, background={}, rng=rng) if len(frames) >= max(2, model.components) else {}


def train_background(speakers: Sequence[FrameLoader], model: Model, *, rng: np.random.Generator) -> Arrays:
    return fit_background(background_sample(speakers, model, rng=rng), model, rng=rng)


def train(frames: Float32, model: Model, *, background: Arrays, rng: np.random.Generator) -> Arrays:
    """Each moment becomes (the speaker's sum + r times the background's) / (n + r)."""
    shift, relevance = mean_of(background), model.relevance
    own = accumulate(background, expanded_batches(frames, shift=shift, terms="diagonal"), shift=shift)
    prior_means, evidence = background["means"] - shift, own.counts[:, None] + relevance
    means = (own.sums + relevance * prior_means) / evidence
    if model.adapt == "means":
        return background | {"means": means + shift}
    squares = (own.squares + relevance * (background["variances"] + prior_means**2)) / evidence
    weights = (own.counts**2 / len(frames) + relevance * background["weights"]) / evidence[:, 0]
    variances = np.maximum(squares - means**2, model.variance_floor * background["variances"])
    return {"weights": weights / weights.sum(), "means": means + shift, "variances": variances}


def scorer(speakers: Sequence[Arrays], model: Model, *, background: Arrays) -> FrameScorer:
    """The log-likelihood ratio against the background."""
    likelihoods = likelihood_scorer([*speakers, background])

    def score(frames: Float32) -> Float32:
        scores = likelihoods(frames)
        return scores[:-1] - scores[-1]

    return score
