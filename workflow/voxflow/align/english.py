"""Whether words and sounds are English, the one language that the model knows."""

import math
from collections.abc import Iterable
from pathlib import Path

from voxflow.align.pieces import find_speech
from voxflow.align.sphinx import FRAMES_PER_S, WordsAgainstPhones, dictionary_path
from voxflow.align.words import spoken_words
from voxflow.base.arrays import Float32

LEAST_LEAD = 2.0
"""Of English words over free phones, in the decoder's log units for each frame of speech."""
CLEAR_LEAD = 6.0
ENOUGH_S = 15
MOST_S = 45
"""Of speech. After `ENOUGH_S`, a `CLEAR_LEAD` settles it."""


def unknown_letters(transcripts: Iterable[str]) -> list[tuple[int, int]]:
    """For each transcript, its letters in words that the dictionary lacks, and all its letters."""
    lines = Path(dictionary_path()).read_text(encoding="utf-8").splitlines()
    known = {line.partition(" ")[0] for line in lines}
    counts = []
    for transcript in transcripts:
        words = [
            word for word in spoken_words(transcript, known.__contains__) if not any(map(str.isdigit, word))
        ]
        counts.append((sum(len(word) for word in words if word not in known), sum(map(len, words))))
    return counts


def english_lead(recordings: Iterable[Float32]) -> float:
    """How much better English words fit mono 16 kHz recordings than any phones do. Reads what it needs.

    Other languages fall below `LEAST_LEAD`, but so does English with a strong accent or in a noisy room.
    """
    decoder, lead, frames = WordsAgainstPhones(), 0.0, 0
    for samples in recordings:
        if len(speech := find_speech(samples)):
            own_lead, own_frames = decoder.compare(speech.piece(0, len(speech)))
            lead, frames = lead + own_lead, frames + own_frames
        if frames >= FRAMES_PER_S * (ENOUGH_S if lead >= CLEAR_LEAD * frames else MOST_S):
            break
    return lead / frames if frames else -math.inf
