"""Features: one file for each clip and front end."""

import functools
from collections.abc import Iterator

import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.errors import Problem, VoxflowError
from voxflow.config.features import Features, FrontEnd
from voxflow.pipeline.plan.tasks import FeatureTask, SuppliedTask
from voxflow.pipeline.stages.job import Output
from voxflow.system.hearing import Request, Treatment, hear


@functools.cache
def _settings(front_end: FrontEnd, treatment: Treatment | None) -> store.Attributes:
    applied = treatment._asdict() | {"degradation": treatment.degradation.changed()} if treatment else {}
    return store.flatten(front_end.keyed() | applied)


def _output(task: FeatureTask | SuppliedTask, features: Features, treatment: Treatment | None) -> Output:
    arrays: Arrays = {"features": features.frames, "positions": features.row_positions.astype(np.uint32)}
    if features.ranges is not None:
        arrays |= {"frame positions": features.positions.astype(np.uint32), "ranges": features.ranges}
    names: store.Attributes = {"speaker": task.clip.speaker, "utterance": task.clip.name}
    return Output(task, arrays, names, _settings(task.front_end, treatment))


def _read(task: SuppliedTask) -> Output:
    if isinstance(task.array, Problem):
        raise VoxflowError(str(task.array))
    start_s = task.clip.offset_s or 0
    span_s = start_s, start_s + task.clip.duration_s
    features = task.front_end.place(task.array.read(), duration_s=task.utterance_s, span_s=span_s)
    return _output(task, features, None)


def _computed(tasks: list[FeatureTask]) -> Iterator[Output]:
    # In this order an utterance is decoded once for all the clips that are cut from it.
    tasks = sorted(tasks, key=lambda task: (task.clip.utterance.id, task.front_end.rate))
    for number, features in hear(
        [Request(own.part, own.clip, own.front_end, own.treatment) for own in tasks]
    ):
        yield _output(tasks[number], features, tasks[number].treatment)


def extract_features(tasks: list[FeatureTask | SuppliedTask]) -> Iterator[Output]:
    yield from (_read(task) for task in tasks if isinstance(task, SuppliedTask))
    yield from _computed([task for task in tasks if isinstance(task, FeatureTask)])
