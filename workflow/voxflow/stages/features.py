"""Features: one file for each clip and front end."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxflow import store
from voxflow.arrays import Float32
from voxflow.clips import Clip
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.degrade import degrade
from voxflow.features import extract
from voxflow.plan.tasks import FeatureTask
from voxflow.seeds import generator
from voxflow.stages.job import Output
from voxflow.stages.reading import clip_audio

_audio = functools.lru_cache(maxsize=1)(clip_audio)


@functools.lru_cache(maxsize=1)
def _samples(clip: Clip, rate: int, degradation: Degradation | None, seed: int) -> Float32:
    samples = _audio(clip, rate=rate)
    if degradation is None:
        return samples
    rng = generator(seed, clip.speaker, clip.digest, degradation.changed())
    return degrade(samples, rate=rate, degradation=degradation, rng=rng)


@functools.cache
def _settings(front_end: FrontEnd, degradation: Degradation | None) -> store.Attributes:
    return store.flatten(
        front_end.model_dump() | ({"degradation": degradation.changed()} if degradation else {})
    )


def extract_features(tasks: list[FeatureTask], results: Path) -> Iterator[Output]:
    # In this order each clip is decoded once, and degraded once, for all its front ends.
    for task in sorted(
        tasks, key=lambda t: (t.part, t.clip.name, t.front_end.rate, t.seed, repr(t.degradation))
    ):
        features = extract(
            _samples(task.clip, task.front_end.rate, task.degradation, task.seed), task.front_end
        )
        yield Output(
            task,
            {"features": features.frames, "positions": features.positions.astype(np.uint32)},
            {"speaker": task.clip.speaker, "utterance": task.clip.name},
            _settings(task.front_end, task.degradation),
        )
