"""Cohort statistics, and the decisions of each block of test speakers."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Arrays, Ints
from voxflow.base.errors import VoxflowError
from voxflow.pipeline.plan.tasks import CohortTask, Enrolment, Material, ScoreTask
from voxflow.pipeline.stages.frames import load_frames, pooled_frames
from voxflow.pipeline.stages.job import Output
from voxflow.pipeline.stages.models import load_arrays
from voxflow.system.norms import LEAST_SPEAKERS
from voxflow.system.trained import Enrolled, Streams, SystemScorer, cohort_speakers, fit_cohort
from voxflow.system.trials import Trials, run_trials, unscored_trials


class Loaded(NamedTuple):
    enrolled: list[list[Enrolled]]
    """By environment, then stream: the speakers who have every model."""
    numbers: Ints
    """Their places among the enrolment's speakers."""
    train_frames: Ints
    """Of every speaker, in the first model set."""


def load_enrolment(enrolment: Enrolment, results: Path) -> Loaded:
    sets = [own for streams in enrolment.models for own in streams]
    models: list[list[Arrays]] = [[] for _ in sets]
    frames = []
    for own, loaded in zip(sets, models, strict=True):
        for file in own.speakers:
            with store.opened(f"{results}/{file.path}") as stored:
                loaded.append(stored.arrays())
                frames += [stored.number("frames")] if own is sets[0] else []
    numbers = np.flatnonzero([all(speaker) for speaker in zip(*models, strict=True)])
    enrolled = [
        Enrolled([loaded[k] for k in numbers], load_arrays(own.background, results))
        for own, loaded in zip(sets, models, strict=True)
    ]
    width = len(enrolment.system.streams)
    if enrolment.system.norm != "none" and len(numbers) < LEAST_SPEAKERS:
        first = enrolment.system.streams[0]
        raise VoxflowError(
            f"{first.features.name} {first.model.name} on `{enrolment.system.phone_class}`: "
            f"score normalisation needs {LEAST_SPEAKERS} speakers with models, and {len(numbers)} have "
            "enough speech. Set `norm: none`, or give the system more speech or fewer components."
        )
    return Loaded([enrolled[k : k + width] for k in range(0, len(sets), width)], numbers, np.array(frames))


def fit_cohorts(tasks: list[CohortTask], results: Path) -> Iterator[Output]:
    def lent(speakers: list[list[Material]], numbers: Ints) -> Iterator[tuple[int, Streams]]:
        for row in cohort_speakers(len(numbers)):
            yield row, [pooled_frames([material], results) for material in speakers[numbers[row]]]

    for task in tasks:
        loaded = load_enrolment(task.enrolment, results)
        scorer = SystemScorer(task.enrolment.system, loaded.enrolled)
        cohort = fit_cohort(scorer, [lent(speakers, loaded.numbers) for speakers in task.training])
        yield Output(task, cohort, {}, {})


@functools.lru_cache(maxsize=1)
def _scorer(enrolment: Enrolment, results: Path) -> tuple[SystemScorer | None, Loaded]:
    loaded = load_enrolment(enrolment, results)
    cohort, *pickers = (load_arrays(file, results) for file in [enrolment.cohort, *enrolment.pickers])
    if not (len(loaded.numbers) and all(pickers)):
        return None, loaded
    return SystemScorer(enrolment.system, loaded.enrolled, cohort, pickers=pickers), loaded


def _score_block(task: ScoreTask, results: Path) -> Output:
    scorer, loaded = _scorer(task.enrolment, results)
    speakers = task.enrolment.speakers
    places = {speaker: k for k, speaker in enumerate(speakers)}
    rows = {speakers[number]: row for row, number in enumerate(loaded.numbers)}
    place_of_row = np.append(loaded.numbers, -1)
    owners: list[int] = []
    counts: list[int] = []
    found: list[Trials] = []
    for streams in task.tests:
        speaker = streams[0].speaker
        files = list(zip(*(load_frames(material, results) for material in streams), strict=True))
        if scorer is None:
            trials = unscored_trials(task.enrolment.system, files, segments=task.segments, join=task.join)
        else:
            trials = run_trials(
                scorer, files, truth=rows.get(speaker), segments=task.segments, join=task.join
            )
        for records in trials.decisions.values():
            records["file"] += len(owners)
            records["decision"] = place_of_row[records["decision"]]
        found.append(trials)
        owners += [places[speaker]] * len(files)
        counts += [len(frames[0]) for frames in files]
    arrays: Arrays = {
        "file_speakers": np.array(owners),
        "file_frames": np.array(counts),
        "train_frames": loaded.train_frames,
        "modelled": loaded.numbers,
    }
    for segment in task.segments:
        arrays[f"trials_{segment}"] = np.concatenate([trials.decisions[segment] for trials in found])
        if segment in found[0].scores:
            arrays[f"scores_{segment}"] = np.concatenate([trials.scores[segment] for trials in found])
    names = [clip for streams in task.tests for clip in streams[0].clips]
    settings = store.flatten({"speakers": speakers, "segments": task.segments})
    return Output(task, arrays, {"utterances": json.dumps(names)}, settings)


def score_trials(tasks: list[ScoreTask], results: Path) -> Iterator[Output]:
    for task in tasks:
        yield _score_block(task, results)
