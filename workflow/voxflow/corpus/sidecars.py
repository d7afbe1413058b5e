"""The label files and transcripts that lie beside the audio, for every layout."""

import re

from voxflow.base.errors import VoxflowError
from voxflow.base.text import read_text
from voxflow.corpus.kaldi import Entries, read_entries
from voxflow.corpus.tree import Listings, audio_stem, fold
from voxflow.corpus.utterance import Utterance
from voxflow.labels.lines import holds_labels

LABEL_SUFFIXES = (".phn", ".TextGrid", ".rec", ".segs", ".ctm", ".mlf")
"""In order of preference."""
SHARED_SUFFIXES = (".lab", ".txt")
"""Labels or a transcript, whichever the content is."""


def is_label_file(path: str) -> bool:
    """For a file with one of the shared suffixes. If it cannot be read, whoever needs it reports that."""
    suffix = path[-4:].lower()
    try:
        return holds_labels(read_text(path), suffix=suffix)
    except VoxflowError:
        return suffix == ".lab"


class Sidecars:
    """Looks in the folder listings, and opens only the files whose suffix does not say what they hold."""

    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._suffixes: dict[str, list[str]] = {}
        self._tables: dict[str, Entries] = {}
        self.passed_over: list[str] = []
        """Label files of recordings that have a preferred one."""

    def complete(self, utterance: Utterance, *, with_labels: bool) -> Utterance:
        """The utterance with whatever it did not yet have."""
        folder, _, file = utterance.path.rpartition("/")
        stem = audio_stem(file) or file.rpartition(".")[0] or file
        labels: list[str] = []
        transcript_path = None
        for suffix in self._suffixes_in(folder):
            path = self._find(folder, suffix, stem, file, utterance)
            if path is None:
                continue
            if suffix in LABEL_SUFFIXES or (not (labels and suffix == ".txt") and is_label_file(path)):
                labels.append(path)
            elif transcript_path is None or suffix == ".txt":
                transcript_path = path
        if with_labels and not utterance.label_path:
            self.passed_over += labels[1:]
        whole = utterance.span_s is None  # the words of a whole file are not those of a stretch of it
        return Utterance(
            utterance.speaker,
            utterance.name,
            utterance.path,
            utterance.span_s,
            (utterance.label_path or (labels[0] if labels else None)) if with_labels else None,
            utterance.transcript_path or (transcript_path if whole else None),
            utterance.transcript or (self._tables[folder].get(stem, ("",))[0] if whole else None) or None,
            utterance.fields,
        )

    def _find(self, folder: str, suffix: str, stem: str, file: str, utterance: Utterance) -> str | None:
        find = self._listings.find
        path = find(folder, stem + suffix)
        if path is None:
            path = find(folder, file + suffix)
            # TIMIT's labels keep their name when the audio is converted to SA1_riff.wav.
            if path is None and re.fullmatch(r"s[aix]\d+", utterance.name) and fold(stem).startswith("s"):
                path = find(folder, utterance.name + suffix)
        return path

    def _suffixes_in(self, folder: str) -> list[str]:
        """Most folders have one or two kinds of sidecar, so the others are never looked for."""
        if folder not in self._suffixes:
            names = self._listings.of(folder)[1]
            present = {name[name.rfind(".") :] for name in names}
            self._suffixes[folder] = [s for s in LABEL_SUFFIXES + SHARED_SUFFIXES if s.lower() in present]
            self._tables[folder] = {}
            for folded, name in names.items():
                if folded.endswith(".trans.txt") and name[0] != ".":
                    self._tables[folder] |= read_entries(f"{folder}/{name}")
        return self._suffixes[folder]
