"""What the kinds that adapt a universal background model have in common."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float32
from voxflow.config.model import FrameLoader
from voxflow.models.em import Mixture


class Adapted(Mixture):
    """Models that start from a background, which is one diagonal mixture of many speakers."""

    has_background = True

    background_frames: int = Field(60_000, ge=1, le=2_000_000)
    """The largest number of frames that train a background. They are drawn equally from all speakers."""
    background_speakers: int | None = Field(None, ge=1)
    """If there are more speakers, those frames come from an even sample of this many."""

    def sample(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Float32:
        """An equal share of each speaker's frames, or all that the speaker has: (T, D)."""
        if (most := self.background_speakers) and len(speakers) > most:
            speakers = [speakers[k * len(speakers) // most] for k in range(most)]
        share = -(-self.background_frames // len(speakers))
        drawn = [frames[rng.permutation(len(frames))[:share]] for load in speakers if len(frames := load())]
        return np.concatenate(drawn) if drawn else np.empty((0, 0), np.float32)

    def train_background(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Arrays:
        return self.fit(self.sample(speakers, rng=rng), rng=rng)

    def describe(self, sizes: str) -> str:
        whom = f"up to {self.background_speakers} speakers" if self.background_speakers else "the speakers"
        return (
            f"For `{self.kind}`, a background of {sizes} diagonal Gaussians was {self.describe_training()}, "
            f"on up to {self.background_frames:,} training frames drawn equally from {whom}."
        )
