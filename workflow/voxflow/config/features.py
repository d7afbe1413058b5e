"""The front end: from samples to one vector per frame."""

import os
from abc import abstractmethod
from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from voxflow.base.arrays import Float32, Ints
from voxflow.base.errors import VoxflowError
from voxflow.config.kinds import Kind

WIDEBAND_HZ, HIGHEST_RATE = 16000, 192000
RESAMPLER_PASSBAND = 0.45
"""The share of a sample rate that resampling leaves untouched."""


class Features(NamedTuple):
    frames: Float32
    """(T, D), or (N, D) embeddings."""
    positions: Ints
    """(T,): the sample at each frame's centre, counted in the audio as it was given."""
    ranges: Ints | None = None
    """For embeddings, (N, 2): the first frame that each was made from, and the one after its last."""

    @property
    def row_positions(self) -> Ints:
        """The sample at the centre of each row of `frames`."""
        return self.positions if self.ranges is None else self.positions[self.ranges.sum(axis=1) // 2]


class Signature(NamedTuple):
    """Tells pretrained weights by what they compute, so that any export of the same ones will do."""

    name: str
    values: Float32

    def matches(self, other: Signature) -> bool:
        """The values are unit vectors."""
        return self.values.shape == other.values.shape and bool(self.values @ other.values > 0.999)


class FrontEnd(Kind):
    """How audio becomes features. `features: X` is short for `features: {kind: X}`."""

    group = "voxflow.front_ends"
    hears_audio: ClassVar[bool] = True
    """False where the features are read from files."""
    path_settings: ClassVar[tuple[str, ...]] = ()
    """Those that name files. They start in the working folder, and are no part of a key."""

    kind: str = "mfcc"
    """One of those below, or one that a module or package adds. Settings of other kinds are ignored."""
    sample_rate: Literal["auto", "native"] | Annotated[int, Field(ge=4000, le=HIGHEST_RATE)] = "auto"
    """In Hz. `native` is the corpus's lowest rate; `auto` is that, but at most 16000."""
    hop_ms: float = Field(10, ge=1, le=500)
    """Step from one frame to the next."""
    low_hz: float = Field(0, ge=0)
    """Lower edge of the band."""
    high_hz: float | None = Field(None, gt=0)
    """Upper edge of the band. By default, the highest frequency that every file has."""

    @model_validator(mode="after")
    def _has_a_band(self) -> Self:
        if self.high_hz is not None and self.high_hz <= self.low_hz:
            raise ValueError("`high_hz` must lie above `low_hz`.")
        return self

    @abstractmethod
    def extract(self, samples: Float32) -> Features:
        """Of mono samples at `rate`. Audio that is too short gives no frames."""

    @property
    @abstractmethod
    def width(self) -> int:
        """Values in a frame."""

    @property
    def embeds(self) -> bool:
        """Whether its features are embeddings, and not frames."""
        return False

    @property
    def follows_time(self) -> bool:
        """Whether it has features for a part of a recording, such as a window or a phone."""
        return True

    @property
    def drops_silence(self) -> bool:
        """If so, windows count the frames that stay, and not the time of the audio."""
        return False

    @property
    def framer(self) -> FrontEnd:
        """What gives one vector for each frame."""
        return self

    def for_frame_models(self) -> Self:
        """An embedder that can also give frames does so here."""
        return self

    def anchored(self, folder: str) -> Self:
        """With absolute paths."""
        paths = self.model_dump(include=set(self.path_settings), exclude_defaults=True)
        absolute = {name: os.path.join(folder, os.path.expanduser(own)) for name, own in paths.items()}
        return self.model_copy(update={name: os.path.abspath(own) for name, own in absolute.items()})

    def located(self) -> Self:
        """With settings that pin the files that it reads, by place and content. It may download them."""
        return self

    def keyed(self) -> dict[str, Any]:
        """The settings that decide its features. Its files count by their content, wherever they lie."""
        return self.model_dump(exclude=set(self.path_settings))

    def portable(self) -> Self:
        """Without what would tie a bank to one machine."""
        return self

    def signature(self) -> Signature | None:
        """Of its pretrained weights, if it has any."""
        return None

    def cost_s(self, seconds: float) -> float:
        """A rough guess of the processor time that so much audio takes, for sizing jobs."""
        return seconds * 0.0002

    def frames_in(self, seconds: float) -> int:
        return max(1, round(1000 * seconds / self.hop_ms))

    @property
    def band_hz(self) -> tuple[float, float]:
        return self.low_hz, self.high_hz or self.rate / 2

    @property
    def rate(self) -> int:
        """The sample rate in Hz of a front end that `for_rates` has resolved."""
        if isinstance(self.sample_rate, str):
            raise TypeError("the front end's sample rate is not resolved")
        return self.sample_rate

    def for_rates(self, rates: Collection[int]) -> Self:
        """With one rate, and a band that recordings at all these rates have."""
        lowest = min(rates)
        named: dict[str | int, int] = {"auto": min(lowest, WIDEBAND_HZ), "native": lowest}
        rate = named.get(self.sample_rate) or int(self.sample_rate)
        # Near the Nyquist frequency, resampled files differ from the rest, which would give speakers away.
        uneven = lowest < rate or (lowest == rate and max(rates) > rate)
        top = RESAMPLER_PASSBAND * lowest if uneven else rate / 2
        high = min(self.high_hz or top, top)
        if high <= self.low_hz:
            raise VoxflowError(
                f"`low_hz` is {self.low_hz:g}, but the recordings end at {top:g} Hz. Lower `low_hz`."
            )
        return self.model_copy(update={"sample_rate": rate, "high_hz": None if high == rate / 2 else high})


AnyFrontEnd = Annotated[SerializeAsAny[FrontEnd], BeforeValidator(FrontEnd.of)]
