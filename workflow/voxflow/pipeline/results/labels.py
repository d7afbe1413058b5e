"""Reading a clip's labels as they were when the run was planned."""

from typing import NamedTuple

import numpy as np

from voxflow.base.stamps import unchanged
from voxflow.base.store import File
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.clips import Clip
from voxflow.corpus.phone_labels import read_labels
from voxflow.labels import Labels


class LabelSource(NamedTuple):
    """Where a clip's labels are: in the file of the automatic stage, or else in the corpus."""

    clip: Clip
    automatic: File | None
    corpus: CorpusSettings
    known_phones: frozenset[str]


def clip_labels(source: LabelSource) -> Labels:
    """In seconds from the clip's start, and inside it. A clip without labels has no intervals."""
    clip = source.clip
    if source.automatic:
        with source.automatic.opened() as file:
            return Labels(file.array("starts_s"), file.array("ends_s"), tuple(file.text("phones").split()))
    if not (clip.label_digest and clip.utterance.label_path):
        return Labels(np.empty(0), np.empty(0), ())
    with unchanged(clip.utterance.label_path, clip.label_stamp):
        labels = read_labels(clip.utterance, source.corpus, rate=clip.rate, known_phones=source.known_phones)
    starts, ends = (
        np.clip(t - (clip.offset_s or 0), 0, clip.duration_s) for t in (labels.starts_s, labels.ends_s)
    )
    inside = np.flatnonzero(ends > starts)
    return Labels(starts[inside], ends[inside], tuple(labels.phones[k] for k in inside))
