"""Front ends: from samples to one vector per frame. Each kind is a subclass of `FrontEnd`."""

from voxflow.base.arrays import Float32
from voxflow.config.features import Features, FrontEnd
from voxflow.features.embedder import Embedder

__all__ = ["Embedder", "Features", "FrontEnd", "extract"]


def extract(samples: Float32, front_end: FrontEnd) -> Features:
    """The features of mono `samples` at the front end's rate. Audio shorter than a frame gives none."""
    return front_end.extract(samples)
