"""Dividing each speaker's clips into training and test."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import combinations, pairwise
from typing import NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.base.naming import natural_key
from voxflow.config.base import suggestion
from voxflow.config.study import Condition, Selector, Split
from voxflow.corpus.clips import Clip
from voxflow.evaluation.protocol import Protocol

MOST_FOLDS = 100
TEST_SHARE = 0.2
_COMPARED = {"same_text": "text", "same_session": "session"}


class Roles(NamedTuple):
    """One speaker's clips."""

    train: list[Clip]
    test: list[Clip]


Division = dict[str, Roles]
"""By speaker."""


def protocol_of(division: Division) -> Protocol[Clip]:
    """Whoever has training clips is enrolled, and lends them to the background. The others are strangers."""
    training = {speaker: own.train for speaker, own in division.items() if own.train}
    return Protocol(training, training, {speaker: own.test for speaker, own in division.items() if own.test})


def matches(field: Callable[[str], str], selector: Selector) -> bool:
    """Whether every named field has one of its values, whatever the letter case."""
    return all(
        any(
            fnmatchcase(field(name).casefold(), re.sub(r"[\[?]", r"[\g<0>]", value.casefold()))
            for value in values
        )
        for name, values in selector.items()
    )


def require_fields(names: Iterable[str], clips: Sequence[Clip]) -> None:
    """Refuse a field that no clip has: it would select nothing, or everything."""
    for name in names:
        if not any(clip.field(name) for clip in clips):
            known = sorted({"speaker", "utterance"}.union(*(clip.utterance.fields for clip in clips)))
            raise VoxflowError(
                f"no recording has a `{name}`. Add that column to a manifest, or read it from the file names "
                f"with `corpus.pattern`. {suggestion(name, known)}"
            )


def resolve(split: Split, clips: Sequence[Clip], *, convention: str | None) -> Split:
    """Spell out `auto`, `roles` and `timit`. What stays `auto` is decided for each speaker."""
    by: str = split.by
    if by == "auto" and not (split.train or split.test):
        rotates = split.holds_out
        if not rotates and any(clip.field("role") for clip in clips):
            by = "roles"
        elif convention == "timit" or (convention and not rotates):
            by = convention
    if by == "roles":
        unassigned = next((clip for clip in clips if not clip.field("role")), None)
        if unassigned:
            raise VoxflowError(
                f"{unassigned.utterance.path} has no role. Give every row of the manifest `train` or `test`, "
                "or choose another `split`."
            )
        return Split(train={"role": ["train"]}, test={"role": ["test"]})
    if by == "timit":
        held_out = split.held_out or (None if split.test_share else 2)
        changes = {"by": "text", "among": split.among or {"text": ["sx*"]}, "held_out": held_out}
        return split.model_copy(update=changes)
    return split.model_copy(update={"by": by})


def _by_selectors(clips: Sequence[Clip], split: Split) -> Roles:
    train = [c for c in clips if matches(c.field, split.train)]
    test = [c for c in clips if matches(c.field, split.test)]
    if not split.train:
        train = [c for c in clips if not matches(c.field, split.test)]
    if not split.test:
        test = [c for c in clips if not matches(c.field, split.train)]
    return Roles(train, test)


def _by_time(clips: Sequence[Clip], split: Split) -> list[Roles]:
    folds = split.folds if isinstance(split.folds, int) else 0
    edges = [k / folds for k in range(folds + 1)] if folds else [0, 1 - (split.test_share or TEST_SHARE), 1]
    parts = [[clip.cut(start, end) for start, end in pairwise(edges)] for clip in clips]
    return [
        Roles([p for cuts in parts for p in cuts if p is not cuts[k]], [cuts[k] for cuts in parts])
        for k in (range(folds) if folds else [1])
    ]


