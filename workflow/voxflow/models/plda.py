"""The kind `plda`: probabilistic linear discriminant analysis with two covariances (Ioffe 2006).

An embedding is the speaker's own point, drawn with the between-speaker covariance, plus noise with the
within-speaker covariance. On the axes where the first is diag(b) and the second the identity, n embeddings
with the mean m predict the next one as N(g m, 1 + g / n), with g = n b / (n b + 1). Anybody's is N(0, 1 + b).
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float64
from voxflow.config.model import FrameLoader
from voxflow.models.vectors import VectorModel, VectorScorer, shrunk, spread_of, whitener

_LEAST_WITHIN = 1e-6


class Plda(VectorModel):
    """The log-likelihood ratio of a two-covariance PLDA. At least some speakers must have two embeddings."""

    has_background = True

    shrinkage: float = Field(0.5, gt=0, le=1)
    """How far both covariances are drawn towards a sphere. With fewer speakers, use a higher value."""

    def train_background(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Arrays:
        spread = spread_of(speakers)
        if not spread or len(spread.means) < 2 or np.trace(spread.within) < _LEAST_WITHIN:
            return {}
        white = whitener(shrunk(spread.within, shrinkage=self.shrinkage))
        between = shrunk(np.cov(spread.means, rowvar=False), shrinkage=self.shrinkage)
        variances, axes = np.linalg.eigh(white @ between @ white)
        return {"centre": spread.means.mean(axis=0), "transform": white @ axes, "between": variances}

    def vector_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> VectorScorer:
        centre, transform, between = background["centre"], background["transform"], background["between"]
        counts = np.array([own["count"] for own in speakers])
        gains = counts * between / (counts * between + 1)
        means = gains * ((np.array([own["embedding"] for own in speakers]) - centre) @ transform)
        variances = 1 + gains / counts
        squares, slopes = (1 / (1 + between) - 1 / variances) / 2, means / variances
        constants = (np.log((1 + between) / variances) - means * slopes).sum(axis=1, keepdims=True) / 2

        def score(vectors: Float64) -> Float64:
            points = ((vectors - centre) @ transform).T
            return squares @ points**2 + slopes @ points + constants

        return score

    def describe(self, sizes: str) -> str:
        return (
            "For `plda`, a trial scored the log-likelihood ratio of a two-covariance PLDA, whose covariances "
            f"came from the training embeddings and were shrunk {self.shrinkage:.0%} of the way to a sphere."
        )
