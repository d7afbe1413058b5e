"""Tell speakers apart by voice."""

from typing import TYPE_CHECKING, Any

from voxflow.base.errors import VoxflowError

if TYPE_CHECKING:
    from voxflow.recognizer import Candidate, Identification, Recognizer, Turn, Verification

__all__ = ["Candidate", "Identification", "Recognizer", "Turn", "Verification", "VoxflowError"]


def __getattr__(name: str) -> Any:
    """The recognizer is imported on first use, so that the command and the workflow's jobs start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'voxflow' has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module("voxflow.recognizer"), name)
