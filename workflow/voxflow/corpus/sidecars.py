"""The label files and transcripts that lie beside the audio, for every layout."""

import re

from voxflow.base.errors import VoxflowError
from voxflow.corpus.kaldi import Entries, read_entries
from voxflow.corpus.texts import Texts
from voxflow.corpus.transcripts import timed_words
from voxflow.corpus.tree import Listings, audio_stem, fold
from voxflow.corpus.utterance import Utterance
from voxflow.labels.lines import holds_labels

LABEL_SUFFIXES = (".phn", ".TextGrid", ".rec", ".segs", ".ctm", ".mlf")
"""In order of preference."""
SHARED_SUFFIXES = (".lab", ".txt")
"""Labels or a transcript, whichever the content is."""
_WITH_SPEAKERS = (".TextGrid", ".ctm")
"""Formats that can tell the talkers of one file apart."""


def is_label_file(path: str, texts: Texts) -> bool:
    """For a file with one of the shared suffixes. If it cannot be read, whoever needs it reports that."""
    suffix = path[-4:].lower()
    try:
        return holds_labels(texts.read(path), suffix=suffix)
    except VoxflowError:
        return suffix == ".lab"


class Sidecars:
    """Looks in the folder listings, and opens only the files whose suffix does not say what they hold."""

    def __init__(self, listings: Listings, texts: Texts, *, label_tier: str | None) -> None:
        self._listings, self._texts, self._label_tier = listings, texts, label_tier
        self._suffixes: dict[str, list[str]] = {}
        self._tables: dict[str, Entries] = {}
        self.passed_over: list[str] = []
        """Label files of recordings that have a preferred one."""
        self.timed_transcripts: dict[str, bool] = {}
        """For each file with times that was opened, whether it holds words instead of phones."""

    def complete(self, utterance: Utterance, *, with_labels: bool, one_of_channels: bool) -> Utterance:
        """The utterance with whatever it did not yet have."""
        folder, _, file = utterance.path.rpartition("/")
        stem = audio_stem(file) or file.rpartition(".")[0] or file
        # The words of a whole file are not those of a stretch of it, or of one side of a call.
        whole = utterance.span_s is None and not one_of_channels
        labels: list[str] = []
        transcript_path = None
        for suffix in self._suffixes_in(folder):
            path = self._find(folder, suffix, stem, file, utterance)
            if path is None or (one_of_channels and suffix not in _WITH_SPEAKERS):
                continue
            if suffix in SHARED_SUFFIXES and (
                (labels and suffix == ".txt") or not is_label_file(path, self._texts)
            ):
                if whole and (transcript_path is None or suffix == ".txt"):
                    transcript_path = path
            elif self._holds_words(path, suffix):
                transcript_path = transcript_path or path
            else:
                labels.append(path)
        if with_labels and not utterance.label_path:
            self.passed_over += labels[1:]
        return Utterance(
            utterance.speaker,
            utterance.name,
            utterance.path,
            utterance.span_s,
            (utterance.label_path or (labels[0] if labels else None)) if with_labels else None,
            utterance.transcript_path or transcript_path,
            utterance.transcript or (self._tables[folder].get(stem, ("",))[0] if whole else None) or None,
            utterance.fields,
            utterance.channel,
        )

    def _holds_words(self, path: str, suffix: str) -> bool:
        """A file that cannot be parsed counts as labels, so that the audit reports it."""
        if suffix != ".txt" and (suffix != ".TextGrid" or self._label_tier):
            return False
        if path not in self.timed_transcripts:
            try:
                rows = timed_words(self._texts.read(path), path=path, speaker="")
            except VoxflowError:
                rows = None
            self.timed_transcripts[path] = rows is not None
        return self.timed_transcripts[path]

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
                    self._tables[folder] |= read_entries(f"{folder}/{name}", self._texts)
        return self._suffixes[folder]
