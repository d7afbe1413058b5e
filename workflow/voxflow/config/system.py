"""A system: everything between audio and a decision."""

from typing import Literal, Self

from pydantic import Field, model_validator

from voxflow.config.base import Settings
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model

_FRAMING = (
    "sample_rate",
    "frame_ms",
    "hop_ms",
    "silence",
    "silence_db",
    "silence_block_ms",
    "silence_percentile",
)


class Stream(Settings):
    """One front end with its models, as a part of a fused system."""

    features: FrontEnd = FrontEnd()
    """The front end."""
    model: Model = Model()
    """The speaker model."""
    weight: float = Field(1, gt=0)
    """Its weight in the sum of frame scores."""


class Limit(Settings):
    """A cap on each speaker's frames. A speaker with less keeps all."""

    train_s: float | None = Field(None, gt=0)
    """Most seconds of training frames."""
    test_s: float | None = Field(None, gt=0)
    """Most seconds of test frames, over all the speaker's test files."""
    pick: Literal["first", "random"] = "first"
    """Which frames stay: the first in file order, or a seeded draw."""
    equal_among: str = ""
    """Classes, separated by spaces. Each speaker keeps no more frames than the scarcest of them has."""


class System(Settings):
    """One entry of `systems`. A list of values anywhere in it is a sweep."""

    group: str = ""
    """A label for the entry's rows in tables and figures."""
    recipe: str = ""
    """Start from a shipped system. `default` is what `voxflow enroll` uses."""
    features: FrontEnd = FrontEnd()
    """The front end."""
    model: Model = Model()
    """The speaker model."""
    fuse: dict[str, Stream] = Field(default={})
    """Named streams whose scores are summed, in place of `features` and `model`."""
    phone_class: str = "all"
    """`all`, `speech` (every class but silence), one class, or one phone."""
    limit: Limit = Limit()
    """Caps on the amount of speech."""
    enroll_on: dict[str, dict[str, Degradation]] = Field(default={"clean": {"clean": Degradation()}})
    """Environments, each with named copies of the training audio (`{}` is the audio as it is). Each
    environment has its own models, and the backgrounds pick the environment of each test file."""
    norm: Literal["none", "z", "t", "s"] = "none"
    """Score normalisation, with the other enrolled speakers as the cohort."""
    choose: Literal["components"] | None = None
    """Report only the swept model size that does best on held-out training files."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fuse and (self.features != FrontEnd() or self.model != Model()):
            raise ValueError("`features` and `model` have no effect beside `fuse`. Set them in its streams.")
        if self.fuse and self.choose:
            raise ValueError("`choose` needs a single `model`, not `fuse`.")
        for name in _FRAMING:
            if len({getattr(stream.features.effective(), name) for stream in self.streams}) > 1:
                raise ValueError(f"fused streams score the same frames, so give them one `{name}`.")
        if not self.enroll_on or not all(self.enroll_on.values()):
            raise ValueError("each environment in `enroll_on` needs a copy, such as `clean: {}`.")
        if len(self.enroll_on) > 1 and not any(stream.model.has_background for stream in self.streams):
            raise ValueError("choosing among environments needs a model with a background, such as `map`.")
        return self

    @property
    def streams(self) -> list[Stream]:
        return list(self.fuse.values()) or [Stream(features=self.features, model=self.model)]

    @property
    def needs_labels(self) -> bool:
        return self.phone_class != "all" or bool(self.limit.equal_among)

    def frames_in(self, seconds: float) -> int:
        return max(1, round(1000 * seconds / self.streams[0].features.hop_ms))

    def effective(self) -> Self:
        """Without the settings that have no effect."""
        parts = {"features": self.features.effective(), "model": self.model.effective()}
        fuse = {
            name: s.model_copy(update={"features": s.features.effective(), "model": s.model.effective()})
            for name, s in self.fuse.items()
        }
        return self.model_copy(update=parts | {"fuse": fuse})
