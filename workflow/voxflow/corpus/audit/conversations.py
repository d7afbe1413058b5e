"""Whether recordings that are listed under one speaker hold a second voice, as interviews do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from voxflow.audio import AudioFacts
from voxflow.audio.two_voices import FINE, division, parting
from voxflow.audio.voiceprint import RATE, voiced_frames, voiceprint
from voxflow.base.arrays import Float32
from voxflow.base.errors import Problem
from voxflow.base.machine import one_blas_thread
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.audit.examine import enough, excerpt, excerpts, spread
from voxflow.corpus.utterance import Corpus, Utterance

LEAST_S = 20
"""In a shorter recording, two voices cannot be told from two kinds of sound."""
SAMPLED = 16
HEARD_S = 60
PLAINLY_TWO = 0.65
LIKELY_TWO = 0.5
LIKELY_SHARE = 0.25
"""One recording with the first `division` is enough. The second needs this share of the sample, and two."""
PARTED = 0.7
"""One recording with this `parting` is enough too. One voice passes 0.6 about once in a thousand."""
OTHER_SPEAKERS = 8
KNOWN_FILES = 32

_REMEDY = (
    "Every voice in a recording counts as its speaker's. List only the speaker's own turns in a manifest.csv "
    "with `start` and `end` columns, or cut the files. If each recording does hold one person, set "
    "corpus.assume_one_speaker: true."
)


def find(
    corpus: Corpus, usable: list[Utterance], facts: dict[Id, AudioFacts], *, memory: Memory
) -> Iterator[Problem]:
    sample = spread([u for u in usable if facts[u.id].duration_s >= LEAST_S], SAMPLED)
    if not sample:
        return
    spoken: dict[str, list[Utterance]] = defaultdict(list)
    for u in usable:
        spoken[u.speaker].append(u)

    def known(utterances: list[Utterance]) -> list[Utterance]:
        return enough(spread(utterances, KNOWN_FILES), facts)

    elsewhere = [known([own for own in spoken[u.speaker] if own is not u]) for u in sample]
    speakers = [known(own) for own in spread([*spoken.values()], OTHER_SPEAKERS + 1)]
    state = [[(u.speaker, facts[u.id].digest) for u in own] for own in (sample, *elsewhere, *speakers)]
    divisions, partings = memory.recall(
        f"conversations\0{corpus.root}", state, lambda: _listen(sample, elsewhere, speakers, facts)
    )
    for number in doubted(divisions, partings):
        message = "The recording seems to hold two voices."
        yield Problem("error", "two voices", sample[number].path, message, _REMEDY)


def doubted(divisions: Sequence[float], partings: Sequence[float]) -> list[int]:
    """The numbers of the recordings that seem to hold two voices. Weak signs count only if common."""
    is_common = sum(own >= LIKELY_TWO for own in divisions) >= max(2, LIKELY_SHARE * len(divisions))
    least = LIKELY_TWO if is_common else PLAINLY_TWO
    return [k for k in range(len(divisions)) if divisions[k] >= least or partings[k] >= PARTED]


def signs(samples: Float32, own: Float32, others: Sequence[Float32]) -> tuple[float, float]:
    """A recording's `division` and `parting`, beside the voiced frames of its speaker and of others."""
    voice = voiceprint(samples)
    return division(voice) if voice else 0, parting(voiced_frames(samples, FINE), own, others)


def _listen(
    sample: list[Utterance],
    elsewhere: list[list[Utterance]],
    speakers: list[list[Utterance]],
    facts: dict[Id, AudioFacts],
) -> list[tuple[float, ...]]:
    """The divisions, and the partings."""

    def frames(utterances: list[Utterance]) -> Float32:
        samples = excerpts(utterances, facts, rate=RATE) if utterances else np.empty(0, np.float32)
        return voiced_frames(samples, FINE)

    with one_blas_thread():
        voices, found = {own[0].speaker: frames(own) for own in speakers}, []
        for u, own in zip(sample, elsewhere, strict=True):
            others = [voice for speaker, voice in voices.items() if speaker != u.speaker]
            found.append(signs(excerpt(u, facts[u.id], rate=RATE, most_s=HEARD_S), frames(own), others))
    return [*zip(*found, strict=True)]
