"""The kind `cosine`: the angle between a trial's embedding and a speaker's mean embedding."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float64
from voxflow.config.model import FrameLoader
from voxflow.models.vectors import VectorModel, VectorScorer, shrunk, spread_of, unit, whitener


class Cosine(VectorModel):
    """The cosine with the mean of a speaker's embeddings. By default it has no background."""

    centring: float = Field(0, ge=0, le=1)
    """The share of the background speakers' mean embedding that is subtracted first."""
    whitening: float = Field(0, ge=0, lt=1)
    """How far to play down the directions in which one speaker's embeddings differ. The within-speaker
    covariance gets this weight, and a sphere the rest. It helps only if the system also trains on degraded
    copies."""
    copies_take_turns: bool = False
    """Of n degraded copies, each is made of only every n-th recording of a speaker, and counts n times. This
    spares an encoder work. A copy stays whole if it has a `high_hz`, or would get under 6 s of audio."""

    @property
    def learns_background(self) -> bool:
        return bool(self.centring or self.whitening)

    def train_background(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Arrays:
        if not (spread := spread_of(speakers)):
            return {}
        transform = whitener(shrunk(spread.within, shrinkage=1 - self.whitening))
        # With the mean of one speaker taken out, nothing would be left of them.
        centre = self.centring * spread.means.sum(axis=0) / (len(spread.means) + 1)
        return {"centre": centre.astype(np.float32), "transform": transform.astype(np.float32)}

    def vector_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> VectorScorer:
        def direction(vectors: Float64) -> Float64:
            return unit((vectors - background["centre"]) @ background["transform"] if background else vectors)

        models = direction(np.array([own["embedding"] for own in speakers], np.float64))
        return lambda vectors: models @ direction(vectors).T

    def describe(self, sizes: str) -> str:
        steps = [
            self.centring and f" First, {self.centring:.0%} of the speakers' mean embedding was subtracted.",
            self.whitening
            and " Both were whitened by the within-speaker covariance of the training embeddings, shrunk "
            f"{1 - self.whitening:.0%} of the way to a sphere.",
            self.copies_take_turns
            and " Of n degraded copies, each was made of every n-th training recording and counted n times, "
            "unless it narrowed the band or would have had under 6 s of audio.",
        ]
        return (
            "For `cosine`, a trial scored the cosine of its embedding with the mean of the speaker's."
            + "".join(str(step) for step in steps if step)
        )
