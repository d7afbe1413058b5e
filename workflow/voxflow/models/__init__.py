"""Speaker models. Each kind is a subclass of `Model`, and what it learns is a dict of arrays."""

from voxflow.config.model import Cost, Model
from voxflow.models.frame_model import FrameModel
from voxflow.models.vectors import VectorModel

__all__ = ["Cost", "FrameModel", "Model", "VectorModel"]
