"""Planning one system on one protocol: a file for each step of its training, and its scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from voxflow.base.machine import Mapper
from voxflow.base.naming import file_name
from voxflow.base.store import File
from voxflow.config.degradation import Degradation
from voxflow.config.model import Model
from voxflow.config.segment import Segment
from voxflow.config.system import System
from voxflow.corpus.clips import Clip, by_speaker
from voxflow.evaluation.protocol import Protocol
from voxflow.features.windows import Extent
from voxflow.pipeline.plan.backgrounds import Background, Lenders
from voxflow.pipeline.plan.files import FilePlanner, Folder, folder
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.tasks import ScoreTask, StepTask, Tested
from voxflow.pipeline.results.frames import Copies, StoredSpeech
from voxflow.system.enrolment import Enrolment
from voxflow.system.hearing import treatment_of
from voxflow.system.impostors import COHORT_TRIAL_S
from voxflow.system.steps import Selection, TrainBackground, TrainSpeaker, View
from voxflow.system.training import Training, selection
from voxflow.system.workshop import Step

SCORE_BLOCKS, _LEAST_BLOCK_S = 64, 0.1
"""Test speakers are scored in this many files, however many jobs there are. Where a file would then hold
less work than this, there are fewer."""


@dataclass(slots=True)
class Trialset:
    """One fold of one condition."""

    protocol: Protocol[Clip]
    catalogue: dict[str, tuple[Clip, ...]]
    """All clips of each speaker."""
    train_key: str
    """Names the rule that picked the training clips, so that it stays when the corpus changes."""
    test_key: str
    population_key: str
    degradation: Degradation
    list_key: str = ""
    """Names a trial list, whose pairs decide who is enrolled."""
    planners: dict[str, FilePlanner] = field(default_factory=dict)
    """By speaker, for those of a background, which may be another corpus."""

    def with_background(self, background: Background, lenders: Lenders) -> Trialset:
        everything = by_speaker(background.files.inputs.clips)
        return replace(
            self,
            protocol=replace(self.protocol, background=lenders),
            catalogue=self.catalogue | {own: tuple(everything[own]) for own in background.speakers},
            train_key=digest(self.train_key, background.key),
            population_key=digest(self.population_key, background.key),
            planners=dict.fromkeys(background.speakers, background.files),
        )


def _window_views(view: View, segments: Sequence[Segment]) -> list[View]:
    """An embedder's windows of each length are features of their own, so that systems share them."""
    lengths = ({"window_s": own.seconds} for own in segments if not own.whole)
    return [view._replace(front_end=view.front_end.model_copy(update=own)) for own in lengths]


def copying_s(speech: Sequence[StoredSpeech]) -> float:
    """The processor time of making the copies that are not stored."""
    return sum(own.view.front_end.cost_s(own.duration_s) for own in speech if own.copies)


def embedding_s(view: View, seconds: float) -> float:
    """The processor time of embedding picked frames, which are a third of the audio or so."""
    return view.front_end.cost_s(seconds / 3) if view.front_end != view.stored_front_end else 0


