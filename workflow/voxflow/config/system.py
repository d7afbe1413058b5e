"""A system: everything between audio and a decision."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from voxflow.config.base import Settings
from voxflow.config.degradation import Degradation
from voxflow.config.features import WIDEBAND_HZ, AnyFrontEnd, FrontEnd
from voxflow.config.model import AnyModel, Model


def _with_fitting_parts(settings: Any) -> Any:
    """Embeddings cannot take the usual default model, and files may turn out to hold some."""
    if isinstance(settings, dict):
        with suppress(ValueError):  # The field itself reports it, with its place.
            front_end = FrontEnd.of(settings.get("features"))
            if "model" not in settings and (front_end.embeds or not front_end.hears_audio):
                return settings | {"model": "cosine"}
            if front_end.embeds and Model.of(settings["model"]).least_frames > 1:
                return settings | {"features": front_end.for_frame_models()}
    return settings


class Stream(Settings):
    """One front end with its models, as a part of a fused system."""

    features: AnyFrontEnd = Field(default_factory=FrontEnd.of)
    """The front end."""
    model: AnyModel = Field(default_factory=Model.of)
    """The speaker model. For embeddings and `files`, `cosine` by default."""
    weight: float = Field(1, gt=0)
    """Its weight in the sum of the streams' scores."""
    copies: dict[str, Degradation] = Field(default={})
    """Copies of the training audio on which this stream trains, in place of each environment's copies. The
    stream then has the same front end and models in every environment. Its impostor trials come from the
    copy that has the environment's name, or else from the first copy."""

    _fitting_parts = model_validator(mode="before")(_with_fitting_parts)


class Environment(Settings):
    """Recording conditions that get their own set of models."""

    copies: dict[str, Degradation] = Field(default={"clean": Degradation()}, min_length=1)
    """Named copies of the training audio, which are pooled. `{}` is the audio as it is. The first copy also
    supplies impostor trials."""
    low_hz: float | None = Field(None, ge=0)
    """In this environment, replaces the front ends' setting of the same name."""
    high_hz: float | None = Field(None, gt=0)
    """In this environment, lowers the front ends' setting of the same name."""
    filters: int | None = None
    """In this environment, replaces the front ends' setting of the same name."""
    coefficients: int | None = None
    """In this environment, replaces the front ends' setting of the same name."""

    def front_end(self, stream: Stream) -> FrontEnd:
        base = stream.features
        if stream.copies:
            return base
        changes = self.model_dump(include=set(type(base).model_fields), exclude_none=True)
        if self.high_hz:
            top = base.high_hz or (base.rate / 2 if isinstance(base.sample_rate, int) else self.high_hz)
            changes["high_hz"] = min(self.high_hz, top)
        return base.model_validate(base.model_dump() | changes).effective() if changes else base


class Picker(Settings):
    """Chooses a test file's environment: the one whose mixture explains the file best."""

    features: AnyFrontEnd = Field(
        default={"c0": True, "amplitude": "energy", "floor_db": 40}, validate_default=True
    )
    """The front end, the same for every environment."""
    components: int = Field(32, ge=1, le=4096)
    """The number of diagonal Gaussians for each environment."""
    train_s: float = Field(10, gt=0)
    """The picker trains on each speaker's first files, until they add up to this many seconds."""

    def files_used(self, durations_s: Sequence[float]) -> int:
        return 1 + sum(total < self.train_s for total in accumulate(durations_s))

    @property
    def model(self) -> Model:
        amounts = {"background_frames": 30_000, "background_speakers": 100}
        return Model.of({"kind": "map", "components": self.components, **amounts})


class Limit(Settings):
    """An upper limit on each speaker's speech. A speaker who has less keeps all of it."""

    train_s: float | None = Field(None, gt=0)
    """The limit on training frames, in seconds."""
    test_s: float | None = Field(None, gt=0)
    """The limit on test frames, in seconds, over all of the speaker's test files together."""
    pick: Literal["first", "random"] = "first"
    """Which frames stay: the first in file order, or a seeded draw."""
    equal_among: str = ""
    """Classes, as `a b` or `[a, b]`. Each speaker keeps only as many frames as they have of the rarest of
    these classes."""


