"""Features: one file for each clip and front end."""

import functools
from collections.abc import Iterator

import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.config.features import FrontEnd
from voxflow.pipeline.plan.tasks import FeatureTask
from voxflow.pipeline.stages.job import Output
from voxflow.system.hearing import Request, Treatment, hear


@functools.cache
def _settings(front_end: FrontEnd, treatment: Treatment | None) -> store.Attributes:
    applied = treatment._asdict() | {"degradation": treatment.degradation.changed()} if treatment else {}
    return store.flatten(front_end.keyed() | applied)


def extract_features(tasks: list[FeatureTask]) -> Iterator[Output]:
    # In this order an utterance is decoded once for all the clips that are cut from it.
    tasks = sorted(tasks, key=lambda task: (task.clip.utterance.id, task.front_end.rate))
    for number, features in hear(
        [Request(own.part, own.clip, own.front_end, own.treatment) for own in tasks]
    ):
        task = tasks[number]
        arrays: Arrays = {"features": features.frames, "positions": features.row_positions.astype(np.uint32)}
        if features.ranges is not None:
            arrays |= {"frame positions": features.positions.astype(np.uint32), "ranges": features.ranges}
        yield Output(
            task,
            arrays,
            {"speaker": task.clip.speaker, "utterance": task.clip.name},
            _settings(task.front_end, task.treatment),
        )
