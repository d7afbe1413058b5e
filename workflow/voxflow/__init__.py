"""Tell speakers apart by voice."""

from typing import TYPE_CHECKING, Any

from voxflow.base.errors import VoxflowError

if TYPE_CHECKING:
    from voxflow.recognizer import (
        Candidate,
        Comparison,
        Enrolled,
        Identification,
        Recognizer,
        Stream,
        Turn,
        Verification,
        cluster,
        compare,
        embed,
    )

__all__ = [
    "Candidate",
    "Comparison",
    "Enrolled",
    "Identification",
    "Recognizer",
    "Stream",
    "Turn",
    "Verification",
    "VoxflowError",
    "cluster",
    "compare",
    "embed",
]


def __getattr__(name: str) -> Any:
    """The recognizer is imported on first use, so that the command and the workflow's jobs start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'voxflow' has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module("voxflow.recognizer"), name)
