"""The kind `gmm`."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from voxflow.base.arrays import Arrays, Float32
from voxflow.config.model import Cost
from voxflow.models.em import Mixture
from voxflow.models.frame_model import FrameScorer
from voxflow.models.mixture import likelihood_scorer


class Gmm(Mixture):
    """A Gaussian mixture for each speaker."""

    covariance: Literal["diagonal", "full"] = "diagonal"
    """The form of each Gaussian."""

    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        return self.fit(frames, rng=rng, full=self.covariance == "full")

    def frame_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> FrameScorer:
        return likelihood_scorer(speakers)

    def cost(self, width: int) -> Cost:
        return self.cost_of(width, full=self.covariance == "full")

    def describe(self, sizes: str) -> str:
        form = f"{sizes} Gaussians with {self.covariance} covariances"
        return f"Mixtures of {form} were {self.describe_training()}."
