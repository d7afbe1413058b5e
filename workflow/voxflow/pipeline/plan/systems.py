"""Planning one system on one division: its backgrounds, models, cohort and scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from voxflow.base.naming import file_name
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model
from voxflow.config.system import Environment, System
from voxflow.corpus.clips import Clip
from voxflow.evaluation.splits import Division
from voxflow.models import MODULES
from voxflow.pipeline.plan.files import FilePlanner, Folder, Source, folder
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.tasks import (
    BackgroundTask,
    CohortTask,
    Enrolment,
    File,
    Material,
    ModelSet,
    ModelTask,
    ScoreTask,
    Selection,
    Treatment,
)

SCORE_BLOCKS = 64
"""Test speakers are scored in this many files, however many jobs there are."""
_EVERY_FRAME = Selection("all", None, None, ())


@dataclass(slots=True)
class Trialset:
    """One fold of one condition."""

    division: Division
    catalogue: dict[str, tuple[Clip, ...]]
    """All clips of each speaker."""
    train_key: str
    """Names the rule that picked the training clips, so that it stays when the corpus changes."""
    test_key: str
    population_key: str
    degradation: Degradation


def draws_at_random(system: System) -> bool:
    copies = (copy for environment in system.enroll_on.values() for copy in environment.copies.values())
    starts = (stream.model.start for stream in system.streams)
    return any(copy.changed() for copy in copies) or "random" in (system.limit.pick, *starts)


def _terms(front_end: FrontEnd, model: Model) -> float:
    """The numbers that describe one component."""
    full = model.covariance == "full" or model.kind == "hardmap"
    return front_end.width * ((front_end.width + 3) / 2 if full else 2)


def _frame_cost_s(front_end: FrontEnd, model: Model) -> float:
    """Of one frame under one speaker's model."""
    return (
        (1 if model.kind == "hardmap" else model.components) * (0.5 + 0.03 * _terms(front_end, model)) * 1e-9
    )


