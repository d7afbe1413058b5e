"""The model of one speaker."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.config.kinds import Kind

FrameLoader = Callable[[], Float32]
"""Gives one speaker's (T, D) frames, so that everyone's need never be in memory at once."""
SpanScorer = Callable[[Float32, Sequence[Ints]], Iterator[Float64]]
"""One recording's (T, D) frames and blocks of spans -> each block's (speakers, trials); higher is more alike.

A block is (trials, 2), with each span's first frame and the one after its last. No span is empty.
"""


class Cost(NamedTuple):
    """Rough guesses, for sizing jobs."""

    score_s: float = 1e-7
    """Processor time of one frame under one speaker's model."""
    train_s: float = 1e-5
    """Processor time of one training frame."""
    values: float = 1000
    """The numbers in one speaker's model."""


class Model(Kind):
    """How a speaker's frames are modelled. `model: X` is short for `model: {kind: X}`."""

    group = "voxflow.models"
    has_background: ClassVar[bool] = False
    competes: ClassVar[bool] = False
    """Whether a speaker's score depends on the others' models. Such a kind writes `scorer_among` too."""
    least_frames: ClassVar[int] = 2
    """With fewer, a speaker has no model. A kind that can do with one also takes embeddings."""

    kind: str = "gmm"
    """One of those below, or one that a module or package adds. Settings of other kinds are ignored."""

    def train_background(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Arrays:
        """What a kind that `has_background` learns from many speakers. Empty where the frames are too few."""
        return {}

    @abstractmethod
    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        """From (T, D) frames. Arrays of one shape for all speakers, or none for too few frames."""

    @abstractmethod
    def scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> SpanScorer: ...

    def scorer_among(
        self, speakers: Sequence[Arrays], rivals: Sequence[Arrays], *, background: Arrays
    ) -> SpanScorer:
        """Gives the speakers' rows and then the rivals'. No row depends on another of the `speakers`."""
        return self.scorer([*speakers, *rivals], background=background)

    @property
    def learns_background(self) -> bool:
        """With these settings."""
        return self.has_background

    @property
    def draws_at_random(self) -> bool:
        """Whether a study's `repeats` should train it again with other seeds."""
        return False

    def cost(self, width: int) -> Cost:
        """For frames of `width` values."""
        return Cost()

    def check(self, width: int) -> None:
        """Raises ValueError if the model cannot take frames of `width` values."""


AnyModel = Annotated[SerializeAsAny[Model], BeforeValidator(Model.of)]
