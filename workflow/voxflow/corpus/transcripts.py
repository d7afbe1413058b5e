"""The words of an utterance."""

import re

from voxflow.base.text import read_text
from voxflow.corpus.utterance import Utterance

_TIMIT_SAMPLES = re.compile(r"^\s*\d+\s+\d{4,}\s+(?=\S)")


def read_transcript(utterance: Utterance) -> str | None:
    """The words on one line, or None where there are none."""
    text = utterance.transcript or ""
    if not text and utterance.transcript_path:
        text = read_text(utterance.transcript_path)
        # Elsewhere a transcript may well start with two numbers, as in "20 1000 times".
        if text.lstrip().startswith("0") or re.fullmatch(r"s[aix]\d+", utterance.fields.get("text", "")):
            text = _TIMIT_SAMPLES.sub("", text)
    return " ".join(text.replace("’", "'").split()) or None
