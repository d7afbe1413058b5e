"""Parts of a corpus such as `train` and `test`: are they roles, or partitions of the speakers?"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from voxflow.corpus.fields import core_words, role_of
from voxflow.corpus.notes import all_listed
from voxflow.corpus.utterance import Utterance

_PART = re.compile(r"(train|test|dev|val|valid|validation|eval)([-_].+)?|vox\d_(dev|test).*", re.IGNORECASE)
_HELD_OUT = re.compile(r"dev|devel|development|val|valid|validation|holdout|heldout|held out|query|queries")
_SAMPLES = re.compile(r"samples?[-_ ]?(data|set|audio|files)?", re.IGNORECASE)


def is_held_out(name: str) -> bool:
    """Whether a name such as `dev` or `SampleData` says that its files are not for training, and no more."""
    return bool(_HELD_OUT.fullmatch(" ".join(core_words(name))) or _SAMPLES.fullmatch(name))


def are_parts(names: Collection[str]) -> bool:
    """Whether folders side by side divide a corpus, and so are not speakers."""
    if {"train", "test"} <= set(_roles_by_name(names).values()):
        return True
    return bool(names) and all(_PART.fullmatch(name) or role_of(name) or is_held_out(name) for name in names)


def part_roles(speakers: Mapping[str, Collection[str]]) -> dict[str, str]:
    """The parts that are roles, given each part's speakers. There are none unless the roles share one."""
    roles = _roles_by_name(speakers)
    train, test = (
        {speaker.lower() for part in roles if roles[part] == role for speaker in speakers[part]}
        for role in ("train", "test")
    )
    return roles if train & test else {}


def join_parts(parts: dict[str, list[Utterance]]) -> tuple[list[Utterance], list[str]]:
    """The utterances of folders side by side, with a role or a partition each; and notes on the choice."""
    roles = part_roles({part: {u.speaker for u in members} for part, members in parts.items()})
    fields = {part: {"role": role} for part, role in roles.items()}
    joined = [
        replace(u, name=f"{part}/{u.name}", fields=u.fields | own)
        for part, own in (fields or {part: {"partition": part.lower()} for part in parts}).items()
        for u in parts[part]
    ]
    if not roles:
        names = ", ".join(sorted(parts))
        return joined, [
            f"Read {names} as partitions, not roles: no speaker is in both a train and a test folder."
        ]
    guessed = [f"{part} as {role}" for part, role in roles.items() if part.lower() != role]
    return joined, [
        *all_listed("Took roles from the names of folders", guessed),
        *all_listed("Skipped folders that are neither train nor test", parts.keys() - roles.keys()),
    ]


def _roles_by_name(names: Collection[str]) -> dict[str, str]:
    """A role that no name states outright goes to names such as `train_v2`, and then to a lone `dev`."""
    roles = {name: role for name in names if (role := role_of(name))}
    stated = set(roles.values())
    for name in names:
        # The last word decides, as in Kaldi's `eval_enroll` and `eval_test`.
        role = next(filter(None, map(role_of, reversed(core_words(name)))), None)
        if role and role not in stated:
            roles[name] = role
    held_out = [name for name in names if is_held_out(name)]
    if set(roles.values()) == {"train"} and len(held_out) == 1:
        roles[held_out[0]] = "test"
    return roles