class SystemPlanner:
    def __init__(self, files: FilePlanner, system: System, trials: Trialset, *, seed: int) -> None:
        self._files, self._system, self._trials, self._seed = files, system, trials, seed
        self._training = {speaker: roles.train for speaker, roles in trials.division.items()}
        self._folder_keys: list[str] = []

    def _selection(self, most_s: float | None) -> Selection:
        limit = self._system.limit
        return Selection(
            self._system.phone_class,
            self._system.frames_in(most_s) if most_s else None,
            self._seed if limit.pick == "random" else None,
            tuple(limit.equal_among.split()),
        )

    def _materials(
        self, sources: Sequence[Source], selection: Selection, clips: dict[str, list[Clip]]
    ) -> list[list[Material]]:
        """By speaker, then source."""
        catalogue = self._trials.catalogue
        return [
            [self._files.material(source, selection, tuple(own), catalogue[speaker]) for source in sources]
            for speaker, own in clips.items()
        ]

    def _sources(self, front_end: FrontEnd, environment: Environment, *, prefix: str = "") -> list[Source]:
        """Of each copy."""
        treatments = (
            Treatment(copy, self._system.enroll_piece_s, self._seed) for copy in environment.copies.values()
        )
        return [self._files.source(front_end, treatment, prefix=prefix) for treatment in treatments]

    def _model_folder(
        self, name: str, model: Model, sources: list[Source], selection: Selection, *more: object
    ) -> Folder:
        own = folder(
            "models",
            name,
            [self._files.material_key(source, selection) for source in sources],
            (self._trials.train_key, model.has_background and self._trials.population_key, more),
            (model.model_dump(), self._model_seed(model)),
            self._files.code.of("voxflow.pipeline.stages.models", MODULES[model.kind]),
        )
        self._folder_keys.append(own.key)
        return own

    def _model_seed(self, model: Model) -> int:
        return self._seed if model.start == "random" or model.has_background else 0

    def _background(self, own: Folder, model: Model, speakers: list[list[Material]]) -> File:
        key = digest(own.key, [[(copy.speaker, copy.key) for copy in copies] for copies in speakers])
        file = File(f"backgrounds/{own.path.partition('/')[2]}.h5", key)
        seconds = sum(copy.duration_s for copies in speakers for copy in copies)
        cost_s = seconds * 0.0001 + min(seconds * 100, model.background_frames) * (
            2e-5 if model.kind == "hardmap" else model.components * 1e-7
        )
        task = BackgroundTask(file, file.path, cost_s, 300, model, speakers, self._model_seed(model))
        return self._files.add("train_backgrounds", task)

    def _picker(self, environment: Environment) -> File:
        picker = self._system.picker
        sources = self._sources(picker.features, environment, prefix="picker-")
        clips = {
            speaker: own[: picker.files_used([clip.duration_s for clip in own])]
            for speaker, own in self._training.items()
        }
        own = self._model_folder("picker", picker.model, sources, _EVERY_FRAME, picker.train_s)
        return self._background(own, picker.model, self._materials(sources, _EVERY_FRAME, clips))

    def _model_set(self, front_end: FrontEnd, model: Model, environment: Environment) -> ModelSet:
        sources, selection = (
            self._sources(front_end, environment),
            self._selection(self._system.limit.train_s),
        )
        name = f"{front_end.name}-{self._system.phone_class}-{model.name}"
        own = self._model_folder(name, model, sources, selection)
        speakers = self._materials(sources, selection, self._training)
        background = self._background(own, model, speakers) if model.has_background else None
        cost_s = 100 * _frame_cost_s(front_end, model) * 3 * (model.iterations + 5)
        planned = []
        for copies in speakers:
            speaker, seconds = copies[0].speaker, sum(copy.duration_s for copy in copies)
            key = digest(own.key, [copy.key for copy in copies], background and background.key)
            file = File(f"{own.path}/{file_name(speaker)}.h5", key)
            cost = 0.002 + seconds * cost_s, seconds / 10
            task = ModelTask(file, speaker, *cost, model, copies, background, self._model_seed(model))
            planned.append(self._files.add("train_models", task))
        return ModelSet(planned, background)

    def _folder(self, kind: str, *shared: object) -> Folder:
        system = self._system
        first = system.streams[0]
        name = system.recipe or ("fused" if system.fuse else f"{first.features.name}-{first.model.name}")
        how = [stream.weight for stream in system.streams], system.norm, self._trials.population_key
        code = self._files.code.of("voxflow.pipeline.stages.scores")
        return folder(kind, f"{name}-{system.phone_class}", self._folder_keys, how, code, *shared)

    def _scoring_cost(self, seconds: float) -> tuple[float, float]:
        """Processor seconds and megabytes of scoring that much audio against everyone."""
        speakers, streams = len(self._training), self._system.streams
        per_frame_s = sum(_frame_cost_s(stream.features, stream.model) for stream in streams)
        numbers = sum(stream.model.components * _terms(stream.features, stream.model) for stream in streams)
        models_mb = numbers * 8e-6 * len(self._system.enroll_on)
        return 0.003 + seconds * 100 * speakers * (per_frame_s + 3e-9), speakers * (0.04 + models_mb)

    def enrol(self) -> Enrolment:
        system, environments = self._system, list(self._system.enroll_on.values())
        models = [
            [self._model_set(environment.front_end(s.features), s.model, environment) for s in system.streams]
            for environment in environments
        ]
        pickers = [self._picker(environment) for environment in environments if len(environments) > 1]
        key = digest([[own.speakers for own in streams] for streams in models], pickers)
        enrolment = Enrolment(system, list(self._training), models, pickers, key)
        if system.norm not in ("z", "s"):
            return enrolment
        from voxflow.system.trained import COHORT_TRIAL_S

        own = self._folder("cohorts", system.frames_in(COHORT_TRIAL_S))
        selection = self._selection(system.limit.train_s)
        training = []
        for environment in environments:
            first_copy = [
                self._sources(front_end, environment)[0] for front_end in system.front_ends(environment)
            ]
            training.append(self._materials(first_copy, selection, self._training))
        file = File(f"{own.path}.h5", digest(own.key, key))
        task = CohortTask(file, file.path, *self._scoring_cost(900 * len(training)), enrolment, training)
        return replace(enrolment, cohort=self._files.add("fit_cohorts", task))

    def _test_sources(self) -> list[tuple[Source, Selection]]:
        # Test audio draws other noise than any enrolment copy of it could.
        treatment = Treatment(self._trials.degradation, None, -1 - self._seed)
        front_ends, selection = self._system.test_front_ends(), self._selection(self._system.limit.test_s)
        uses = [(self._files.source(front_end, treatment), selection) for front_end in front_ends]
        if len(self._system.enroll_on) > 1:
            uses[-1] = self._files.source(front_ends[-1], treatment, prefix="picker-"), _EVERY_FRAME
        return uses

    def score(self, enrolment: Enrolment, *, segments: list[str], join: bool) -> list[File]:
        files, trials = self._files, self._trials
        uses = self._test_sources()
        shared = [files.material_key(source, selection) for source, selection in uses]
        # Code keys leave the config's code out, so what it computes for a stage is hashed by value.
        windows = [self._system.frames_in(float(s)) for s in segments if s not in ("file", "joined")]
        own = self._folder("scores", shared, trials.test_key, segments, windows, join)
        for source, _ in uses:
            # A folder of clean features holds the whole study, whichever files this system reads.
            for roles in () if source.treatment else trials.division.values():
                for clip in roles.train:
                    files.features(source, clip)
        tests = [
            [files.material(*use, tuple(roles.test), trials.catalogue[speaker]) for use in uses]
            for speaker, roles in trials.division.items()
            if roles.test
        ]
        planned, enrolled = [], (enrolment.key, enrolment.cohort)
        blocks = min(SCORE_BLOCKS, len(tests))
        for k in range(blocks):
            block = tests[k * len(tests) // blocks : (k + 1) * len(tests) // blocks]
            heard = [[(m.speaker, m.clips, m.key) for m in streams] for streams in block]
            file = File(f"{own.path}/block-{k:02}.h5", digest(own.key, enrolled, heard))
            cost = self._scoring_cost(sum(streams[0].duration_s for streams in block))
            planned.append(
                files.add("score_trials", ScoreTask(file, file.path, *cost, enrolment, block, segments, join))
            )
        return planned
