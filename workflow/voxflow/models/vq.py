"""Vector quantisation: a speaker is a codebook, and a frame scores minus its distance to it."""

from collections.abc import Sequence

import numpy as np

from voxflow.base.arrays import Arrays, Float32
from voxflow.config.model import Model
from voxflow.models import FrameScorer
from voxflow.models.lbg import lbg, nearness
from voxflow.models.quadratic import expand


def train(frames: Float32, model: Model, *, background: Arrays, rng: np.random.Generator) -> Arrays:
    return {"codebook": lbg(frames, size=model.components, tolerance=model.lbg_tolerance)}


def scorer(speakers: Sequence[Arrays], model: Model, *, background: Arrays) -> FrameScorer:
    codebooks = np.stack([speaker["codebook"] for speaker in speakers]).astype(np.float64)
    shift = codebooks.mean(axis=(0, 1)).astype(np.float32)
    forms = nearness(codebooks - shift)

    def score(frames: Float32) -> Float32:
        design = expand(frames, shift=shift, terms="linear")
        squared = (design.columns[:-1] ** 2).sum(axis=0) - forms.largest(design)
        np.abs(squared, out=squared)  # Rounding can leave a distance of 0 just below it.
        return np.negative(
            squared if model.distance == "squared" else np.sqrt(squared, out=squared), out=squared
        )

    return score