class System(Settings):
    """One entry of `systems`. A list of values anywhere in it is a sweep."""

    group: str = ""
    """A label for the entry's rows in tables and figures."""
    recipe: str = ""
    """Start from a shipped system: `classic`, `neural`, `fused`, or `default` for the best that can run."""
    features: AnyFrontEnd = Field(default_factory=FrontEnd.of)
    """The front end."""
    model: AnyModel = Field(default_factory=Model.of)
    """The speaker model. For embeddings and `files`, `cosine` by default."""
    fuse: dict[str, Stream] = Field(default={})
    """Named streams whose scores are summed, in place of `features` and `model`."""
    phone_class: str = "all"
    """`all`, `speech` (every class but silence), one class, or one phone."""
    limit: Limit = Limit()
    """Caps on the amount of speech."""
    enroll_on: dict[str, Environment] = Field(default={"clean": Environment()}, min_length=1)
    """Named kinds of recording, which each get their own models. A test file is scored in the one that
    `picker` chooses."""
    enroll_piece_s: float | None = Field(None, ge=0.5)
    """Cut long training files into pieces of about this length, each degraded and normalised alone."""
    quick_copies: bool = False
    """Degrade the spectra of each piece's frames in place of its samples, for MFCC and LFCC. Such copies are
    made several times as fast, and are not stored. It has no effect without `enroll_piece_s`."""
    enroll_most_s: float | None = Field(None, ge=30)
    """If a speaker has more seconds of training audio, keep a sample this long. A bank's default is 180."""
    background_most_s: float | None = Field(None, gt=0)
    """Train backgrounds on a sample of speakers who together have this many seconds of audio. The sample
    has at least 100 speakers. A bank's default is 6000."""
    picker: Picker = Field(default_factory=Picker)
    """Chooses among the environments, if there are several."""
    norm: Literal["none", "z", "t", "s", "as"] = "none"
    """Score normalisation, with the study's `background` as the cohort, or else the other enrolled
    speakers. `as` is adaptive S-norm."""
    cohort_top: int = Field(50, ge=2)
    """Adaptive S-norm uses only this many of the cohort's scores, the highest."""
    choose: Literal["components"] | None = None
    """Of the listed model sizes, report only the one that does best on held-out training files."""

    _fitting_parts = model_validator(mode="before")(_with_fitting_parts)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fuse and (self.features != FrontEnd.of() or self.model != Model.of()):
            raise ValueError("`features` and `model` have no effect beside `fuse`. Set them in its streams.")
        if self.choose and (self.fuse or self.model.size_setting != self.choose):
            raise ValueError("`choose` needs a single `model` that has `components`, and no `fuse`.")
        self.check_models(lambda front_end: front_end.hears_audio)
        return self

    def check_models(self, known: Callable[[FrontEnd], bool] = lambda _: True) -> None:
        """Raises ValueError if a model cannot take the features of a front end that is `known` by now."""
        for stream in (own for own in self.streams if known(own.features)):
            if not stream.features.embeds:
                for environment in self.enroll_on.values():
                    stream.model.check(environment.front_end(stream).width)
            elif stream.model.least_frames > 1:
                raise ValueError(
                    f"`{stream.model.kind}` models frames, and `{stream.features.kind}` gives embeddings. "
                    "Set `model: cosine` or `model: plda`."
                )

    @property
    def streams(self) -> list[Stream]:
        return list(self.fuse.values()) or [Stream(features=self.features, model=self.model)]

    def front_ends(self, environment: Environment | None = None) -> list[FrontEnd]:
        """Each stream's in an environment. Without one, each stream's own and then the picker's, if used."""
        if environment:
            return [environment.front_end(stream) for stream in self.streams]
        return [part for part in self.kinds if isinstance(part, FrontEnd)]

    @property
    def kinds(self) -> list[FrontEnd | Model]:
        """Every front end and model that it uses."""
        picking: list[FrontEnd | Model] = [self.picker.features] if len(self.enroll_on) > 1 else []
        return [*(part for stream in self.streams for part in (stream.features, stream.model)), *picking]

    @property
    def embeds(self) -> bool:
        """Whether it runs an encoder."""
        return any(stream.features.embeds and stream.features.hears_audio for stream in self.streams)

    @property
    def copies_quickly(self) -> bool:
        return self.quick_copies and bool(self.enroll_piece_s)

    @property
    def takes_windows(self) -> bool:
        return all(stream.features.follows_time for stream in self.streams)

    @property
    def learns_from_others(self) -> bool:
        """Whether a speaker's score rests on a background, a cohort or a picker."""
        models = any(own.model.learns_background or own.model.competes for own in self.streams)
        return models or self.norm != "none" or len(self.enroll_on) > 1

    @property
    def needs_rivals(self) -> bool:
        """Whether each trial is also scored against other speakers' models."""
        return self.norm in ("t", "s", "as") or any(own.model.competes for own in self.streams)

    @property
    def norms_models(self) -> bool:
        """Whether it applies Z-norm, alone or as a half of S-norm."""
        return self.norm in ("z", "s", "as")

    @property
    def norms_both_ways(self) -> bool:
        return self.norm in ("s", "as")

    @property
    def cohort_size(self) -> int | None:
        """None for all of it."""
        return self.cohort_top if self.norm == "as" else None

    @property
    def most_rate(self) -> int | None:
        """The highest sample rate that it can use; None where that is the recordings' own."""
        rates = [own.sample_rate for own in self.front_ends()]
        highest = max(rate if isinstance(rate, int) else WIDEBAND_HZ for rate in rates)
        return None if "native" in rates else highest

    @property
    def needs_labels(self) -> bool:
        return self.phone_class != "all" or bool(self.limit.equal_among)

    @property
    def phone_names(self) -> list[str]:
        """The classes and phones that it asks for."""
        return [self.phone_class, *self.limit.equal_among.split()]

    @property
    def counted_stream(self) -> int | None:
        """The stream whose kept frames a window counts. None where windows are stretches of audio time."""
        selects = self.needs_labels or self.limit.test_s
        return next((k for k, own in enumerate(self.streams) if selects or own.features.drops_silence), None)

    @property
    def frame_s(self) -> float:
        """Amounts of speech are counted in frames of the first stream, which last this long."""
        return self.streams[0].features.hop_ms / 1000

    def _with_parts(self, features: Callable[[FrontEnd], FrontEnd], model: Callable[[Model], Model]) -> Self:
        def parts(owner: Stream | System) -> dict[str, Settings]:
            return {"features": features(owner.features), "model": model(owner.model)}

        fuse = {name: stream.model_copy(update=parts(stream)) for name, stream in self.fuse.items()}
        picker = Picker()
        if len(self.enroll_on) > 1:
            picker = self.picker.model_copy(update={"features": features(self.picker.features)})
        return self.model_copy(update={"picker": picker, **({"fuse": fuse} if fuse else parts(self))})

    def effective(self) -> Self:
        """Without the settings that have no effect."""
        own = self._with_parts(lambda front_end: front_end.effective(), lambda model: model.effective())
        return own if self.cohort_size else own.without(["cohort_top"])

    def with_front_ends(self, change: Callable[[FrontEnd], FrontEnd]) -> Self:
        return self._with_parts(change, lambda model: model)

    def for_rates(self, rates: Collection[int]) -> Self:
        """With every front end's rate and band resolved."""
        return self.with_front_ends(lambda front_end: front_end.for_rates(rates))
