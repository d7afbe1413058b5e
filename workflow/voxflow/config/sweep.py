"""Expanding one entry of `systems` into the systems that it stands for."""

import math
from itertools import product
from typing import Any

from pydantic import ValidationError

from voxflow.config.document import explain
from voxflow.config.recipes import DEFAULT, FALLBACK, default_recipe, recipe_settings
from voxflow.config.system import System

MOST_SYSTEMS = 2000


def _count(value: Any) -> int:
    if isinstance(value, list):
        return sum(map(_count, value))
    return math.prod(map(_count, value.values())) if isinstance(value, dict) else 1


def _combinations(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [one for item in value for one in _combinations(item)]
    if isinstance(value, dict):
        return [dict(zip(value, one, strict=True)) for one in product(*map(_combinations, value.values()))]
    return [value]


def _with_class_lists_joined(value: Any, key: str = "") -> Any:
    """`equal_among: [a, b]` names one set of classes. Only a list of sets is a sweep."""
    if isinstance(value, dict):
        return {name: _with_class_lists_joined(own, name) for name, own in value.items()}
    if not isinstance(value, list):
        return value
    if key == "equal_among" and all(isinstance(item, str) and len(item.split()) == 1 for item in value):
        return " ".join(value)
    return [_with_class_lists_joined(item, key) for item in value]


def _spelt_out(key: str, value: Any) -> Any:
    """The short form of a front end or model changes only its kind, as the long form does."""
    return {"kind": value} if key in ("features", "model") and isinstance(value, str) else value


def _overlaid(base: Any, changes: Any) -> Any:
    """Environments and copies replace the recipe's whole; otherwise none could ever be taken away."""
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {
            key: own if key in ("enroll_on", "copies") else _overlaid(base.get(key), _spelt_out(key, own))
            for key, own in changes.items()
        }
    return changes


def make_system(entry: Any, *, resolve: bool = True) -> System:
    """The system of one entry without sweeps, laid over its recipe if it names one.

    Without `resolve`, the recipe `default` keeps its name, and nothing is downloaded to find what it means.
    """
    if isinstance(entry, dict) and entry.get("recipe"):
        name = str(entry["recipe"])
        if name == DEFAULT:
            name = default_recipe(entry) if resolve else FALLBACK
            entry = entry | {"recipe": name} if resolve else entry
        entry = _overlaid(recipe_settings(name), entry)
    return System.model_validate(entry).effective()


def sweep_systems(entries: Any, *, resolve: bool = True) -> list[System]:
    """Every combination of each entry's listed values, in order, each system once."""
    entries = _with_class_lists_joined(entries if isinstance(entries, list) else [entries])
    if _count(entries) > MOST_SYSTEMS:
        raise ValueError(
            f"the sweeps give {_count(entries):,} systems, and the limit for a study is "
            f"{MOST_SYSTEMS:,}. List fewer values."
        )
    systems: dict[str, System] = {}
    for number, entry in enumerate(entries, 1):
        if not _count(entry):
            raise ValueError(f"entry {number} sweeps over an empty list. Give it a value.")
        try:
            made = (make_system(own, resolve=resolve) for own in _combinations(entry))
            systems |= {system.model_dump_json(): system for system in made}
        except ValidationError as error:
            raise ValueError(explain(error, within=f"entry {number}: ")) from None
    return list(systems.values())
