"""Vector quantisation: a speaker is a codebook, and a frame scores minus its distance to it."""

from collections.abc import Sequence

import numpy as np

from voxflow.arrays import Arrays, Float32
from voxflow.config.model import Model
from voxflow.models import FrameScorer
from voxflow.models.lbg import lbg
from voxflow.models.quadratic import expand, largest, tiled_products


def train(frames: Float32, model: Model, *, background: Arrays, rng: np.random.Generator) -> Arrays:
    return {"codebook": lbg(frames, size=model.components, tolerance=model.lbg_tolerance)}


def scorer(speakers: Sequence[Arrays], model: Model, *, background: Arrays) -> FrameScorer:
    codebooks = np.stack([speaker["codebook"] for speaker in speakers]).astype(np.float64)
    shift = codebooks.mean(axis=(0, 1)).astype(np.float32)
    codebooks -= shift
    # |x - c|^2 = |x|^2 - (2 c.x - |c|^2), and only the bracket depends on the codeword.
    weights = np.dstack([2 * codebooks, -(codebooks**2).sum(axis=2)]).astype(np.float32)

    def score(frames: Float32) -> Float32:
        design = expand(frames, shift=shift, terms="linear")
        best = np.empty((len(weights), len(frames)), np.float32)
        for some, tile in tiled_products(weights, design):
            largest(tile, best[some])
        squared = np.maximum(np.subtract((design[:-1] ** 2).sum(axis=0), best, out=best), 0, out=best)
        return np.negative(squared if model.distance == "squared" else np.sqrt(squared, out=best), out=best)

    return score
