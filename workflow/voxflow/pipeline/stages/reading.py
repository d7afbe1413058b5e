"""Reading a clip's audio and labels as they were when the run was planned."""

from pathlib import Path

import numpy as np

from voxflow.audio import read_audio
from voxflow.base import store
from voxflow.base.arrays import Float32
from voxflow.base.stamps import unchanged
from voxflow.corpus.clips import Clip
from voxflow.corpus.phone_labels import read_labels
from voxflow.labels import Labels
from voxflow.pipeline.plan.tasks import LabelSource


def clip_audio(clip: Clip, *, rate: int) -> Float32:
    with unchanged(clip.utterance.path, clip.stamp):
        return read_audio(clip.utterance.path, rate=rate, span_s=clip.span_s)


def clip_labels(source: LabelSource, results: Path) -> Labels:
    """In seconds from the clip's start, and inside it. A clip without labels has no intervals."""
    clip = source.clip
    if source.automatic:
        with store.opened(results / source.automatic.path) as file:
            return Labels(file.array("starts_s"), file.array("ends_s"), tuple(file.text("phones").split()))
    if not (clip.label_digest and clip.utterance.label_path):
        return Labels(np.empty(0), np.empty(0), ())
    with unchanged(clip.utterance.label_path, clip.label_stamp):
        labels = read_labels(clip.utterance, source.corpus, rate=clip.rate)
    starts, ends = (
        np.clip(t - (clip.offset_s or 0), 0, clip.duration_s) for t in (labels.starts_s, labels.ends_s)
    )
    inside = np.flatnonzero(ends > starts)
    return Labels(starts[inside], ends[inside], tuple(labels.phones[k] for k in inside))
