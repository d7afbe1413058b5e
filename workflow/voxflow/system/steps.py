"""The steps of training. Each computes some arrays from speech and from what earlier steps made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from voxflow.base.arrays import Arrays, Float32
from voxflow.base.seeds import generator
from voxflow.config.features import Features, FrontEnd
from voxflow.config.model import Model
from voxflow.features.embedder import end_to_end
from voxflow.system.hearing import Treatment


class Selection(NamedTuple):
    """Which of a speaker's frames a system uses."""

    phone_class: str = "all"
    most_frames: int | None = None
    seed: int | None = None
    """None keeps the first frames."""
    equal_among: tuple[str, ...] = ()

    @property
    def needs_labels(self) -> bool:
        return self.phone_class != "all" or bool(self.equal_among)

    @property
    def picks_frames(self) -> bool:
        return self.needs_labels or self.most_frames is not None


class View(NamedTuple):
    """One way to hear a speaker's recordings."""

    front_end: FrontEnd
    treatment: Treatment | None = None
    selection: Selection = Selection()
    for_picker: bool = False

    @property
    def stored_front_end(self) -> FrontEnd:
        """Where frames are picked, an embedder's are stored, and embedded once they are picked."""
        return self.front_end.framer if self.selection.picks_frames else self.front_end

    @property
    def is_stored(self) -> bool:
        """Whether a study keeps its features in files. Quick copies it makes again when it needs them."""
        return self.selection.needs_labels or not (self.treatment and self.treatment.quick)

    @property
    def embeds_windows(self) -> bool:
        return self.stored_front_end.embeds and self.front_end.follows_time


class Speech(Protocol):
    """Some recordings of one speaker in one view, in memory or in files."""

    def joined(self) -> Features:
        """The recordings end to end."""


class Made(Protocol):
    """A step, or its result in memory or in a file."""

    def arrays(self) -> Arrays: ...


def pooled(copies: Sequence[Speech]) -> Float32:
    """All frames of all copies: (T, D)."""
    return end_to_end([own.joined() for own in copies]).frames


def arrays_of(made: Made | None) -> Arrays:
    return made.arrays() if made else {}


@dataclass(slots=True)
class TrainBackground:
    model: Model
    speakers: Sequence[Sequence[Speech]]
    """By speaker, then copy."""
    seed: int

    def arrays(self) -> Arrays:
        loaders = [partial(pooled, copies) for copies in self.speakers]
        return self.model.train_background(loaders, rng=generator(self.seed))


@dataclass(slots=True)
class TrainSpeaker:
    model: Model
    speaker: str
    copies: Sequence[Speech]
    background: Made | None
    seed: int

    def fit(self, frames: Float32, background: Arrays) -> Arrays:
        """Empty where there are too few frames, or no background to adapt."""
        if len(frames) < self.model.least_frames or (self.model.learns_background and not background):
            return {}
        return self.model.train(frames, background=background, rng=generator(self.seed, self.speaker))

    def arrays(self) -> Arrays:
        return self.fit(pooled(self.copies), arrays_of(self.background))
