"""Features: one file for each clip and front end."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Float32
from voxflow.base.seeds import generator
from voxflow.config.features import FrontEnd
from voxflow.corpus.clips import Clip
from voxflow.features import extract
from voxflow.pipeline.plan.tasks import FeatureTask, Treatment
from voxflow.pipeline.stages.job import Output
from voxflow.pipeline.stages.reading import clip_audio
from voxflow.system.copies import degraded_pieces, piecewise_features

_audio = functools.lru_cache(maxsize=1)(clip_audio)


@functools.lru_cache(maxsize=1)
def _pieces(clip: Clip, rate: int, treatment: Treatment) -> list[Float32]:
    degradation, piece_s, seed = treatment
    rng = generator(seed, clip.speaker, clip.digest, degradation.changed())
    return degraded_pieces(
        _audio(clip, rate=rate), rate=rate, degradation=degradation, piece_s=piece_s, rng=rng
    )


@functools.cache
def _settings(front_end: FrontEnd, treatment: Treatment | None) -> store.Attributes:
    applied = treatment._asdict() | {"degradation": treatment.degradation.changed()} if treatment else {}
    return store.flatten(front_end.model_dump() | applied)


def extract_features(tasks: list[FeatureTask], results: Path) -> Iterator[Output]:
    # In this order each clip is decoded once, and degraded once, for all its front ends.
    for task in sorted(tasks, key=lambda t: (t.part, t.clip.name, t.front_end.rate, hash(t.treatment))):
        if task.treatment:
            features = piecewise_features(
                _pieces(task.clip, task.front_end.rate, task.treatment), task.front_end
            )
        else:
            features = extract(_audio(task.clip, rate=task.front_end.rate), task.front_end)
        yield Output(
            task,
            {"features": features.frames, "positions": features.positions.astype(np.uint32)},
            {"speaker": task.clip.speaker, "utterance": task.clip.name},
            _settings(task.front_end, task.treatment),
        )
