"""Single words that are copies of each other, at any speed, tempo or pitch."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from voxflow.audio import AudioFacts
from voxflow.audio.fingerprint import SHORT_S
from voxflow.audio.portraits import RATE, portrait, same_words
from voxflow.base.machine import one_blas_thread
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.examine import excerpt
from voxflow.corpus.utterance import Utterance

LONGEST_S = 5
"""Of a recording that holds one word, with the silence around it."""


def is_word(facts: AudioFacts) -> bool:
    return facts.sound_s < SHORT_S and facts.duration_s <= LONGEST_S


def copied_words(
    utterances: list[Utterance], facts: dict[tuple[str, str], AudioFacts], *, root: str, memory: Memory
) -> Iterator[list[str]]:
    """Pairs of digests, each under one speaker. Only a speaker whose words have changed is read again."""
    words: dict[str, dict[str, Utterance]] = defaultdict(dict)
    for u in utterances:
        if is_word(facts[u.id]):
            words[u.speaker][facts[u.id].digest] = u
    for speaker, spoken in words.items():
        if len(spoken) > 1:
            yield from memory.recall(f"words\0{root}\0{speaker}", [*spoken], partial(_compare, spoken, facts))


def _compare(spoken: dict[str, Utterance], facts: dict[tuple[str, str], AudioFacts]) -> list[list[str]]:
    digests = [*spoken]
    with one_blas_thread():
        samples = (excerpt(u, facts[u.id], rate=RATE, most_s=LONGEST_S) for u in spoken.values())
        portraits = np.stack([*map(portrait, samples)])
        return [[digests[first], digests[second]] for first, second in same_words(portraits)]
