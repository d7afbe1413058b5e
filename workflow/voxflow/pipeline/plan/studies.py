"""Planning a study: its folds and conditions, and a run of each system on each."""

from dataclasses import dataclass, field

from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.config.study import Condition, Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip
from voxflow.evaluation import splits
from voxflow.evaluation.splits import Division
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.systems import SystemPlanner, Trialset, draws_at_random
from voxflow.pipeline.plan.tasks import Enrolment, File


@dataclass(slots=True)
class Run:
    """One system on one fold of one condition, with one seed."""

    fold: int
    repeat: int
    enrolment: Enrolment
    scores: list[File]
    validation: list[File]
    """Scores on held-out training files, for a system that chooses its size."""


@dataclass(slots=True)
class Experiment:
    system: System
    """As the study gives it. Each run's enrolment has it with rate and band resolved."""
    condition: str
    runs: list[Run]


@dataclass(slots=True)
class StudyPlan:
    name: str
    study: Study
    divisions: dict[str, list[Division]] = field(default_factory=dict)
    """By condition, then fold. Conditions without trials are left out."""
    experiments: list[Experiment] = field(default_factory=list)
    profiles: dict[str, File] = field(default_factory=dict)
    """Class profiles by speaker."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""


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


def _trialsets(files: FilePlanner, study: Study, condition: Condition) -> list[Trialset]:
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
        train_key = digest(split.model_dump(), fold, condition.train, study.speakers)
        if any(roles.test for roles in division.values()):
            population_key = digest(study.speakers)
            found.append(
                Trialset(
                    division, catalogue, train_key, digest(condition.test), population_key, condition.degrade
                )
            )
    return found


def _usable_systems(files: FilePlanner, plan: StudyPlan, *, labelled: bool) -> list[System]:
    classes = files.inputs.classes
    known = ["all", "speech", *classes, *(phone for phones in classes.values() for phone in phones)]
    for system in plan.study.systems:
        for name in (system.phone_class, *system.limit.equal_among.split()):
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
) -> tuple[Enrolment, list[File], list[File]]:
    planner = SystemPlanner(files, system, trials, seed=seed)
    enrolment = planner.enrol()
    scores = planner.score(enrolment, segments=list(dict.fromkeys(study.segment_s)), join=study.join)
    if not system.choose:
        return enrolment, scores, []
    division = splits.validation_division(trials.division)
    if not any(roles.test for roles in division.values()):
        raise VoxflowError("`choose` holds out training files, and no speaker has two. Set `components`.")
    key = digest(trials.train_key, "validation")
    held_out = Trialset(division, trials.catalogue, key, key, trials.population_key, trials.degradation)
    planner = SystemPlanner(files, system, held_out, seed=seed)
    return enrolment, scores, planner.score(planner.enrol(), segments=["file"], join=False)


def plan_study(files: FilePlanner, name: str, study: Study, *, seed: int) -> StudyPlan:
    plan, inputs = StudyPlan(name, study), files.inputs
    labelled = inputs.settings.labels == "auto" or any(clip.label_digest for clip in inputs.clips)
    systems = _usable_systems(files, plan, labelled=labelled)
    for label, condition in study.conditions.items():
        folds = _trialsets(files, study, condition)
        if not folds:
            plan.notes.append(f"No test file fits the condition `{label}`, so it is left out.")
            continue
        if study.class_profile and labelled and not plan.divisions:
            source = files.source(study.class_profile.features.effective().for_rates(files.rates))
            for speaker, clips in folds[0].catalogue.items():
                plan.profiles[speaker] = files.profile(source, clips, study.class_profile.clusters)
        plan.divisions[label] = [trials.division for trials in folds]
        for system in systems:
            resolved = system.for_rates(files.rates)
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
