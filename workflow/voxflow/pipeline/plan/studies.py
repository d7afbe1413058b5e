"""Planning a study: its folds and conditions, and a run of each system on each."""

from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.base.store import File
from voxflow.config.segment import FILE
from voxflow.config.study import Condition, Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip, by_speaker
from voxflow.evaluation import splits
from voxflow.evaluation.leaks import refuse_leaks
from voxflow.evaluation.protocol import Protocol
from voxflow.pipeline.plan.backgrounds import Background
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.population import population, rates_of, usable_systems
from voxflow.pipeline.plan.systems import SystemPlanner, Trialset
from voxflow.report.analysis.studies import Experiment, Run, StudyPlan
from voxflow.system.enrolment import Enrolment
from voxflow.system.steps import View
from voxflow.system.training import draws_at_random


def _require_speakers(protocol: Protocol[Clip], study: Study) -> None:
    least = 3 if not study.background and any(system.norm != "none" for system in study.systems) else 2
    if len(protocol.enrolled) < least:
        raise VoxflowError(
            f"it needs {least} speakers with training files and has {len(protocol.enrolled)}. Add speakers, "
            "or check with `voxflow check` that the corpus's layout is read as you mean it."
        )
    if protocol.tests and not protocol.tests.keys() & protocol.enrolled.keys():
        raise VoxflowError(
            f"no test speaker has training files: {next(iter(protocol.tests))} is only tested, and "
            f"{next(iter(protocol.enrolled))} only trains. Identification needs both from one speaker. Spell "
            "the names alike on both sides, or divide each speaker's files, as `split: file` does."
        )


def trialsets(
    files: FilePlanner, study: Study, condition: Condition, background: Background | None = None
) -> list[Trialset]:
    inputs, asked = files.inputs, condition.split or study.split
    clips, _ = population(inputs, study)
    if not clips:
        raise VoxflowError("no recording matches its `speakers`. Check the values there.")
    if background:
        lent = set(background.clips)
        if not (clips := [clip for clip in clips if clip not in lent]):
            raise VoxflowError("its `background` takes every recording. Leave some speakers to evaluate.")
        background.require_apart(clips)
    split = splits.resolve(asked, clips, convention=inputs.corpus.convention)
    chosen = study.speakers, background and background.key
    everything, found = by_speaker(inputs.clips), []
    for fold, whole in enumerate(splits.divide(by_speaker(clips), split, free=asked.by == "auto")):
        division = splits.narrow(whole, condition)
        refuse_leaks(division)
        catalogue = {}
        for speaker, (train, test) in whole.items():
            cuts = sorted((c for c in train + test if c.offset_s is not None), key=lambda clip: clip.name)
            catalogue[speaker] = tuple(cuts or everything[speaker])
        keys = digest(split.model_dump(), fold, condition.train, chosen), digest(condition.test)
        protocol = splits.protocol_of(division)
        if protocol.tests or not (condition.train or condition.test):
            _require_speakers(protocol, study)
        if protocol.tests:
            found.append(Trialset(protocol, catalogue, *keys, digest(chosen), condition.degrade))
    return found


def _run(
    files: FilePlanner, system: System, trials: Trialset, study: Study, *, seed: int
) -> tuple[Enrolment[File], list[File], list[File], list[File]]:
    planner = SystemPlanner(files, system, trials, seed=seed)
    enrolment = planner.training.enrol()
    scores = planner.score(enrolment, segments=study.segment_s, join=study.join)
    wholes = [segment for segment in study.segment_s if segment.whole]
    strangers = planner.score(enrolment, segments=wholes, join=False, strangers=True) if wholes else []
    if not system.choose:
        return enrolment, scores, strangers, []
    protocol = splits.protocol_of(splits.validation_division(trials.protocol.enrolled))
    if not protocol.tests:
        raise VoxflowError(
            "it chooses the size of a model on held-out training files, but no speaker has more than one. "
            "Add recordings, or write a study without `choose` that sets `components`."
        )
    if trials.protocol.apart:
        protocol = replace(protocol, background=trials.protocol.background)
    key = digest(trials.train_key, "validation")
    planner = SystemPlanner(
        files, system, replace(trials, protocol=protocol, train_key=key, test_key=key), seed=seed
    )
    return enrolment, scores, strangers, planner.score(planner.training.enrol(), segments=[FILE], join=False)


def _lent_to(system: System, trials: Trialset, background: Background | None) -> Trialset:
    if not (background and system.learns_from_others):
        return trials
    if not (lenders := background.lenders_for(system)):
        raise VoxflowError(
            "a system learns from the background, but its `files` hold no features of the "
            "background. Add them, named by the recordings' paths in the background's own corpus."
        )
    return trials.with_background(background, lenders)


def plan_study(
    files: FilePlanner, name: str, study: Study, background: Background | None, *, seed: int
) -> StudyPlan:
    plan, inputs = StudyPlan(name, study), files.inputs
    clips, plan.notes = population(inputs, study)
    labelled, systems = inputs.labelled, usable_systems(inputs, plan, clips)
    if background:
        plan.background, plan.notes = background.speakers, plan.notes + background.notes
    rates = rates_of([*clips, *(background.clips if background else [])])
    study = plan.study = files.supplied.fitted(study, systems, notes=plan.notes)
    for label, condition in study.conditions.items():
        folds = trialsets(files, study, condition, background)
        if not folds:
            plan.notes.append(f"No test file fits the condition `{label}`, so it is left out.")
            continue
        if study.class_profile and labelled and not plan.protocols:
            front_end = files.supplied.located(study.class_profile.features.effective())
            source = files.feature_set(View(front_end.for_rates(rates).framer))
            for speaker in folds[0].protocol.enrolled:
                own = folds[0].catalogue[speaker]
                plan.profiles[speaker] = files.profile(source, own, study.class_profile.clusters)
        plan.protocols[label] = [trials.protocol for trials in folds]
        for system in systems:
            resolved = files.resolved(system, rates)
            repeats = study.repeats if draws_at_random(system) or condition.degrade.changed() else 1
            runs = [
                Run(fold, repeat, *_run(files, resolved, trials, study, seed=seed + repeat))
                for fold, trials in enumerate(_lent_to(resolved, own, background) for own in folds)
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
