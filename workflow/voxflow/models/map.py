"""The kind `map`: a background model with MAP adaptation (Reynolds, Quatieri and Dunn 2000)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float32
from voxflow.models.background import Adapted
from voxflow.models.frame_model import FrameScorer
from voxflow.models.mixture import accumulate, expanded_batches, likelihood_scorer, mean_of


class Map(Adapted):
    """The background, adapted to each speaker."""

    relevance: float = Field(16, gt=0)
    """In adaptation, the background's means and weights count as much as this many of the speaker's
    frames."""
    adapt: Literal["means", "all"] = "means"
    """Adapt the means, or weights and variances too."""

    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        """Each moment becomes (the speaker's sum + r times the background's) / (n + r)."""
        shift, relevance = mean_of(background), self.relevance
        own = accumulate(background, expanded_batches(frames, shift=shift, terms="diagonal"), shift=shift)
        prior_means, evidence = background["means"] - shift, own.counts[:, None] + relevance
        means = (own.sums + relevance * prior_means) / evidence
        if self.adapt == "means":
            return background | {"means": means + shift}
        squares = (own.squares + relevance * (background["variances"] + prior_means**2)) / evidence
        weights = (own.counts**2 / len(frames) + relevance * background["weights"]) / evidence[:, 0]
        variances = np.maximum(squares - means**2, self.variance_floor * background["variances"])
        return {"weights": weights / weights.sum(), "means": means + shift, "variances": variances}

    def frame_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> FrameScorer:
        """The log-likelihood ratio against the background."""
        likelihoods = likelihood_scorer([*speakers, background])

        def score(frames: Float32) -> Float32:
            scores = likelihoods(frames)
            return scores[:-1] - scores[-1]

        return score

    def describe(self, sizes: str) -> str:
        adapted = "means" if self.adapt == "means" else "weights, means and variances"
        return (
            f"{super().describe(sizes)} Each speaker's {adapted} were adapted from it by MAP (relevance "
            f"{self.relevance:g}), and a frame scored its log-likelihood ratio against the background."
        )
