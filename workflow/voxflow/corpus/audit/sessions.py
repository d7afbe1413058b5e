"""Whether the folders taken for one speaker's sessions hold different people, as `york/alice` may.

Two sessions can sound as different as two people. So the folders count as sessions only where their names
say so or their voices clearly do, and the user is asked in any other case.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

import numpy as np

from voxflow.audio import AudioFacts
from voxflow.audio.voiceprint import RATE, Voiceprint, voice_distance, voiceprint
from voxflow.base.errors import Problem
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.audit.examine import enough, excerpts, spread
from voxflow.corpus.doubts import are_plainly_sessions, inner_folders_remedy
from voxflow.corpus.utterance import Corpus, Utterance

SPEAKERS = 12
SESSIONS = 4
"""At most so many are heard, whatever the size of the corpus."""
ONE_VOICE = {2: 0.115, 3: 0.135, 4: 0.145, 6: 0.16, 8: 0.18}
"""The mean voice distance that sessions stay under, by the number of folders beyond each speaker's first.

Few pairs of people may all be alike by chance, so their bar is lower. One pair settles nothing.
"""
FARTHEST = 0.35
"""A larger distance counts as this, so that one odd session does not outweigh the others."""
OTHER_OCTAVES = 0.5
OTHER_PITCH_SHARE = 0.3
"""Of the pairs. No speaker's sessions differ in pitch as men and women do."""

_WORDS = re.compile(r"[^\W\d_]{2,}([-_ .'][^\W\d_]+)*")

Folders = dict[str, dict[str, list[Utterance]]]
"""By speaker, then by the folder below."""


def find(
    corpus: Corpus, usable: list[Utterance], facts: dict[Id, AudioFacts], *, memory: Memory
) -> Iterator[Problem]:
    folders: Folders = defaultdict(lambda: defaultdict(list))
    for u in usable:
        if "session" in u.fields:
            folders[u.speaker][u.fields["session"].partition("/")[0]].append(u)
    unnamed = [s for s, own in folders.items() if not are_plainly_sessions(s, own)]
    doubted = [s for s in unnamed if len(folders[s]) > 1]
    if not doubted or len(unnamed) <= len({u.speaker for u in usable}) / 2:
        return
    sample = {
        speaker: {
            name: enough(folders[speaker][name], facts) for name in spread([*folders[speaker]], SESSIONS)
        }
        for speaker in spread(doubted, SPEAKERS)
    }
    words = are_shared_words([name for speaker in unnamed for name in folders[speaker]])
    state = [(s, name, facts[u.id].digest) for s, own in sample.items() for name in own for u in own[name]]
    if pair := memory.recall(
        f"sessions\0{corpus.root}", [words, state], lambda: _listen(sample, facts, words=words)
    ):
        speaker, first, second = pair
        message = (
            f"{speaker} would be read as a speaker, but its folders, such as {first} and {second}, "
            "may be different people: neither their names nor their voices show that they are one."
        )
        remedy = inner_folders_remedy([u for own in folders.values() for part in own.values() for u in part])
        yield Problem("error", "several voices", corpus.root, message, remedy)


def are_shared_words(names: list[str]) -> bool:
    """Whether most names are words that recur among speakers, as prompts and styles do and people do not."""
    shared = (count for name, count in Counter(names).items() if count > 1 and _WORDS.fullmatch(name))
    return sum(shared) > len(names) / 2


def may_be_people(groups: list[list[Voiceprint]], *, words: bool) -> bool:
    """Whether the groups may hold several voices each. All pairs are judged together, as one can mislead.

    Folders that are named by shared `words` sound different anyway, so only their pitch counts.
    """
    groups = [group for group in groups if len(group) > 1]
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    pitched = sum(abs(first.octave - second.octave) > OTHER_OCTAVES for first, second in pairs)
    if pitched >= max(2, OTHER_PITCH_SHARE * len(pairs)):
        return True
    if words:
        return False
    if (further := sum(len(group) - 1 for group in groups)) < min(ONE_VOICE):
        return True
    distance = fmean(
        fmean(min(voice_distance(*pair), FARTHEST) for pair in combinations(group, 2)) for group in groups
    )
    return bool(distance >= np.interp(further, [*ONE_VOICE], [*ONE_VOICE.values()]))


def _listen(sample: Folders, facts: dict[Id, AudioFacts], *, words: bool) -> list[str]:
    """A speaker and the two of its folders that differ most; nothing if the folders are sessions."""
    prints: dict[str, dict[str, Voiceprint]] = {speaker: {} for speaker in sample}
    for speaker, folders in sample.items():
        for name, own in folders.items():
            if sketch := voiceprint(excerpts(own, facts, rate=RATE)):
                prints[speaker][name] = sketch
    if not may_be_people([[*own.values()] for own in prints.values()], words=words):
        return []
    distances = {
        (s, a, b): voice_distance(own[a], own[b])
        for s, own in prints.items()
        for a, b in combinations(own, 2)
    }
    first = next((speaker, *[*own][:2]) for speaker, own in sample.items())
    return [*max(distances, key=distances.__getitem__, default=first)]
