"""The system of a bank, from a recipe's name or from settings."""

import os
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from voxflow.base.errors import VoxflowError
from voxflow.config.document import explain
from voxflow.config.recipes import DEFAULT
from voxflow.config.sweep import make_system
from voxflow.config.system import System
from voxflow.recognizer.bank import bounded, signatures_of

Recipe = str | Mapping[str, Any] | None


def require_whole_frames(system: System) -> None:
    if system.needs_labels or system.limit.changed():
        raise VoxflowError(
            "A bank uses whole recordings, which have no phone labels. Choose a system without "
            "`phone_class` or `limit`."
        )


def bank_system(recipe: Recipe) -> System:
    """An encoder that it needs is found now, before any work is done."""
    settings = {"recipe": recipe} if isinstance(recipe, str) else dict(recipe or {"recipe": DEFAULT})
    try:
        system = make_system(settings)
    except ValueError as error:
        raise VoxflowError(explain(error) if isinstance(error, ValidationError) else str(error)) from None
    require_whole_frames(system)
    system = bounded(system).with_front_ends(lambda own: own.anchored(os.getcwd()))
    signatures_of(system)
    return system
