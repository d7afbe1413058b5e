"""A study's system as a speaker bank, with the very models that the study scored."""

import os
from pathlib import Path

from voxflow.base import store
from voxflow.base.atomic import exclusive
from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.pipeline.plan.run import make_plan
from voxflow.pipeline.plan.studies import Experiment, StudyPlan
from voxflow.pipeline.plan.tasks import Enrolment
from voxflow.pipeline.request import Request
from voxflow.pipeline.stages.models import load_arrays
from voxflow.pipeline.stages.scores import load_enrolment
from voxflow.recognizer.api import FALSE_ACCEPT, require_whole_frames
from voxflow.recognizer.bank import Bank, EnvironmentModels, Models, write_bank
from voxflow.recognizer.enrolment import kept_audio
from voxflow.recognizer.training import calibrate
from voxflow.report.analysis.names import system_names


def _experiment(plan: StudyPlan, system: str | None) -> Experiment:
    """In the study's first condition."""
    first = [own for own in plan.experiments if own.condition == plan.experiments[0].condition]
    by_name = dict(zip(system_names([own.system for own in first]), first, strict=True))
    if system is None and len(first) == 1:
        return first[0]
    if system not in by_name:
        listed = "".join(f"\n  {name}" for name in by_name)
        raise VoxflowError(f"Choose one of the systems of `{plan.name}` with --system:{listed}")
    return by_name[system]


def _models(enrolment: Enrolment, results: Path) -> Models:
    files = [
        file for streams in enrolment.models for own in streams for file in [*own.speakers, own.background]
    ]
    for file in filter(None, [*files, *enrolment.pickers, enrolment.cohort]):
        if store.stored_key(f"{results}/{file.path}") != file.key:
            raise VoxflowError(f"{results / file.path} is missing or out of date. Run the study first.")
    loaded, cohort = load_enrolment(enrolment, results), load_arrays(enrolment.cohort, results)
    if not len(loaded.numbers):
        raise VoxflowError("No speaker has enough speech for this system's models. Export another.")
    environments = [
        EnvironmentModels(
            streams,
            load_arrays(enrolment.pickers[k], results) if enrolment.pickers else {},
            {name: array[k : k + 1] for name, array in cohort.items()},
            {},
        )
        for k, streams in enumerate(loaded.enrolled)
    ]
    return Models(enrolment.system, [enrolment.speakers[k] for k in loaded.numbers], environments)


def export_bank(request: Request, path: Path, *, system: str | None) -> None:
    """Of the request's one study: its first condition, fold and seed."""
    config, workspace = request.config(), request.workspace()
    if len(config.run) > 1:
        raise VoxflowError(f"Choose a study with --study. {suggestion('', config.run)}")
    plan = make_plan(config, workspace).report.studies[0]
    experiment = _experiment(plan, system)
    require_whole_frames(experiment.system)
    with exclusive(path):
        if os.path.lexists(path):
            raise VoxflowError(f"{path} exists, and is left as it is. Name another file.")
        models, division = (
            _models(experiment.runs[0].enrolment, workspace.results),
            plan.divisions[experiment.condition][0],
        )
        clips = (clip for speaker in models.speakers for clip in division[speaker].train)
        recordings = kept_audio(
            ((c.speaker, c.utterance.path, c.span_s) for c in clips), recipe=models.system
        )
        models.speakers = list(recordings)
        calibrate(models, recordings)
        write_bank(Bank(models.system, FALSE_ACCEPT, recordings, models), path)