def _held_out_sets(units: list[str], split: Split, *, one_by_default: bool, most: int) -> list[Sequence[str]]:
    if isinstance(split.folds, int):
        edges = [k * len(units) // split.folds for k in range(split.folds + 1)]
        return [units[start:end][:most] for start, end in pairwise(edges)]
    share = split.test_share or (0 if one_by_default else TEST_SHARE)
    size = min(split.held_out or max(1, math.floor(share * len(units) + 1e-9)), most, len(units))
    if split.folds is None:
        return [units[len(units) - size :]]
    if math.comb(len(units), size) > MOST_FOLDS:
        raise VoxflowError(
            f"`folds: all` gives {math.comb(len(units), size):,} folds, and the limit is {MOST_FOLDS}. "
            "Give a number of folds."
        )
    return list(combinations(units, size))


def _speaker_folds(clips: Sequence[Clip], split: Split) -> list[Roles]:
    if split.train or split.test:
        return [_by_selectors(clips, split)]
    by: str = split.by
    if by == "auto":
        sessions = len({clip.field("session") for clip in clips})
        by = "session" if sessions > 1 else "file" if len(clips) > 1 else "time"
    if by == "time":
        return _by_time(clips, split)
    if by == "first":
        first = min(clips, key=lambda c: [natural_key(c.field(f)) for f in ("text", "take", "utterance")])
        return [Roles([first], [clip for clip in clips if clip is not first])]
    field = "utterance" if by == "file" else by
    eligible = [clip for clip in clips if matches(clip.field, split.among)] if split.among else clips
    units = sorted({clip.field(field) for clip in eligible}, key=natural_key)
    most = len({clip.field(field) for clip in clips}) - 1  # Something must be left to train on.
    return [
        Roles(
            [c for c in clips if c.field(field) not in held], [c for c in eligible if c.field(field) in held]
        )
        for held in _held_out_sets(units, split, one_by_default=by in ("session", "condition"), most=most)
    ]


def _beside_their_copies(roles: Roles, clips: Sequence[Clip]) -> Roles:
    """A test clip that has a copy in training trains too."""
    trained = {clip.copy_group for clip in roles.train} - {None}
    moved = [clip for clip in roles.test if clip.copy_group in trained]
    train = {*roles.train, *moved}
    return Roles([c for c in clips if c in train], [c for c in roles.test if c not in train])


def _folds_with_copies(clips: Sequence[Clip], split: Split) -> list[Roles]:
    """The usual folds, if each keeps a test. Else the different recordings are held out, as files are."""
    takes: dict[object, list[Clip]] = {}
    for clip in clips:
        takes.setdefault(clip if clip.copy_group is None else clip.copy_group, []).append(clip)
    if len(takes) == len(clips):
        return _speaker_folds(clips, split)
    folds = [_beside_their_copies(roles, clips) for roles in _speaker_folds(clips, split)]
    if all(roles.test for roles in folds):
        return folds
    if len(takes) == 1:
        return _by_time([max(clips, key=lambda clip: clip.duration_s)], split)
    copies = {own[0]: own for own in takes.values()}
    return [
        Roles(*([clip for first in side for clip in copies[first]] for side in roles))
        for roles in _speaker_folds([*copies], split.model_copy(update={"by": "file", "among": {}}))
    ]


def divide(by_speaker: Mapping[str, Sequence[Clip]], split: Split, *, free: bool = False) -> list[Division]:
    """One division for each fold of a resolved split. A speaker who runs out of folds only trains.

    A split that the user left `free` keeps a speaker's copies of one recording on one side.
    """
    needed = [split.by] if split.by in ("session", "text", "condition") else []
    everyone = [clip for clips in by_speaker.values() for clip in clips]
    require_fields([*needed, *split.among, *split.train, *split.test], everyone)
    fold = _folds_with_copies if free and not (split.train or split.test) else _speaker_folds
    folds = {speaker: fold(clips, split) for speaker, clips in by_speaker.items()}
    return [
        {s: own[k] if k < len(own) else Roles(own[0].train + own[0].test, []) for s, own in folds.items()}
        for k in range(max(map(len, folds.values())))
    ]


def shares(field: str, clip: Clip, train: Sequence[Clip]) -> bool:
    """Whether a test clip has its text or session in common with a training clip."""
    return bool(clip.field(field)) and any(clip.field(field) == other.field(field) for other in train)


def narrow(division: Division, condition: Condition) -> Division:
    """Keep the clips that a condition asks for."""
    if not (condition.train or condition.test):
        return division
    everyone = [clip for roles in division.values() for clip in roles.train + roles.test]
    require_fields([*condition.train, *(condition.test.keys() - _COMPARED)], everyone)

    def tests(clip: Clip, train: list[Clip]) -> bool:
        compared = {name: "yes" if shares(field, clip, train) else "no" for name, field in _COMPARED.items()}
        return matches(lambda name: compared.get(name) or clip.field(name), condition.test)

    narrowed = {}
    for speaker, roles in division.items():
        train = [clip for clip in roles.train if matches(clip.field, condition.train)]
        narrowed[speaker] = Roles(train, [clip for clip in roles.test if tests(clip, train)])
    return narrowed


def validation_division(training: Mapping[str, Sequence[Clip]]) -> Division:
    """Hold out the last quarter of the training clips, so that choices need no test audio."""
    kept = {s: len(train) - max(len(train) // 4, len(train) > 1) for s, train in training.items()}
    return {s: Roles([*train[: kept[s]]], [*train[kept[s] :]]) for s, train in training.items()}
