"""Tell speakers apart by voice."""

from typing import TYPE_CHECKING, Any

from voxflow.base.errors import VoxflowError
from voxflow.base.locations import SNAKEFILE

if TYPE_CHECKING:
    from voxflow.pipeline.api import Results, load_results, run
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
    "SNAKEFILE",
    "Candidate",
    "Comparison",
    "Enrolled",
    "Identification",
    "Recognizer",
    "Results",
    "Stream",
    "Turn",
    "Verification",
    "VoxflowError",
    "cluster",
    "compare",
    "embed",
    "load_results",
    "run",
]


def __getattr__(name: str) -> Any:
    """The rest is imported on first use, so that the command and the workflow's jobs start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'voxflow' has no attribute {name!r}")
    import importlib

    module = "pipeline.api" if name in ("Results", "load_results", "run") else "recognizer"
    return getattr(importlib.import_module(f"voxflow.{module}"), name)
