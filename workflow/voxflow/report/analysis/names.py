"""Systems in few words: unique names, and the settings that tell a study's systems apart."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from voxflow.config.features import FrontEnd
from voxflow.config.kinds import Kind
from voxflow.config.sweep import make_system
from voxflow.config.system import Limit, System

CHOSEN = "chosen"
"""In place of a size that was picked on held-out training files."""
_UNSET = "unset"
_ALWAYS_NAMED = ("norm", "enroll_on")
"""Without these, a name would credit the model with what they bring."""


def setting_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _UNSET if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


@functools.cache
def used_settings(part: Kind) -> dict[str, Any]:
    """The settings that have an effect: those whose change `effective` does not undo. Files go by name."""
    paths = part.path_settings if isinstance(part, FrontEnd) else ()
    return {
        name: os.path.basename(value) if name in paths else value
        for name, value in part.model_dump().items()
        if name == "kind" or getattr(part.model_copy(update={name: -1}).effective(), name) == -1
    }


def _settings(system: System) -> dict[str, str]:
    """By dotted name, apart from those in `main_columns`."""
    flat = system.model_dump(
        exclude={"recipe", "features", "model", "fuse", "phone_class", "limit", "enroll_on", "picker"}
    )
    parts: dict[str, Mapping[str, Any]] = {"limit": system.limit.model_dump()}
    if not system.cohort_size:
        del flat["cohort_top"]
    prefixes = [f"fuse.{name}." for name in system.fuse] or [""]
    for prefix, stream in zip(prefixes, system.streams, strict=True):
        parts[f"{prefix}features"] = used_settings(stream.features)
        parts[f"{prefix}model"] = used_settings(stream.model)
        flat |= {f"{prefix}weight": stream.weight} if prefix else {}
        parts |= {f"{prefix}copies.{copy}": how.model_dump() for copy, how in stream.copies.items()}
    flat["enroll_on"] = " ".join(
        name if list(own.copies) == [name] else f"{name}({'+'.join(own.copies)})"
        for name, own in system.enroll_on.items()
    )
    for name, own in system.enroll_on.items():
        parts[f"enroll_on.{name}"] = own.model_dump(exclude={"copies"})
        parts |= {f"enroll_on.{name}.{copy}": how.model_dump() for copy, how in own.copies.items()}
    if len(system.enroll_on) > 1:
        parts["picker"] = system.picker.model_dump(exclude={"features"})
        parts["picker.features"] = used_settings(system.picker.features)
    flat |= {f"{prefix}.{name}": value for prefix, own in parts.items() for name, value in own.items()}
    main = (
        "features.kind",
        f"features.{system.features.size_setting}",
        "model.kind",
        f"model.{system.model.size_setting}",
    )
    return {name: setting_text(value) for name, value in flat.items() if name not in main}


def _differing(settings: Sequence[Mapping[str, str]]) -> list[str]:
    """The names that have more than one value among the systems that have them."""
    values: dict[str, set[str]] = {}
    for own in settings:
        for name, value in own.items():
            values.setdefault(name, set()).add(value)
    return [name for name, seen in values.items() if len(seen) > 1]


def _joined(values: Iterable[object]) -> str:
    return "+".join(dict.fromkeys(map(str, values)))


def main_columns(system: System) -> dict[str, str]:
    """`features`, `phone_class`, `model` and `components`. Fused streams' values are joined by `+`."""
    streams = system.streams
    return {
        "features": _joined(stream.features.name for stream in streams),
        "phone_class": system.phone_class,
        "model": system.recipe or _joined(stream.model.kind for stream in streams),
        "components": CHOSEN
        if system.choose
        else _joined(own.model.size for own in streams if own.model.size),
    }


def other_columns(systems: Sequence[System]) -> list[dict[str, str]]:
    """For each system, the other settings that differ among them all; blank where one has no effect.

    What a recipe sets is not swept, so a system that starts from one is compared only with that recipe.
    """
    settings = [_settings(system) for system in systems]
    names: list[str] = []
    for recipe in dict.fromkeys(system.recipe for system in systems):
        alike = [own for own, system in zip(settings, systems, strict=True) if system.recipe == recipe]
        names += _differing(alike + ([_settings(make_system({"recipe": recipe}))] if recipe else []))
    names = [name for name in dict.fromkeys(names) if name != "group"]
    names += ["group"] if any(system.group for system in systems) else []
    return [
        {name: "" if own.get(name, _UNSET) == _UNSET else own[name] for name in names} for own in settings
    ]


def _limit_words(limit: Limit) -> list[str]:
    if limit.train_s and limit.test_s:
        words = [f"{limit.train_s:g}/{limit.test_s:g}s"]
    else:
        words = [f"{side}<={s:g}s" for side, s in (("train", limit.train_s), ("test", limit.test_s)) if s]
    return [*words, "equal"] if limit.equal_among else words


def _stem(system: System, *, merged: bool) -> str:
    columns = main_columns(system)
    if system.recipe:
        words = [system.recipe]
    else:
        words = [columns["features"], _joined(stream.model.name for stream in system.streams)]
    if system.choose and merged:
        words = [system.recipe or system.features.name, f"{system.model.kind}-{CHOSEN}"]
    elif system.choose:
        words = [system.recipe or system.features.name, system.model.name, "candidate"]
    if system.phone_class != "all":
        words.append(system.phone_class)
    return " ".join(words + _limit_words(system.limit))


def _telling_words(alike: Sequence[System]) -> list[list[str]]:
    """For systems with one stem: how each departs from its recipe or the defaults, where they differ."""
    usual = make_system({"recipe": alike[0].recipe})
    settings = [_settings(system) for system in [*alike, usual]]
    for own, system in zip(settings, [*alike, usual], strict=True):
        if usual.recipe:
            own["features"] = main_columns(system)["features"]
            own["model"] = "" if alike[0].choose else _joined(stream.model.name for stream in system.streams)
    if len({own["enroll_on"] for own in settings}) == len({tuple(s.enroll_on) for s in [*alike, usual]}):
        for own, system in zip(settings, [*alike, usual], strict=True):
            own["enroll_on"] = _joined(system.enroll_on)  # Naming the copies would add nothing.
    telling = {*_differing(settings if usual.recipe else settings[:-1]), *_ALWAYS_NAMED}
    shown = [name for name in _differing(settings) if name in telling]
    shown = [n for n in shown if n not in ("group", "choose", "limit.train_s", "limit.test_s")]
    endings = [name.rpartition(".")[2] for name in shown]
    short = {name: end if endings.count(end) == 1 else name for name, end in zip(shown, endings, strict=True)}
    return [
        [
            f"{short[name]}={own[name]}"
            for name in shown
            if name in own and own[name] != settings[-1].get(name)
        ]
        for own in settings[:-1]
    ]


def _places(names: Sequence[str]) -> Iterable[list[int]]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    return places.values()


def system_names(systems: Sequence[System], *, merged: bool = False) -> list[str]:
    """A short name for each system, unique among them, such as `mfcc-12 gmm-32 nasals silence=remove`.

    With `merged`, a system that chooses its size stands for all its candidates.
    """
    names = [_stem(system, merged=merged) for system in systems]
    for places in _places(names):
        for place, words in zip(places, _telling_words([systems[k] for k in places]), strict=True):
            names[place] = " ".join([names[place], *words])
    for places in _places(names):
        for place in places if len(places) > 1 else ():
            names[place] += f" ({systems[place].group})" if systems[place].group else ""
    for places in _places(names):
        for number, place in enumerate(places[1:], 2):
            names[place] += f" #{number}"
    return names
