"""Cohort statistics, the decisions of each block of test speakers, and the scores of listed pairs."""

import functools
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.errors import VoxflowError
from voxflow.config.features import FrontEnd
from voxflow.pipeline.plan.tasks import PairTask, ScoreTask, StepTask, Tested
from voxflow.pipeline.stages.job import Output
from voxflow.system.enrolment import Enrolment
from voxflow.system.held import Held
from voxflow.system.impostors import FitCohort
from voxflow.system.pairs import PairScorer
from voxflow.system.spans import Timed, timed
from voxflow.system.steps import Made
from voxflow.system.trained import Heard, TrainedSystem
from voxflow.system.trials import run_trials


def fit_cohorts(tasks: list[StepTask[FitCohort]]) -> Iterator[Output]:
    return (Output(task, task.step.arrays(), {}, {}) for task in tasks)


@functools.lru_cache(maxsize=1)
def _load(enrolment: Enrolment[Any]) -> tuple[TrainedSystem, list[int]]:
    """With the frames that each speaker spoke for their first model."""
    frames, (first, *others) = [], enrolment.environments
    models: list[list[Made]] = []
    for file, *rest in first.models:
        with file.opened() as stored:
            frames.append(stored.number("spoken_frames"))
            models.append([Held(stored.arrays()), *rest])
    if enrolment.system.needs_labels and not any(frames):
        raise VoxflowError(
            f"No speaker has a training frame of `{' '.join(enrolment.system.phone_names)}`. Take it out of "
            "the study, or add recordings that hold it."
        )
    return replace(enrolment, environments=[replace(first, models=models), *others]).load(), frames


def _heard(trained: TrainedSystem, tested: Tested) -> list[Heard]:
    load = functools.cache(lambda *view: tested.speech[view].features())

    def stream(clip: int, front_end: FrontEnd, for_picker: bool) -> Timed:
        windows = [load(own, False)[clip] for own in tested.windows.get(front_end, ())]
        return timed(load(front_end, for_picker)[clip], front_end, windows)

    return [trained.place(functools.partial(stream, clip)) for clip in range(len(tested.extents))]


def _heard_alone(tested: Tested, trained: TrainedSystem) -> Heard:
    return _heard(trained, tested)[0]


def _score_block(task: ScoreTask) -> Output:
    trained, train_frames = _load(task.enrolment)
    places = {speaker: k for k, speaker in enumerate(task.speakers)}
    rows = {speaker: row for row, speaker in enumerate(trained.speakers)}
    place_of_row = np.array([*map(places.get, trained.speakers), -1])
    owners: list[int] = []
    counts: list[int] = []
    found = []
    for tested in task.tests:
        stranger = places[tested.speaker] >= len(train_frames)
        heard, truth = _heard(trained, tested), rows.get(tested.speaker)
        found.append(
            run_trials(
                trained,
                heard,
                tested.extents,
                truth=truth,
                segments=task.segments,
                join=task.join,
                stranger=stranger,
            )
        )
        for records, *_ in found[-1].values():
            records["file"] += len(owners)
            records["decision"] = place_of_row[records["decision"]]
        owners += [places[tested.speaker]] * len(heard)
        counts += [len(own.streams[0].centres_s) for own in heard]
    arrays: Arrays = {
        "file_speakers": np.array(owners),
        "file_frames": np.array(counts),
        "train_frames": np.array(train_frames),
        "modelled": place_of_row[:-1],
    }
    for segment in task.segments:
        arrays[f"trials_{segment}"] = np.concatenate([trials[segment].decisions for trials in found])
        if segment.whole:
            arrays[f"scores_{segment}"] = np.concatenate([trials[segment].scores for trials in found])
        else:
            arrays[f"common_{segment}"] = np.concatenate([trials[segment].common for trials in found])
    names = [clip for tested in task.tests for clip in next(iter(tested.speech.values())).clips]
    settings = store.flatten({"speakers": task.speakers, "segments": task.segments})
    return Output(task, arrays, {"utterances": json.dumps(names)}, settings)


def _score_pairs(task: PairTask, scorer: PairScorer) -> Output:
    scores = [
        scorer.score(functools.partial(_heard_alone, tested), sides)
        for tested, sides in zip(task.tests, task.sides, strict=True)
    ]
    return Output(task, {"scores": np.concatenate(scores)}, {"pairs": sum(map(len, scores))}, {})


def score_trials(tasks: list[ScoreTask | PairTask]) -> Iterator[Output]:
    scorer = functools.lru_cache(maxsize=1)(PairScorer)
    for task in tasks:
        yield _score_pairs(task, scorer(task.enrolment)) if isinstance(task, PairTask) else _score_block(task)
