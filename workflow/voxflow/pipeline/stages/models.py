"""Backgrounds, trained on many speakers, and one model file for each speaker."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.config.model import Model
from voxflow.features.embedder import end_to_end
from voxflow.pipeline.plan.tasks import StepTask
from voxflow.pipeline.stages.job import Output
from voxflow.system.steps import TrainBackground, TrainSpeaker, arrays_of


@functools.cache
def _settings(model: Model) -> store.Attributes:
    return store.flatten(model.model_dump())


def train_backgrounds(tasks: list[StepTask[TrainBackground]]) -> Iterator[Output]:
    for task in tasks:
        yield Output(
            task, task.step.arrays(), {"speakers": len(task.step.speakers)}, _settings(task.step.model)
        )


def train_models(tasks: list[StepTask[TrainSpeaker]]) -> Iterator[Output]:
    """A speaker with too few frames gets a file without arrays."""
    backgrounds: Callable[[Any], Arrays] = functools.cache(arrays_of)
    for task in tasks:
        step, copies = task.step, [own.joined() for own in task.step.copies]
        frames = end_to_end(copies).frames
        arrays = step.fit(frames, backgrounds(step.background))
        facts: store.Attributes = {
            "speaker": step.speaker,
            "frames": len(frames),
            "spoken_frames": len(copies[0].positions),
        }
        yield Output(task, arrays, facts, _settings(step.model))
