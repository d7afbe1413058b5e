"""The kind `vq`: a speaker is a codebook, and a frame scores minus its distance to it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float32
from voxflow.config.model import Cost
from voxflow.models.frame_model import FrameModel, FrameScorer
from voxflow.models.lbg import TOLERANCE, lbg, nearness
from voxflow.models.quadratic import expand, product_cost_s


class Vq(FrameModel):
    """A codebook, trained by the LBG algorithm."""

    size_setting = "components"

    components: int = Field(32, ge=1, le=4096)
    """The number of codewords."""
    lbg_tolerance: float = Field(TOLERANCE, ge=0)
    """Stop refining a codebook when its distortion falls by less than this share."""
    distance: Literal["euclidean", "squared"] = "euclidean"
    """The distance that scoring averages. Training always minimises squared distances."""

    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        if len(frames) < self.components:
            return {}
        return {"codebook": lbg(frames, size=self.components, tolerance=self.lbg_tolerance)}

    def frame_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> FrameScorer:
        codebooks = np.stack([speaker["codebook"] for speaker in speakers]).astype(np.float64)
        shift = codebooks.mean(axis=(0, 1)).astype(np.float32)
        forms = nearness(codebooks - shift)

        def score(frames: Float32) -> Float32:
            design = expand(frames, shift=shift, terms="linear")
            squared = (design.columns[:-1] ** 2).sum(axis=0) - forms.largest(design)
            np.abs(squared, out=squared)  # Rounding can leave a distance of 0 just below it.
            distances = squared if self.distance == "squared" else np.sqrt(squared, out=squared)
            return np.negative(distances, out=distances)

        return score

    def cost(self, width: int) -> Cost:
        frame_s = self.components * product_cost_s(width)
        return Cost(frame_s, 45 * frame_s, self.components * width)

    def describe(self, sizes: str) -> str:
        scored = f"scored by mean {self.distance} distance"
        return f"Codebooks of {sizes} codewords were trained by LBG and {scored}."
