"""The speakers that a layout found: how they are shown, and which names may be one person's."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import single_spaced
from voxflow.corpus.notes import listed
from voxflow.corpus.tree import fold
from voxflow.corpus.utterance import Utterance

_SHOWN = 5
_SHOWN_LENGTH = 24


def alike_names(names: Iterable[str]) -> list[list[str]]:
    """Each group of names that differ only in case, spaces or leading zeros, as `Alice` and `alice` do."""
    spellings = defaultdict(list)
    for name in sorted(set(names)):
        spellings[single_spaced(fold(name)).lstrip("0")].append(name)
    return [group for group in spellings.values() if len(group) > 1]


def check_spellings(utterances: list[Utterance], *, root: str) -> list[str]:
    """Note speakers who may be one person. Stop if one spelling trains and the other is tested."""
    roles = defaultdict(set)
    for utterance in utterances:
        roles[utterance.speaker].add(utterance.fields.get("role"))
    groups = alike_names(roles)
    for group in groups:
        trained, tested = ([name for name in group if roles[name] == {role}] for role in ("train", "test"))
        if trained and tested:
            raise VoxflowError(
                f"{root}: {trained[0]!r} has only training files and {tested[0]!r} only test files. "
                "Spell the two alike if they are one person, and give one another name if they are not."
            )
    alike = [" and ".join(group) for group in groups]
    return listed("Kept apart speakers whose names differ only in case, spaces or leading zeros", alike)


def speakers_note(utterances: list[Utterance]) -> str:
    """The first speakers and how many recordings each has, so that a wrong reading is seen at a glance."""
    counts = Counter(utterance.speaker for utterance in utterances)
    first = ", ".join(f"{_shown(name)} ({count:,})" for name, count in list(counts.items())[:_SHOWN])
    if len(counts) <= _SHOWN:
        return f"Speakers and their recordings: {first}."
    least, most = min(counts.values()), max(counts.values())
    each = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    return f"Speakers and their recordings: {first} and {len(counts) - _SHOWN:,} more. Each has {each}."


def _shown(name: str) -> str:
    short = name if len(name) <= _SHOWN_LENGTH else name[:_SHOWN_LENGTH] + "..."
    return short if short.isprintable() else repr(short)
