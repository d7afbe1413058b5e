"""Planning one system on one division: its backgrounds, models, cohort and scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from voxflow.clips import Clip
from voxflow.config.degradation import Degradation
from voxflow.config.model import Model
from voxflow.config.system import Stream, System
from voxflow.models import MODULES
from voxflow.naming import file_name
from voxflow.plan.files import FilePlanner, Folder, Source, folder
from voxflow.plan.keys import digest
from voxflow.plan.tasks import (
    BackgroundTask,
    CohortTask,
    Enrolment,
    File,
    Material,
    ModelSet,
    ModelTask,
    ScoreTask,
    Selection,
)
from voxflow.splits import Division

SCORE_BLOCKS = 64
"""Test speakers are scored in this many files, however many jobs there are."""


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
    degraded = any(copy.changed() for copies in system.enroll_on.values() for copy in copies.values())
    return degraded or system.limit.pick == "random" or any(s.model.start == "random" for s in system.streams)


def _frame_cost_s(stream: Stream) -> float:
    """Of one frame under one speaker's model."""
    width = stream.features.coefficients * (1 + stream.features.deltas)
    terms = width * (width + 3) / 2 if stream.model.covariance == "full" else 2 * width
    return stream.model.components * (0.5 + 0.03 * terms) * 1e-9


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

    def _background(self, own: Folder, stream: Stream, speakers: list[list[Material]]) -> File:
        key = digest(own.key, [[(copy.speaker, copy.key) for copy in copies] for copies in speakers])
        file = File(f"backgrounds/{own.path.partition('/')[2]}.h5", key)
        seconds = sum(copy.duration_s for copies in speakers for copy in copies)
        cost_s = seconds * 0.0002 + min(seconds, 2000) * 100 * _frame_cost_s(stream) * 40
        task = BackgroundTask(file, file.path, cost_s, 300, stream.model, speakers, self._seed)
        return self._files.add("train_backgrounds", task)

    def _model_set(self, stream: Stream, copies: dict[str, Degradation]) -> ModelSet:
        files, model = self._files, stream.model
        sources = [files.source(stream.features, copy, seed=self._seed) for copy in copies.values()]
        selection = self._selection(self._system.limit.train_s)
        seed = self._seed if model.start == "random" else 0
        own = folder(
            "models",
            f"{stream.features.name}-{self._system.phone_class}-{model.name}",
            [files.material_key(source, selection) for source in sources],
            (self._trials.train_key, model.has_background and self._trials.population_key),
            (model.model_dump(), seed, self._model_code(model)),
        )
        self._folder_keys.append(own.key)
        speakers = self._materials(sources, selection, self._training)
        background = self._background(own, stream, speakers) if model.has_background else None
        cost_s = 100 * _frame_cost_s(stream) * 3 * (model.iterations + 5)
        planned = []
        for materials in speakers:
            speaker, seconds = materials[0].speaker, sum(m.duration_s for m in materials)
            key = digest(own.key, [m.key for m in materials], background and background.key)
            file = File(f"{own.path}/{file_name(speaker)}.h5", key)
            task = ModelTask(
                file, speaker, 0.002 + seconds * cost_s, seconds / 10, model, materials, background, seed
            )
            planned.append(files.add("train_models", task))
        return ModelSet(planned, background)

    def _model_code(self, model: Model) -> str:
        return self._files.code.of("voxflow.stages.models", MODULES[model.kind])

    def _folder(self, kind: str, *shared: object) -> Folder:
        system = self._system
        first = system.streams[0]
        name = system.recipe or ("fused" if system.fuse else f"{first.features.name}-{first.model.name}")
        how = [stream.weight for stream in system.streams], system.norm, self._trials.population_key
        code = self._files.code.of("voxflow.stages.scores")
        return folder(kind, f"{name}-{system.phone_class}", self._folder_keys, how, code, *shared)

    def _scoring_cost(self, seconds: float) -> tuple[float, float]:
        """Processor seconds and megabytes of scoring that much audio against everyone."""
        speakers, per_frame_s = len(self._training), sum(map(_frame_cost_s, self._system.streams))
        models_mb = per_frame_s * 1e9 * 33 * 12 / 1e6 * len(self._system.enroll_on)
        return 0.003 + seconds * 100 * speakers * (per_frame_s + 3e-9), speakers * (0.04 + models_mb)

    def enrol(self) -> Enrolment:
        system, files = self._system, self._files
        models = [
            [self._model_set(s, copies) for s in system.streams] for copies in system.enroll_on.values()
        ]
        key = digest([[own.speakers for own in streams] for streams in models])
        enrolment = Enrolment(system, list(self._training), models, key)
        if system.norm in ("z", "s"):
            own, selection = self._folder("cohorts"), self._selection(system.limit.train_s)
            training = []
            for copies in system.enroll_on.values():
                copy = next(iter(copies.values()))
                sources = [files.source(stream.features, copy, seed=self._seed) for stream in system.streams]
                training.append(self._materials(sources, selection, self._training))
            file = File(f"{own.path}.h5", digest(own.key, key))
            task = CohortTask(file, file.path, *self._scoring_cost(900 * len(training)), enrolment, training)
            cohort = files.add("fit_cohorts", task)
            return Enrolment(system, enrolment.speakers, models, key, cohort)
        return enrolment

    def score(self, enrolment: Enrolment, *, segments: list[str], join: bool) -> list[File]:
        files, trials = self._files, self._trials
        # Test audio draws other noise than any enrolment copy of it could.
        sources = [
            files.source(s.features, trials.degradation, seed=-1 - self._seed) for s in self._system.streams
        ]
        selection = self._selection(self._system.limit.test_s)
        shared = [files.material_key(source, selection) for source in sources]
        own = self._folder("scores", shared, trials.test_key, segments, join)
        clips = {speaker: roles.test for speaker, roles in trials.division.items() if roles.test}
        tests, planned = self._materials(sources, selection, clips), []
        blocks = min(SCORE_BLOCKS, len(tests))
        for k in range(blocks):
            block = tests[k * len(tests) // blocks : (k + 1) * len(tests) // blocks]
            heard = [[(m.speaker, m.clips, m.key) for m in streams] for streams in block]
            file = File(f"{own.path}/block-{k:02}.h5", digest(own.key, enrolment.key, heard))
            cost = self._scoring_cost(sum(streams[0].duration_s for streams in block))
            planned.append(
                files.add("score_trials", ScoreTask(file, file.path, *cost, enrolment, block, segments, join))
            )
        return planned
