"""Whether recordings that are listed under one speaker hold a second voice, as interviews do."""

from collections.abc import Iterator, Sequence

from voxflow.audio import AudioFacts
from voxflow.audio.voiceprint import RATE, division, voiceprint
from voxflow.base.errors import Problem
from voxflow.base.machine import one_blas_thread
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.audit.examine import excerpt, spread
from voxflow.corpus.utterance import Corpus, Utterance

LEAST_S = 20
"""In a shorter recording, two voices cannot be told from two kinds of sound."""
SAMPLED = 16
HEARD_S = 60
PLAINLY_TWO = 0.65
LIKELY_TWO = 0.5
LIKELY_SHARE = 0.25
"""One recording with the first `division` is enough. The second needs this share of the sample, and two."""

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
    state = [facts[u.id].digest for u in sample]
    divisions = memory.recall(f"conversations\0{corpus.root}", state, lambda: _listen(sample, facts))
    for number in doubted(divisions):
        message = "The recording seems to hold two voices."
        yield Problem("error", "two voices", sample[number].path, message, _REMEDY)


def doubted(divisions: Sequence[float]) -> list[int]:
    """The numbers of the recordings that seem to hold two voices. Weak signs count only if common."""
    likely = [number for number, own in enumerate(divisions) if own >= LIKELY_TWO]
    if len(likely) >= max(2, LIKELY_SHARE * len(divisions)):
        return likely
    return [number for number in likely if divisions[number] >= PLAINLY_TWO]


def _listen(sample: list[Utterance], facts: dict[Id, AudioFacts]) -> list[float]:
    with one_blas_thread():
        voices = (voiceprint(excerpt(u, facts[u.id], rate=RATE, most_s=HEARD_S)) for u in sample)
        return [division(own) if own else 0 for own in voices]
