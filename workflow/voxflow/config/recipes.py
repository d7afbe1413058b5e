"""The shipped systems, and which of them `default` stands for on this machine."""

import functools
import logging
from collections.abc import Collection
from typing import Any

from voxflow.base.errors import UnavailableError
from voxflow.config.base import suggestion
from voxflow.config.document import shipped, shipped_names
from voxflow.config.system import System

DEFAULT, BEST, FALLBACK = "default", "fused", "classic"
_OF_ONE_STREAM = {"features", "model", "choose"}


def _joined(streams: dict[str, Any]) -> dict[str, Any]:
    """Recipes as the streams of one system, which has the first one's other settings."""
    recipes = {name: shipped("recipe", name) for name in streams}
    fuse = {
        name: {"features": own.pop("features"), "model": own.pop("model"), **streams[name]}
        for name, own in recipes.items()
    }
    first, *others = recipes
    for name in others:
        (fuse[name]["copies"],) = (own["copies"] for own in recipes[name]["enroll_on"].values())
    return recipes[first] | {"fuse": fuse}


def recipe_settings(name: str) -> dict[str, Any]:
    if name not in (names := [DEFAULT, *shipped_names("recipe")]):
        raise ValueError(f"there is no recipe `{name}`. {suggestion(name, names)}")
    settings = shipped("recipe", name)
    return _joined(settings["streams"]) if "streams" in settings else settings


@functools.cache
def _say_once(cause: str) -> None:
    logging.getLogger("voxflow").warning(f"The recipe `{FALLBACK}` stands in for `{BEST}`. {cause}")


def require_best_recipe() -> None:
    """It may download an encoder."""
    System.model_validate(recipe_settings(BEST)).with_front_ends(lambda own: own.located())


def default_recipe(beside: Collection[str] = ()) -> str:
    """The best that can run here, with these settings beside it. It may download an encoder."""
    if _OF_ONE_STREAM.intersection(beside):
        return FALLBACK
    try:
        require_best_recipe()
    except UnavailableError as error:
        _say_once(str(error))
        return FALLBACK
    return BEST
