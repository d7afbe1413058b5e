"""Whether a corpus is English, as automatic labels need. Its transcripts tell, or else its sound."""

import re
from collections.abc import Iterator

import numpy as np

from voxflow.align import RATE
from voxflow.align.english import LEAST_LEAD, english_lead, unknown_letters
from voxflow.audio import AudioFacts
from voxflow.base.arrays import Ints
from voxflow.base.errors import Problem
from voxflow.corpus.audit.cache import Memory
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.audit.examine import excerpt, spread
from voxflow.corpus.transcripts import read_transcript
from voxflow.corpus.utterance import Corpus, Utterance

ENGLISH_SHARE = 0.2
FOREIGN_SHARE = 0.35
"""Of the letters of a corpus or a speaker, in words that the dictionary lacks. It has many foreign names."""
LEAST_LETTERS = 40
FOREIGN_RECORDING_SHARE = 0.5
FOREIGN_RECORDINGS = 0.1
FEW_FOREIGN = 3
"""Speakers may use two languages, but fewer such recordings may only hold names or made-up words."""
SAMPLED = 60
EXCERPT_S = 5

_ENGLISH = re.compile(r"(en|eng|english)([-_ ].*)?", re.IGNORECASE)
_REMEDY = (
    "Automatic labels are English phones. For another language, make labels with an aligner for it and set "
    "corpus.labels: files. If the speech is English, add --assume-english or set corpus.assume_english: true."
)


def find(
    corpus: Corpus, usable: list[Utterance], facts: dict[Id, AudioFacts], *, encoding: str, memory: Memory
) -> Iterator[Problem]:
    transcribed = [(u, text) for u in usable if (text := read_transcript(u, encoding=encoding))]
    counts = np.array(unknown_letters(text for _, text in transcribed), int).reshape(-1, 2)
    unknown, letters = counts.T
    if _is_foreign(unknown, letters, speakers=[u.speaker for u, _ in transcribed]):
        u, text = transcribed[np.argmax(unknown - FOREIGN_SHARE * letters)]
        message = f'Some transcripts are not English. This recording\'s starts "{text[:40]}".'
        yield Problem("error", "not English", u.path, message, _REMEDY)
        return
    vouched = {u.speaker for u in usable if _ENGLISH.fullmatch(u.fields.get("language", ""))}
    if unknown.sum() < ENGLISH_SHARE * letters.sum():
        vouched |= {u.speaker for u, _ in transcribed}
    others = [u for u in usable if u.speaker not in vouched]
    if corpus.synthetic or len(others) <= len(usable) / 2:
        return
    sample = spread(others, SAMPLED)
    heard = (excerpt(u, facts[u.id], rate=RATE, most_s=EXCERPT_S) for u in sample)
    digests = [facts[u.id].digest for u in sample]
    if not memory.recall(f"english\0{corpus.root}", digests, lambda: english_lead(heard) >= LEAST_LEAD):
        message = (
            "No transcripts show that the speech is English, and it does not sound clearly so. "
            "A strong accent, noise, a telephone line or single words can also cause this."
        )
        yield Problem("error", "not English", corpus.root, message, _REMEDY)


def _is_foreign(unknown: Ints, letters: Ints, *, speakers: list[str]) -> bool:
    """From the letters of each transcript: all of them, a speaker's, or those of many recordings."""
    owner = np.unique(speakers, return_inverse=True)[1]
    own_unknown, own_letters = (np.r_[np.bincount(owner, own), own.sum()] for own in (unknown, letters))
    recordings = np.sum(unknown > FOREIGN_RECORDING_SHARE * letters)
    return bool(
        np.any((own_letters >= LEAST_LETTERS) & (own_unknown > FOREIGN_SHARE * own_letters))
        or recordings >= max(FEW_FOREIGN, FOREIGN_RECORDINGS * len(letters))
    )
