"""Backgrounds, trained on everyone, and one model file for each speaker."""

import functools
from collections.abc import Iterator
from pathlib import Path

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.config.model import Model
from voxflow.models import train_background, train_speaker
from voxflow.pipeline.plan.tasks import BackgroundTask, File, ModelTask
from voxflow.pipeline.stages.frames import pooled_frames
from voxflow.pipeline.stages.job import Output


def load_arrays(file: File | None, results: Path) -> Arrays:
    if file is None:
        return {}
    with store.opened(f"{results}/{file.path}") as stored:
        return stored.arrays()


@functools.cache
def _settings(model: Model) -> store.Attributes:
    return store.flatten(model.model_dump())


def train_backgrounds(tasks: list[BackgroundTask], results: Path) -> Iterator[Output]:
    for task in tasks:
        speakers = [functools.partial(pooled_frames, copies, results) for copies in task.speakers]
        background = train_background(speakers, task.model, seed=task.seed)
        yield Output(task, background, {"speakers": len(speakers)}, _settings(task.model))


def train_models(tasks: list[ModelTask], results: Path) -> Iterator[Output]:
    """A speaker with too few frames gets a file without arrays."""
    backgrounds = functools.cache(load_arrays)
    for task in tasks:
        frames, background = pooled_frames(task.copies, results), backgrounds(task.background, results)
        arrays = train_speaker(frames, task.model, background=background, speaker=task.part, seed=task.seed)
        yield Output(task, arrays, {"speaker": task.part, "frames": len(frames)}, _settings(task.model))
