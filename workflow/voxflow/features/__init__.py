"""Front ends: from samples to one vector per frame. Each kind is a subclass of `FrontEnd`."""

from typing import NamedTuple

from voxflow.base.arrays import Float32, Ints
from voxflow.config.features import Features, FrontEnd
from voxflow.config.modules import use_module
from voxflow.features.embedder import Embedder

__all__ = ["Embedder", "Features", "FrontEnd", "extract", "use_module"]


class Rows(NamedTuple):
    frames: Float32
    """(T, D): frames, or an encoder's embeddings."""
    positions: Ints
    """(T,): the sample at each one's centre."""


def extract(samples: Float32, front_end: FrontEnd) -> Rows:
    """The features of mono `samples` at the front end's rate. Audio shorter than a frame gives none."""
    features = front_end.extract(samples)
    return Rows(features.frames, features.row_positions)
