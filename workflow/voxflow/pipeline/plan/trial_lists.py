"""Planning a study of a trial list: a model for each enrolment side, and the scores of the listed pairs."""

import functools
from itertools import chain

from voxflow.base.errors import VoxflowError
from voxflow.config.degradation import Degradation
from voxflow.config.model import Model
from voxflow.config.study import Split, Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip, by_speaker
from voxflow.corpus.trial_list import read_trial_list
from voxflow.evaluation import splits
from voxflow.evaluation.pairs import Pairs, listed_pairs
from voxflow.evaluation.protocol import Protocol
from voxflow.evaluation.rehearsal import ANOTHER_SESSION, has_sessions, rehearsal
from voxflow.pipeline.plan.backgrounds import Background, Lenders
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.pairs import score_pairs
from voxflow.pipeline.plan.population import population, rates_of, usable_systems
from voxflow.pipeline.plan.systems import SystemPlanner, Trialset
from voxflow.report.analysis.entries import named_systems
from voxflow.report.analysis.studies import Listed, ListedRun, PairRun, StudyPlan
from voxflow.system.norms import LEAST_SPEAKERS


def _enrolling(files: FilePlanner, clips: list[Clip], split: Split) -> dict[str, list[Clip]]:
    """Each speaker's training files; or all, where neither roles nor the study's split say which."""
    if split == Split() and not any(clip.field("role") for clip in clips):
        return by_speaker(clips)
    if split == Split():
        return by_speaker([clip for clip in clips if clip.field("role") == "train"])
    resolved = splits.resolve(split, clips, convention=files.inputs.corpus.convention)
    division = splits.divide(by_speaker(clips), resolved, free=split.by == "auto")[0]
    return {speaker: own.train for speaker, own in division.items()}


def _without_background(system: System, name: str, *, has_one: bool) -> System:
    """A recipe's optional centring and whitening are left out. Nothing is learnt from the list instead."""
    plain = system
    if system.recipe and not system.fuse and not system.model.has_background:
        plain = system.model_copy(update={"model": Model.of(system.model.kind)})
    if not plain.learns_from_others:
        return plain
    remedy = "Name a second corpus in `background`, or select some speakers, as in `{partition: train}`."
    if system.recipe:
        remedy += " The recipe `neural` needs no background."
    if has_one:
        remedy = "Add the features of the background's recordings, by their paths in its own corpus."
    raise VoxflowError(
        f"`{name}` learns from other speakers, and those of a trial list may not be used for that. {remedy}"
    )


class _ListPlanner:
    def __init__(self, files: FilePlanner, background: Background | None, *, seed: int) -> None:
        self._files, self._background, self._seed = files, background, seed
        self._catalogue = {speaker: tuple(own) for speaker, own in by_speaker(files.inputs.clips).items()}
        self._rehearsal = functools.cache(self._rehearse)

    def run(
        self,
        system: System,
        pairs: Pairs,
        lenders: Lenders,
        *,
        rule: object,
        name: object,
        varied: bool = False,
    ) -> PairRun:
        """`rule` tells how the sides and lenders were chosen, and `name` tells this set of pairs."""
        protocol, key = Protocol({}, pairs.sides), digest("pairs", rule)
        trials = Trialset(
            protocol,
            self._catalogue,
            key,
            "",
            key,
            ANOTHER_SESSION if varied else Degradation(),
            digest(name),
        )
        if self._background:
            trials = trials.with_background(self._background, lenders if system.learns_from_others else {})
        planner = SystemPlanner(self._files, system, trials, seed=self._seed)
        enrolment = planner.training.enrol()
        return PairRun(pairs, enrolment, score_pairs(self._files, planner, enrolment, pairs), varied)

    def _rehearse(self, speakers: tuple[str, ...], several: bool) -> Pairs | None:
        assert self._background
        return rehearsal({own: self._background.speakers[own] for own in speakers}, several=several)

    def rehearsals(self, system: System, everyone: Lenders, *, several: bool) -> list[PairRun]:
        """A system that learns from others learns from each half in turn, and plays the other."""
        names, runs = tuple(everyone), []
        turns = [(names[::2], names[1::2]), (names[1::2], names[::2])]
        if not system.learns_from_others:
            turns = [(names, ())]
        elif len(names) < 2 * LEAST_SPEAKERS:
            return []
        lacks_sessions = has_sessions(self._files.inputs.clips) and not has_sessions(
            chain(*everyone.values())
        )
        varied = lacks_sessions and all(own.hears_audio for own in system.front_ends())
        for turn, (players, lenders) in enumerate(turns):
            if pairs := self._rehearsal(players, several):
                rule, lent = ("rehearsal", turn, len(turns)), {own: everyone[own] for own in lenders}
                runs.append(self.run(system, pairs, lent, rule=rule, name=several, varied=varied))
        return runs


def plan_trial_list(
    files: FilePlanner, name: str, study: Study, background: Background | None, *, seed: int
) -> StudyPlan:
    plan, inputs = StudyPlan(name, study), files.inputs
    assert study.trials
    trials = read_trial_list(study.trials, encoding=inputs.settings.encoding)
    clips, plan.notes = population(inputs, study)
    pairs = listed_pairs(trials, clips, _enrolling(files, clips, study.split), root=inputs.corpus.root)
    if background:
        background.require_apart(pairs.clips)
        plan.background, plan.notes = background.speakers, plan.notes + background.notes
    rates = rates_of([*clips, *(background.clips if background else [])])
    planner, runs = _ListPlanner(files, background, seed=seed), []
    names = {own.model_dump_json(): label for label, own in named_systems(study).items()}
    for given in usable_systems(inputs, plan, clips):
        system, label = files.resolved(given, rates), names[given.model_dump_json()]
        lenders = background.lenders_for(system) if background else {}
        if not lenders:
            plain = _without_background(system, label, has_one=bool(background))
            if background:
                plan.notes.append(f"`{label}` has no features of the background, and so does without it.")
            elif plain != system:
                plan.notes.append(f"There is no `background`, so `{label}` scores the plain cosine.")
            system = plain
        run = planner.run(system, pairs, lenders, rule=(study.split.model_dump(), bool(lenders)), name=name)
        kinds = {len(own) > 1 for own in pairs.sides.values()}
        calibrates = lenders and study.calibration == "background"
        rehearsals = {own: planner.rehearsals(system, lenders, several=own) for own in kinds if calibrates}
        runs.append(ListedRun(label, given, run, rehearsals))
    plan.listed = Listed(trials, pairs, runs)
    return plan
