"""What a job is told: one task for each stored file, with all that is needed to make it."""

from dataclasses import dataclass
from typing import NamedTuple

from voxflow.base.arrays import Ints
from voxflow.base.errors import Problem
from voxflow.base.store import File
from voxflow.config.features import FrontEnd
from voxflow.config.segment import Segment
from voxflow.corpus.clips import Clip
from voxflow.features.files import Files, Supplied
from voxflow.features.windows import Extent
from voxflow.pipeline.results.frames import StoredSpeech
from voxflow.pipeline.results.labels import LabelSource
from voxflow.system.enrolment import Enrolment
from voxflow.system.hearing import Treatment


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


@dataclass(slots=True)
class FeatureTask(Task):
    clip: Clip
    front_end: FrontEnd
    treatment: Treatment | None


@dataclass(slots=True)
class SuppliedTask(Task):
    """Features that another program computed."""

    clip: Clip
    front_end: Files
    array: Supplied | Problem
    """A plan with a problem is refused before any job."""
    utterance_s: float


@dataclass(slots=True)
class SubsetTask(Task):
    features: list[File]
    labels: list[LabelSource]
    classes: dict[str, tuple[str, ...]]
    rate: int


@dataclass(slots=True)
class ProfileTask(Task):
    subset: File
    clusters: list[int]


@dataclass(slots=True)
class StepTask[Step](Task):
    """A step of training."""

    step: Step


class Tested(NamedTuple):
    """One speaker's test clips."""

    speaker: str
    extents: list[Extent]
    speech: dict[tuple[FrontEnd, bool], StoredSpeech]
    """By front end, and whether it is the picker's."""
    windows: dict[FrontEnd, list[FrontEnd]]
    """For each embedder, its variants in `speech` that hold the embeddings of windows."""


@dataclass(slots=True)
class ScoreTask(Task):
    enrolment: Enrolment[File]
    speakers: list[str]
    """Those who are enrolled, then those who are only tested."""
    tests: list[Tested]
    segments: list[Segment]
    join: bool


@dataclass(slots=True)
class PairTask(Task):
    """Some test recordings of a trial list."""

    enrolment: Enrolment[File]
    tests: list[Tested]
    sides: list[Ints]
    """For each test, the places in the enrolment of the models that it is tried against."""
