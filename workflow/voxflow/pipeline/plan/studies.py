"""Planning a study: its folds and conditions, and a run of each system on each."""

from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.base.store import File
from voxflow.config.base import suggestion
from voxflow.config.segment import FILE
from voxflow.config.study import Condition, Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip
from voxflow.evaluation import splits
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.systems import SystemPlanner, Trialset
from voxflow.report.analysis.studies import Experiment, Run, StudyPlan
from voxflow.system.enrolment import Enrolment
from voxflow.system.steps import View
from voxflow.system.training import draws_at_random


def _population(clips: list[Clip], study: Study) -> dict[str, list[Clip]]:
    splits.require_fields(study.speakers, clips)
    by_speaker: dict[str, list[Clip]] = {}
    for clip in clips:
        if not study.speakers or splits.matches(clip.field, study.speakers):
            by_speaker.setdefault(clip.speaker, []).append(clip)
    least = 3 if any(system.norm != "none" for system in study.systems) else 2
    if len(by_speaker) < least:
        raise VoxflowError(
            f"it needs {least} speakers and has {len(by_speaker)}. Add speakers, or check with "
            "`voxflow check` that the corpus's layout is read as you mean it."
        )
    return by_speaker


def trialsets(files: FilePlanner, study: Study, condition: Condition) -> list[Trialset]:
    inputs = files.inputs
    population = _population(inputs.clips, study)
    clips = [clip for own in population.values() for clip in own]
    split = splits.resolve(condition.split or study.split, clips, convention=inputs.corpus.convention)
    everything: dict[str, list[Clip]] = {}
    for clip in inputs.clips:
        everything.setdefault(clip.speaker, []).append(clip)
    found = []
    for fold, whole in enumerate(splits.divide(population, split)):
        division = splits.narrow(whole, condition)
        splits.refuse_leaks(division)
        catalogue = {}
        for speaker, (train, test) in whole.items():
            cuts = sorted((c for c in train + test if c.offset_s is not None), key=lambda clip: clip.name)
            catalogue[speaker] = tuple(cuts or everything[speaker])
        keys = digest(split.model_dump(), fold, condition.train, study.speakers), digest(condition.test)
        if (protocol := splits.protocol_of(division)).tests:
            found.append(Trialset(protocol, catalogue, *keys, digest(study.speakers), condition.degrade))
    return found


def _usable_systems(files: FilePlanner, plan: StudyPlan, *, labelled: bool) -> list[System]:
    classes = files.inputs.classes
    known = ["all", "speech", *classes, *(phone for phones in classes.values() for phone in phones)]
    for system in plan.study.systems:
        for name in system.phone_names:
            if name not in known:
                raise VoxflowError(f"there is no class or phone `{name}`. {suggestion(name, known)}")
    usable = [system for system in plan.study.systems if labelled or not system.needs_labels]
    remedy = "Add label files, or set `corpus.labels: auto` to make them."
    if not usable:
        raise VoxflowError(f"all its systems need phone labels, and the corpus has none. {remedy}")
    if len(usable) < len(plan.study.systems):
        left_out = len(plan.study.systems) - len(usable)
        plan.notes.append(
            f"The corpus has no phone labels, so the phonetic-class systems ({left_out}) are left out. "
            + remedy
        )
    return usable


def _run(
    files: FilePlanner, system: System, trials: Trialset, study: Study, *, seed: int
) -> tuple[Enrolment[File], list[File], list[File]]:
    planner = SystemPlanner(files, system, trials, seed=seed)
    enrolment = planner.training.enrol()
    scores = planner.score(enrolment, segments=study.segment_s, join=study.join)
    if not system.choose:
        return enrolment, scores, []
    protocol = splits.protocol_of(splits.validation_division(trials.protocol.enrolled))
    if not protocol.tests:
        raise VoxflowError("`choose` holds out training files, and no speaker has two. Set `components`.")
    key = digest(trials.train_key, "validation")
    planner = SystemPlanner(
        files, system, replace(trials, protocol=protocol, train_key=key, test_key=key), seed=seed
    )
    return enrolment, scores, planner.score(planner.training.enrol(), segments=[FILE], join=False)


def plan_study(files: FilePlanner, name: str, study: Study, *, seed: int) -> StudyPlan:
    plan, inputs = StudyPlan(name, study), files.inputs
    labelled = inputs.settings.labels == "auto" or any(clip.label_digest for clip in inputs.clips)
    rates = {clip.rate for clip in inputs.clips}
    systems = _usable_systems(files, plan, labelled=labelled)
    for label, condition in study.conditions.items():
        folds = trialsets(files, study, condition)
        if not folds:
            plan.notes.append(f"No test file fits the condition `{label}`, so it is left out.")
            continue
        if study.class_profile and labelled and not plan.protocols:
            source = files.feature_set(View(study.class_profile.features.effective().for_rates(rates)))
            for speaker, clips in folds[0].catalogue.items():
                plan.profiles[speaker] = files.profile(source, clips, study.class_profile.clusters)
        plan.protocols[label] = [trials.protocol for trials in folds]
        for system in systems:
            resolved = system.for_rates(rates)
            repeats = study.repeats if draws_at_random(system) or condition.degrade.changed() else 1
            runs = [
                Run(fold, repeat, *_run(files, resolved, trials, study, seed=seed + repeat))
                for fold, trials in enumerate(folds)
                for repeat in range(repeats)
            ]
            plan.experiments.append(Experiment(system, label, runs))
    if not plan.experiments:
        raise VoxflowError(
            "no file is left to test on. Check its `split`, its `conditions` and the corpus's roles."
        )
    if study.class_profile and not labelled:
        plan.notes.append("The corpus has no phone labels, so the class profile is left out.")
    return plan
