"""A study's system as a speaker bank, with the very models that the study scored."""

import os
from pathlib import Path

from voxflow.base import store
from voxflow.base.atomic import exclusive
from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.pipeline.plan.run import Plan, make_plan
from voxflow.pipeline.plan.studies import trialsets
from voxflow.pipeline.plan.systems import SystemPlanner
from voxflow.pipeline.request import Request
from voxflow.recognizer.bank import Bank, from_scratch, portable, signatures_of
from voxflow.recognizer.bank_file import write_bank
from voxflow.recognizer.enrolment import kept_audio
from voxflow.recognizer.recipes import require_whole_frames
from voxflow.recognizer.roster import FALSE_ACCEPT
from voxflow.recognizer.voices import Voice
from voxflow.report.analysis.names import system_names
from voxflow.report.analysis.studies import Experiment, StudyPlan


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


def export_bank(request: Request, path: Path, *, system: str | None) -> None:
    """Of the request's one study: its first condition, fold and seed."""
    config = request.config()
    if len(config.run) > 1:
        raise VoxflowError(f"Choose a study with --study. {suggestion('', config.run)}")
    with request.workspace().looking() as workspace:
        _write_bank(make_plan(config, workspace), path, system=system)


def _write_bank(plan: Plan, path: Path, *, system: str | None) -> None:
    config = plan.report.config
    (study,) = plan.report.studies
    if study.listed or study.background:
        raise VoxflowError(
            f"`{study.name}` has `trials` or a `background`, but a bank learns only from its own "
            "speakers. Export from a study without them, or use `voxflow enroll`."
        )
    experiment = _experiment(study, system)
    require_whole_frames(experiment.system)
    signatures = signatures_of(portable(experiment.runs[0].enrolment.system))
    enrolment = experiment.runs[0].enrolment
    for file in (file for steps in enrolment.environments for file in steps.made()):
        if store.stored_key(file.location) != file.key:
            raise VoxflowError(f"{file.location} is missing or out of date. Run the study first.")
    with exclusive(path):
        if os.path.lexists(path):
            raise VoxflowError(f"{path} exists, and is left as it is. Name another file.")
        trials = trialsets(plan.files, study.study, study.study.conditions[experiment.condition])[0]
        trained = from_scratch(SystemPlanner(plan.files, enrolment.system, trials, seed=config.seed).training)
        if not trained.speakers:
            raise VoxflowError("No speaker has enough speech for this system's models. Export another.")
        recipe = portable(trained.system)
        clips = (clip for speaker in trained.speakers for clip in trials.protocol.enrolled[speaker])
        voices = {speaker: Voice(own) for speaker, own in kept_audio(clips, recipe=recipe).items()}
        write_bank(Bank(recipe, FALSE_ACCEPT, voices, trained, signatures=signatures), path)
