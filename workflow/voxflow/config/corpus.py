"""Where the recordings are and how to read them."""

import codecs
from typing import Literal

from pydantic import PositiveInt, field_validator

from voxflow.base.text import DEFAULT_ENCODING
from voxflow.config.base import Settings


class CorpusSettings(Settings):
    """The recordings. `corpus: X` is short for `corpus: {path: X}`."""

    path: str
    """`demo`, `demo-isi`, a folder or a manifest."""
    layout: Literal["auto", "kaldi", "common-voice", "timit", "isi", "folders"] = "auto"
    """How the folder is arranged. Set it only if `auto` chooses wrongly."""
    pattern: str | None = None
    """Reads fields from file names, as in `{text}_{speaker}_{take}`."""
    channel: PositiveInt | None = None
    """The channel to read, counted from 1. A channel that is listed for a recording overrides it."""
    encoding: str = DEFAULT_ENCODING
    """The code page of manifests, tables, labels and transcripts that are not Unicode, such as `cp1251`."""
    labels: Literal["files", "auto", "none"] = "files"
    """Phone labels: the corpus's own files, automatic ones (extra `align`), or none."""
    assume_english: bool = False
    """Make automatic labels without first checking that the speech is English."""
    assume_one_speaker: bool = False
    """Take each recording to hold one voice, without listening for a second."""
    label_root: str | None = None
    """A folder of label files, or one CTM or MLF file, kept apart from the audio."""
    label_rate: PositiveInt | None = None
    """The rate in Hz at which `.PHN` files count samples, if it is not the audio's."""
    label_tier: str | None = None
    """The TextGrid tier that holds the phones, if its name does not say so."""
    phone_set: Literal["arpabet", "ipa"] = "arpabet"
    """The alphabet of the labels."""
    skip_bad: bool = False
    """Leave out unreadable, truncated and silent files and list them in the report, instead of stopping."""
    few_narrow_files: Literal["stop", "skip", "narrow_all"] = "stop"
    """What to do if under a tenth of a study's files have a narrower band than the others: stop, leave
    those files out, or narrow the band of all files."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError, ValueError:
            raise ValueError(f"`{name}` is not a code page. Name one such as cp1251 or shift_jis.") from None
        return codecs.lookup(name).name
