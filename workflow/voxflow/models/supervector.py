"""The kind `supervector`: mean supervectors, projected by LDA and scored linearly.

A segment's supervector is the mean over its frames of posterior (x - mean) / sqrt(variance weight) for each
component of the background. LDA learns which directions differ between one speaker's segments, files and
degraded copies, and plays them down. All of it is linear, so a trial's score is the mean of frame scores.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.model import FrameLoader
from voxflow.models.background import Adapted
from voxflow.models.frame_model import FrameScorer
from voxflow.models.mixture import accumulate, expanded_batches, log2_joint_weights, mean_of
from voxflow.models.quadratic import Forms, expand
from voxflow.models.vectors import shrunk

MOST_VALUES = 4096


def _scales(background: Arrays) -> Float64:
    """(M, D). The weights' floor keeps a component that explains next to nothing from dominating."""
    weights = np.maximum(background["weights"], 0.1 / len(background["weights"]))
    return 1 / np.sqrt(background["variances"] * weights[:, None])


def _supervector(frames: Float32, background: Arrays) -> Float64:
    """(T, D) -> (M D,)."""
    shift = mean_of(background)
    own = accumulate(background, expanded_batches(frames, shift=shift, terms="diagonal"), shift=shift)
    offsets = own.sums - own.counts[:, None] * (background["means"] - shift)
    return (offsets * _scales(background)).ravel() / len(frames)


def discriminants(means: Float64, within: Float64, *, shrinkage: float, dimensions: int) -> Float64:
    """LDA from centred class means (S, V) and the within-class covariance (V, V): (directions, V)."""
    root = np.linalg.cholesky(shrunk(within, shrinkage=shrinkage))
    directions = np.linalg.svd(np.linalg.solve(root, means.T), full_matrices=False)[0]
    return np.linalg.solve(root.T, directions[:, : max(1, min(dimensions, len(means) - 1))]).T


class Supervector(Adapted):
    """Mean supervectors of the background, projected by LDA to make up for differences between sessions."""

    segment_frames: int = Field(150, ge=1)
    """Length of the training segments whose differences LDA learns to ignore."""
    shrinkage: float = Field(0.5, gt=0, le=1)
    """How far the within-speaker covariance is drawn towards a sphere."""
    dimensions: int = Field(200, ge=1)
    """The largest number of LDA directions."""

    def check(self, width: int) -> None:
        if (values := width * self.components) > MOST_VALUES:
            raise ValueError(
                f"the supervector has {values:,} values, and the limit is {MOST_VALUES:,}. "
                "Use fewer `components` or `coefficients`."
            )

    def train_background(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Arrays:
        background = super().train_background(speakers, rng=rng)
        if not background:
            return {}
        means, scatter, count = [], np.zeros((background["means"].size,) * 2), 0
        for frames in filter(len, (load() for load in speakers)):
            segments = np.array_split(frames, max(1, round(len(frames) / self.segment_frames)))
            vectors = np.array([_supervector(segment, background) for segment in segments])
            means.append(vectors.mean(axis=0))
            residuals = vectors - means[-1]
            scatter += residuals.T @ residuals
            count += len(vectors) - 1
        centre = np.mean(means, axis=0)
        projection = discriminants(
            np.array(means) - centre,
            scatter / max(count, 1),
            shrinkage=self.shrinkage,
            dimensions=self.dimensions,
        )
        return background | {"centre": centre, "projection": projection.astype(np.float32)}

    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        vector = background["projection"] @ (_supervector(frames, background) - background["centre"])
        return {"direction": (vector / max(float(np.linalg.norm(vector)), 1e-12)).astype(np.float32)}

    def frame_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> FrameScorer:
        shift, directions = mean_of(background), np.stack([speaker["direction"] for speaker in speakers])
        forms, centre = (
            Forms(log2_joint_weights(background, shift=shift)[None]),
            background["centre"].astype(np.float32),
        )
        means, scales = background["means"].astype(np.float32), _scales(background).astype(np.float32)

        def score(frames: Float32) -> Float32:
            posteriors = forms.posteriors(expand(frames, shift=shift, terms="diagonal"))
            vectors = (posteriors.T[:, :, None] * (frames[:, None] - means) * scales).reshape(len(frames), -1)
            return directions @ (background["projection"] @ (vectors - centre).T)

        return score

    def describe(self, sizes: str) -> str:
        return (
            f"{super().describe(sizes)} Mean supervectors of {self.segment_frames}-frame segments were "
            f"projected by LDA onto at most {self.dimensions} directions (shrinkage {self.shrinkage:g}), and "
            "scored linearly."
        )
