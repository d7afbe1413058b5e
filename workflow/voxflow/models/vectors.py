"""What the models of embeddings have in common: a span is one vector, the mean of its rows."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.config.model import Cost, FrameLoader, Model, SpanScorer

VectorScorer = Callable[[Float64], Float64]
"""(trials, D) unit vectors -> (speakers, trials); higher is more alike."""


def unit(vectors: Float32 | Float64) -> Float64:
    """Each row at a length of 1, unless it is 0."""
    rows = np.asarray(vectors, np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


class Spread(NamedTuple):
    """Of many speakers' unit vectors."""

    means: Float64
    """(speakers, D)"""
    within: Float64
    """(D, D): the covariance round each speaker's mean. It is 0 where nobody has two vectors."""


def spread_of(speakers: Sequence[FrameLoader]) -> Spread | None:
    """None without a vector."""
    means, scatter, count = [], np.zeros(()), 0
    for vectors in map(unit, filter(len, (load() for load in speakers))):
        means.append(vectors.mean(axis=0))
        residuals = vectors - means[-1]
        scatter, count = scatter + residuals.T @ residuals, count + len(vectors) - 1
    return Spread(np.array(means), scatter / max(count, 1)) if means else None


def shrunk(covariance: Float64, *, shrinkage: float) -> Float64:
    """Drawn towards the sphere of its own size."""
    sphere = max(np.trace(covariance) / len(covariance), 1e-9) * np.eye(len(covariance))
    return (1 - shrinkage) * covariance + shrinkage * sphere


def whitener(covariance: Float64) -> Float64:
    """The symmetric W for which the rows x W have the identity as their covariance."""
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances) @ axes.T


class VectorModel(Model):
    """Models of embeddings. They take frames too, and then see only their mean."""

    least_frames = 1

    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        return {"embedding": unit(frames).mean(axis=0).astype(np.float32), "count": np.array([len(frames)])}

    @abstractmethod
    def vector_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> VectorScorer: ...

    def scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> SpanScorer:
        score = self.vector_scorer(speakers, background=background)

        def score_spans(frames: Float32, blocks: Sequence[Ints]) -> Iterator[Float64]:
            sums = np.vstack([np.zeros(frames.shape[1]), unit(frames).cumsum(axis=0)])
            return (score(unit(sums[spans[:, 1]] - sums[spans[:, 0]])) for spans in blocks)

        return score_spans

    def cost(self, width: int) -> Cost:
        return Cost(score_s=1e-8, train_s=1e-7, values=width)
