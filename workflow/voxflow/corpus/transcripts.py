"""The words of an utterance."""

import re

from voxflow.base.errors import VoxflowError
from voxflow.base.text import DEFAULT_ENCODING, read_text
from voxflow.corpus.utterance import Utterance
from voxflow.labels.intervals import Row
from voxflow.labels.lines import is_audacity, parse_lines
from voxflow.labels.textgrid import is_textgrid, word_rows
from voxflow.labels.words import holds_words, words_in

_TIMIT_SAMPLES = re.compile(r"^\s*\d+\s+\d{4,}\s+(?=\S)")


def timed_words(text: str, *, path: str, speaker: str) -> list[Row] | None:
    """The speaker's rows, if this is a TextGrid or an Audacity track of words or sentences; else None."""
    if is_textgrid(text):
        return word_rows(text, path=path, speaker=speaker)
    if is_audacity(text) and holds_words(rows := parse_lines(text, path=path, label_rate=1)):
        return rows
    return None


def read_transcript(utterance: Utterance, *, encoding: str = DEFAULT_ENCODING) -> str | None:
    """The words on one line, or None where there are none. `encoding` is for a file that is not Unicode."""
    text = utterance.transcript or ""
    if not text and (path := utterance.transcript_path):
        text = read_text(path, encoding=encoding)
        if (rows := timed_words(text, path=path, speaker=utterance.speaker)) is not None:
            text = words_in(rows, utterance.span_s)
        elif is_textgrid(text):
            raise VoxflowError(f"{path}: holds more than words. Give it as label_path, not transcript_path.")
        # Elsewhere a transcript may well start with two numbers, as in "20 1000 times".
        elif text.lstrip().startswith("0") or re.fullmatch(r"s[aix]\d+", utterance.fields.get("text", "")):
            text = _TIMIT_SAMPLES.sub("", text)
    return " ".join(text.replace("’", "'").split()) or None
