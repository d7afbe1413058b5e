"""Single words that are copies of each other, whether cut short or at another speed, tempo or pitch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from voxflow.audio import AudioFacts
from voxflow.audio.fingerprint import SHORT_S
from voxflow.audio.portraits import RATE, portrait, same_words
from voxflow.audio.waveforms import cut_words
from voxflow.base.arrays import Float32
from voxflow.base.machine import one_blas_thread
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.examine import excerpt
from voxflow.corpus.utterance import Utterance

LONGEST_S = 5
"""Of a recording that holds one word, with the silence around it."""
AT_ONCE = 5000
"""A speaker's words are compared in runs of this many, which keeps time and memory in proportion."""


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
        digests = [*spoken]
        for start in range(0, len(digests) - 1, AT_ONCE):
            run = digests[start : start + AT_ONCE]
            compare = partial(_compare, [spoken[digest] for digest in run], facts)
            for pair in memory.recall(f"words\0{root}\0{speaker}\0{start}", run, compare):
                yield [run[number] for number in pair]


def copies_among(words: Sequence[Float32]) -> list[tuple[int, int]]:
    """Pairs of numbers of words, from their mono samples at `RATE`."""
    return [*same_words(np.stack([*map(portrait, words)])), *cut_words(words)]


def _compare(words: list[Utterance], facts: dict[tuple[str, str], AudioFacts]) -> list[tuple[int, int]]:
    with one_blas_thread():
        return copies_among([excerpt(u, facts[u.id], rate=RATE, most_s=LONGEST_S) for u in words])
