"""What a job is told: one task for each stored file, with all that is needed to make it."""

from dataclasses import dataclass
from typing import NamedTuple

from voxflow.config.corpus import CorpusSettings
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model
from voxflow.config.system import System
from voxflow.corpus.clips import Clip

STAGES = (
    "label_phones",
    "extract_features",
    "build_subsets",
    "profile_classes",
    "train_backgrounds",
    "train_models",
    "fit_cohorts",
    "score_trials",
    "write_report",
)
"""The rules, in the order in which data flows."""

ClassMap = dict[str, tuple[str, ...]]


class File(NamedTuple):
    path: str
    """Relative to the results folder."""
    key: str


@dataclass(slots=True)
class Task:
    file: File
    part: str
    """The speaker or block by which tasks are shared out among jobs."""
    cost_s: float
    """A rough guess of processor time, for sizing jobs."""
    memory_mb: float
    """A rough guess of the memory that its data takes."""

    @property
    def exports(self) -> tuple[str, ...]:
        """Paths written beside the file, for users. They are made again if deleted, but not if edited."""
        return ()


@dataclass(slots=True)
class LabelTask(Task):
    clip: Clip
    transcript: str | None

    @property
    def exports(self) -> tuple[str, ...]:
        return (self.file.path.removesuffix(".h5") + ".TextGrid",)


class Treatment(NamedTuple):
    """What is done to audio before its front end."""

    degradation: Degradation
    piece_s: float | None
    seed: int


@dataclass(slots=True)
class FeatureTask(Task):
    clip: Clip
    front_end: FrontEnd
    treatment: Treatment | None


class LabelSource(NamedTuple):
    """Where a clip's labels are: in the file of the automatic stage, or else in the corpus."""

    clip: Clip
    automatic: File | None
    corpus: CorpusSettings


@dataclass(slots=True)
class SubsetTask(Task):
    features: list[File]
    labels: list[LabelSource]
    classes: ClassMap
    rate: int


@dataclass(slots=True)
class ProfileTask(Task):
    subset: File
    clusters: list[int]


class Selection(NamedTuple):
    """Which of a speaker's frames a system uses."""

    phone_class: str
    most_frames: int | None
    seed: int | None
    """None keeps the first frames."""
    equal_among: tuple[str, ...]


class Material(NamedTuple):
    """Some clips of one speaker through one front end."""

    speaker: str
    clips: tuple[str, ...]
    features: tuple[File, ...]
    subset: File | None
    selection: Selection
    key: str
    duration_s: float


@dataclass(slots=True)
class BackgroundTask(Task):
    model: Model
    speakers: list[list[Material]]
    """By speaker, then copy."""
    seed: int


@dataclass(slots=True)
class ModelTask(Task):
    model: Model
    copies: list[Material]
    background: File | None
    seed: int


class ModelSet(NamedTuple):
    """One stream's files in one environment."""

    speakers: list[File]
    background: File | None


@dataclass(slots=True, eq=False)
class Enrolment:
    """A system with its models, by environment and then stream."""

    system: System
    speakers: list[str]
    models: list[list[ModelSet]]
    pickers: list[File]
    key: str
    cohort: File | None = None


@dataclass(slots=True)
class CohortTask(Task):
    enrolment: Enrolment
    training: list[list[list[Material]]]
    """By environment, speaker and stream."""


@dataclass(slots=True)
class ScoreTask(Task):
    enrolment: Enrolment
    tests: list[list[Material]]
    """By speaker, then test front end."""
    segments: list[str]
    join: bool
