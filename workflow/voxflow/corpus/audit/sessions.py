"""Whether the folders taken for one speaker's sessions hold different people, as `york/alice` may."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from statistics import median

import numpy as np

from voxflow.audio import AudioFacts
from voxflow.audio.voiceprint import RATE, Voiceprint, voice_distance, voiceprint
from voxflow.base.errors import Problem
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.audit.examine import excerpt, spread
from voxflow.corpus.doubts import are_plainly_sessions, inner_folders_remedy
from voxflow.corpus.utterance import Corpus, Utterance

SPEAKERS = 6
SESSIONS = 4
SESSION_S = 16
FILE_S = 8
"""At most this much is heard, whatever the size of the corpus."""
OTHER_VOICE = 0.23
OTHER_NAMED_VOICE = 0.18
"""The voice distance that most pairs must exceed; less where the folders are named as people are."""
SHARE_OF_ACROSS = 0.35
"""They must also exceed this share of the distance between the outer folders."""
OTHER_OCTAVES = 0.5
OTHER_PITCH_SHARE = 0.3
"""Of the pairs. No speaker's sessions differ in pitch as men and women do."""

_NAME = re.compile(r"[^\W\d_]+([-_ .'][^\W\d_]+)*")

Folders = dict[str, dict[str, list[Utterance]]]
"""By speaker, then by the folder below."""


def find(
    corpus: Corpus, usable: list[Utterance], facts: dict[Id, AudioFacts], *, memory: Memory
) -> Iterator[Problem]:
    folders: Folders = defaultdict(lambda: defaultdict(list))
    for u in usable:
        if "session" in u.fields:
            folders[u.speaker][u.fields["session"].partition("/")[0]].append(u)
    doubted = [s for s, own in folders.items() if len(own) > 1 and not are_plainly_sessions(s, own)]
    if len(doubted) <= len({u.speaker for u in usable}) / 2:
        return
    sample = {
        speaker: {
            name: _enough(folders[speaker][name], facts) for name in spread([*folders[speaker]], SESSIONS)
        }
        for speaker in spread(doubted, SPEAKERS)
    }
    bar = distance_bar([name for speaker in doubted for name in folders[speaker]])
    state = [(s, name, facts[u.id].digest) for s, own in sample.items() for name in own for u in own[name]]
    if pair := memory.recall(
        f"sessions\0{corpus.root}", [bar, state], lambda: _listen(sample, facts, bar=bar)
    ):
        speaker, first, second = pair
        message = (
            f"{speaker} would be read as a speaker, but its folders, such as {first} and {second}, "
            "sound like different people."
        )
        remedy = inner_folders_remedy([u for own in folders.values() for part in own.values() for u in part])
        yield Problem("error", "several voices", corpus.root, message, remedy)


def distance_bar(names: list[str]) -> float | None:
    """None for names that recur among speakers: they may be words or styles, which sound different too."""
    if sum(count for count in Counter(names).values() if count > 1) > len(names) / 2:
        return None
    return OTHER_NAMED_VOICE if all(map(_NAME.fullmatch, names)) else OTHER_VOICE


def are_several_people(groups: list[list[Voiceprint]], *, bar: float | None) -> bool:
    """Whether the groups hold several voices each. All pairs are judged together, as one can mislead."""
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    if len(pairs) < 2:
        return False
    pitched = sum(abs(first.octave - second.octave) > OTHER_OCTAVES for first, second in pairs)
    if pitched >= max(2, OTHER_PITCH_SHARE * len(pairs)):
        return True
    if bar is None:
        return False
    across = [voice_distance(*pair) for two in pairwise(groups) for pair in zip(*two, strict=False)]
    bar = max(bar, SHARE_OF_ACROSS * median(across or [0]))
    return sum(voice_distance(*pair) > bar for pair in pairs) > len(pairs) / 2


def _enough(utterances: list[Utterance], facts: dict[Id, AudioFacts]) -> list[Utterance]:
    ends_s = np.cumsum([min(facts[u.id].duration_s, FILE_S) for u in utterances])
    return utterances[: ends_s.searchsorted(SESSION_S) + 1]


def _listen(sample: Folders, facts: dict[Id, AudioFacts], *, bar: float | None) -> list[str]:
    """A speaker and the two of its folders that differ most; nothing if the folders may be sessions."""
    prints: dict[str, dict[str, Voiceprint]] = {speaker: {} for speaker in sample}
    for speaker, folders in sample.items():
        for name, own in folders.items():
            most_s = max(FILE_S, SESSION_S / len(own))
            samples = np.concatenate([excerpt(u, facts[u.id], rate=RATE, most_s=most_s) for u in own])
            if sketch := voiceprint(samples):
                prints[speaker][name] = sketch
    if not are_several_people([[*own.values()] for own in prints.values()], bar=bar):
        return []
    distances = {
        (s, a, b): voice_distance(own[a], own[b])
        for s, own in prints.items()
        for a, b in combinations(own, 2)
    }
    return [*max(distances, key=distances.__getitem__)]
