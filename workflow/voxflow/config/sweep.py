"""Expanding one entry of `systems` into the systems that it stands for."""

import math
from itertools import product
from typing import Any

from pydantic import ValidationError

from voxflow.config.document import explain, shipped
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
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlaid(base.get(key), _spelt_out(key, own)) for key, own in changes.items()}
    return changes


def make_system(entry: Any) -> System:
    """The system of one entry without sweeps, laid over its recipe if it names one."""
    if isinstance(entry, dict) and entry.get("recipe"):
        recipe = shipped("recipe", str(entry["recipe"]))
        # Environments replace the recipe's whole; otherwise none could ever be taken away.
        entry = _overlaid(recipe, entry) | {key: entry[key] for key in entry.keys() & {"enroll_on"}}
    return System.model_validate(entry).effective()


def sweep_systems(entries: Any) -> list[System]:
    """Every combination of each entry's listed values, in order, each system once."""
    entries = _with_class_lists_joined(entries if isinstance(entries, list) else [entries])
    if _count(entries) > MOST_SYSTEMS:
        raise ValueError(f"the sweeps give {_count(entries):,} systems, and a study takes {MOST_SYSTEMS:,}.")
    systems: dict[str, System] = {}
    for number, entry in enumerate(entries, 1):
        if not _count(entry):
            raise ValueError(f"entry {number} sweeps over an empty list. Give it a value.")
        try:
            systems |= {s.model_dump_json(): s for s in map(make_system, _combinations(entry))}
        except ValidationError as error:
            raise ValueError(explain(error, within=f"entry {number}: ")) from None
    return list(systems.values())
