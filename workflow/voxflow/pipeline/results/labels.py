"""Reading a clip's labels as they were when the run was planned."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxflow.base.stamps import Stamp, unchanged
from voxflow.base.store import File
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.clips import Clip
from voxflow.corpus.phone_labels import read_labels
from voxflow.labels import Labels
from voxflow.pipeline.results.grids import stored_labels


class Correction(NamedTuple):
    """A TextGrid of automatic labels that somebody has edited."""

    path: str
    stamp: Stamp
    checksum: str

    def labels(self, clip: Clip, known_phones: frozenset[str] = frozenset()) -> Labels:
        """It is timed from the utterance's start, and owes nothing to the corpus's settings for labels."""
        utterance = replace(clip.utterance, label_path=self.path, span_s=None)
        with unchanged(self.path, self.stamp):
            return read_labels(utterance, CorpusSettings(path=""), rate=clip.rate, known_phones=known_phones)


class LabelSource(NamedTuple):
    """Where a clip's labels are: in a correction, the automatic stage's file, or the corpus."""

    clip: Clip
    automatic: File | None
    corpus: CorpusSettings
    known_phones: frozenset[str]
    correction: Correction | None = None
    transcribed: bool = False
    """Whether the automatic stage is given a transcript."""

    @property
    def key(self) -> str | None:
        if self.correction:
            return self.correction.checksum
        return self.automatic.key if self.automatic else self.clip.label_digest


def _utterance_labels(source: LabelSource) -> Labels:
    clip = source.clip
    if source.correction:
        return source.correction.labels(clip, source.known_phones)
    if source.automatic:
        with source.automatic.opened() as stored:
            return stored_labels(stored)
    if not (clip.label_digest and clip.utterance.label_path):
        return Labels(np.empty(0), np.empty(0), ())
    with unchanged(clip.utterance.label_path, clip.label_stamp):
        return read_labels(clip.utterance, source.corpus, rate=clip.rate, known_phones=source.known_phones)


def clip_labels(source: LabelSource) -> Labels:
    """In seconds from the clip's start, and inside it. A clip without labels has no intervals."""
    clip, labels = source.clip, _utterance_labels(source)
    starts, ends = (
        np.clip(t - (clip.offset_s or 0), 0, clip.duration_s) for t in (labels.starts_s, labels.ends_s)
    )
    inside = np.flatnonzero(ends > starts)
    return Labels(starts[inside], ends[inside], tuple(labels.phones[k] for k in inside))