class SystemPlanner:
    """The workshop of a study: it carries out no step, but gives each a stored file and a task."""

    map: Mapper = map

    def __init__(self, files: FilePlanner, system: System, trials: Trialset, *, seed: int) -> None:
        self._files, self._system, self._trials, self._seed = files, system, trials, seed
        self._folders: dict[tuple[object, ...], Folder] = {}
        environments = [*system.enroll_on.values()][: 1 if system.copies_quickly else None]
        self._listed = {own for environment in environments for own in system.front_ends(environment)}
        """The front ends that store the features of training files, whether or not a model reads them."""
        self.training = Training(system, trials.protocol, self, seed=seed)

    def speech(self, speaker: str, wanted: Sequence[tuple[View, Sequence[Clip]]]) -> list[StoredSpeech]:
        """In a trial list, what is enrolled may be one recording, and `speaker` is then its name."""
        if not wanted:
            return []
        speaker = next((clip.speaker for _, clips in wanted for clip in clips), speaker)
        files, everything = self._trials.planners.get(speaker, self._files), self._trials.catalogue[speaker]
        groups: dict[tuple[object, ...], Copies] = {}
        found = []
        for view, clips in wanted:
            if view.is_stored or not clips:
                found.append(files.speech(view, speaker, tuple(clips), everything))
            else:
                copies = groups.setdefault((view.for_picker, *clips), Copies(clips, []))
                copies.views.append(view)
                listed = view.front_end in self._listed and not view.for_picker
                found.append(files.unstored_speech(view, copies, listed=listed))
        return found

    def make(self, step: Step) -> File:
        if isinstance(step, TrainSpeaker):
            return self._speaker(step)
        return self._background(step) if isinstance(step, TrainBackground) else self._cohort(step)

    def _model_folder(self, model: Model, copies: Sequence[StoredSpeech], seed: int) -> Folder:
        files, system, views = self._files, self._system, [own.view for own in copies]
        if (model, *views) not in self._folders:
            front_end, _, frames, for_picker = views[0]
            amounts = system.enroll_most_s, for_picker and system.picker.train_s
            lenders = model.learns_background and (self._trials.population_key, system.background_most_s)
            self._folders[model, *views] = folder(
                "models",
                "picker" if for_picker else f"{front_end.name}-{frames.phone_class}-{model.name}",
                ([*map(files.view_key, views)], self._trials.train_key, amounts, lenders),
                (model.model_dump(), seed, files.code.of_kind(model)),
                files.code.of("voxflow.pipeline.stages.models", "voxflow.pipeline.results.frames"),
            )
        return self._folders[model, *views]

    def _background(self, step: Any) -> File:
        own = self._model_folder(step.model, step.speakers[0], step.seed)
        speech = [copy for copies in step.speakers for copy in copies]
        own = own._replace(path=f"backgrounds/{own.path.partition('/')[2]}")
        file = self._files.file(own, "", [(copy.speaker, copy.key) for copy in speech])
        frames = 100 * sum(copy.duration_s for copy in speech)
        cost_s = frames * 1e-6 + min(frames, 60_000) * step.model.cost(speech[0].view.front_end.width).train_s
        cost_s += copying_s(speech)
        return self._files.add("train_backgrounds", StepTask(file, file.path, cost_s, 300, step))

    def _speaker(self, step: Any) -> File:
        own, front_end = self._model_folder(step.model, step.copies, step.seed), step.copies[0].view.front_end
        inputs = [copy.key for copy in step.copies], step.background and step.background.key
        file = self._files.file(own, file_name(step.speaker), inputs)
        seconds = sum(copy.duration_s for copy in step.copies)
        cost_s = 0.002 + front_end.frames_in(seconds) * step.model.cost(front_end.width).train_s
        cost_s += embedding_s(step.copies[0].view, seconds) + copying_s(step.copies)
        return self._files.add(
            "train_models", StepTask(file, step.copies[0].speaker, cost_s, seconds / 10, step)
        )

    def folder(self, kind: str, *shared: object) -> Folder:
        system = self._system
        name = system.recipe or ("fused" if system.fuse else f"{system.features.name}-{system.model.name}")
        how = (
            [stream.weight for stream in system.streams],
            system.norm,
            system.cohort_size,
            self._trials.population_key,
            self._trials.list_key,
        )
        models = [*self._folders.values()], system.background_most_s
        code = self._files.code.of("voxflow.pipeline.stages.scores")
        return folder(kind, f"{name}-{system.phone_class}", models, how, code, *shared)

    def scoring_cost(self, seconds: float, speakers: float) -> tuple[float, float]:
        """Processor seconds and megabytes of scoring that much audio against so many models."""
        streams = self._system.streams
        costs = [(own.features.frames_in(seconds), own.model.cost(own.features.width)) for own in streams]
        scoring_s = sum(frames * (cost.score_s + 3e-9) for frames, cost in costs)
        models_mb = sum(cost.values for _, cost in costs) * 8e-6 * len(self._system.enroll_on)
        return 0.003 + seconds * 0.0002 + speakers * scoring_s, speakers * (0.04 + models_mb)

    def _cohort(self, step: Any) -> File:
        speech = [own for streams in step.lent.values() for own in streams]
        views = [self._files.view_key(own.view) for own in speech[: len(step.front_ends)]]
        own = self.folder("cohorts", views, step.front_ends[0].frames_in(COHORT_TRIAL_S))
        lent = [(own.speaker, own.key) for own in speech]
        file = self._files.file(own, "", [(made.path, made.key) for made in step.steps.made()], lent)
        costs = self.scoring_cost(900, len(step.speakers))
        return self._files.add("fit_cohorts", StepTask(file, file.path, *costs, step))

    def test_views(self) -> list[View]:
        system, seed = self._system, self._seed
        # Test audio draws other noise than any enrolment copy of it could.
        treatment = treatment_of(self._trials.degradation, piece_s=None, seed=-1 - seed)
        views = [
            View(front_end, treatment, selection(system, front_end, system.limit.test_s, seed=seed))
            for environment in system.enroll_on.values()
            for front_end in system.front_ends(environment)
        ]
        picker = View(system.picker.features, treatment, Selection(), for_picker=True)
        return [*views, picker] if len(system.enroll_on) > 1 else views

    def tested(self, clips: Sequence[Clip], views: Sequence[View]) -> Tested:
        speech = self.speech(clips[0].speaker, [(view, clips) for view in views])
        by_front_end = {(each.view.front_end, each.view.for_picker): each for each in speech}
        return Tested(clips[0].speaker, [Extent(c.duration_s, c.gaps_s) for c in clips], by_front_end, {})

    def score(
        self, enrolment: Enrolment[File], *, segments: list[Segment], join: bool, strangers: bool = False
    ) -> list[File]:
        """The trials of the enrolled speakers, or else those of the strangers."""
        files, protocol, views = self._files, self._trials.protocol, self.test_views()
        clean = [own for own in views if own.front_end in self._listed and not own.treatment]
        # A folder of clean features holds the whole study, whichever files this system reads.
        for source in dict.fromkeys(files.feature_set(view) for view in clean):
            for clip in (clip for clips in protocol.enrolled.values() for clip in clips):
                if not source.front_end.embeds:  # Embeddings are too dear to make unasked.
                    files.features(source, clip)
        windows = {view: _window_views(view, segments) for view in views if view.embeds_windows}
        variants = {view.front_end: [own.front_end for own in each] for view, each in windows.items()}
        views += chain(*windows.values())
        how = self._system.counted_stream, segments, join
        own = self.folder("scores", [*map(files.view_key, views)], self._trials.test_key, how)
        tests = []
        known = [speaker for speaker in protocol.tests if speaker in protocol.enrolled]
        for speaker in protocol.strangers if strangers else known:
            tests.append(self.tested(protocol.tests[speaker], views)._replace(windows=variants))
        made = [(file.path, file.key) for steps in enrolment.environments for file in steps.made()]
        speakers = protocol.speakers if strangers else enrolment.speakers
        planned, enrolled, name = [], digest(made, speakers), "strangers" if strangers else "block"

        def cost(block: Sequence[Tested]) -> tuple[float, float]:
            seconds = sum(extent.duration_s for each in block for extent in each.extents)
            cost_s, memory_mb = self.scoring_cost(seconds, len(protocol.enrolled))
            return cost_s + len(segments) * sum(embedding_s(view, seconds) for view in views), memory_mb

        blocks = min(SCORE_BLOCKS, len(tests), math.ceil(cost(tests)[0] / _LEAST_BLOCK_S))
        for k in range(blocks):
            block = tests[k * len(tests) // blocks : (k + 1) * len(tests) // blocks]
            heard = [(t.speaker, t.extents, [(s.clips, s.key) for s in t.speech.values()]) for t in block]
            file = files.file(own, f"{name}-{k:02}", enrolled, heard)
            task = ScoreTask(file, file.path, *cost(block), enrolment, speakers, block, segments, join)
            planned.append(files.add("score_trials", task))
        return planned
