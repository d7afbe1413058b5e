"""Where the recordings are and how to read them."""

from typing import Literal

from pydantic import PositiveInt

from voxflow.config.base import Settings


class CorpusSettings(Settings):
    """The recordings. `corpus: X` is short for `corpus: {path: X}`."""

    path: str
    """`demo`, `demo-isi`, a folder or a manifest."""
    layout: Literal["auto", "kaldi", "timit", "isi", "folders"] = "auto"
    """How a folder is arranged, should `auto` choose wrongly."""
    pattern: str | None = None
    """Reads fields from file names, as in `{text}_{speaker}_{take}`."""
    labels: Literal["files", "auto", "none"] = "files"
    """Phone labels: the corpus's own files, automatic ones (extra `align`), or none."""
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
