"""A study: a split, the trials, and the systems that take them."""

import os
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from voxflow.config.base import Settings
from voxflow.config.corpus import CorpusSettings
from voxflow.config.degradation import Degradation
from voxflow.config.features import AnyFrontEnd, FrontEnd
from voxflow.config.segment import FILE, Segment
from voxflow.config.sweep import sweep_systems
from voxflow.config.system import System

T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


def _yes_or_no(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


Selector = dict[str, OneOrMore[Annotated[str, BeforeValidator(_yes_or_no)]]]
"""Field -> accepted values, in which `*` stands for any text. A file must match every field."""


class Split(Settings):
    """Which of each speaker's files train and which test. `split: X` is short for `split: {by: X}`."""

    by: Literal["auto", "roles", "timit", "first", "file", "session", "text", "condition", "time"] = "auto"
    """What is held out. `first` trains on one file; `timit` holds out the last two SX sentences."""
    held_out: int | None = Field(None, ge=1)
    """How many files, sessions, texts or conditions are used for testing. By default that is one session or
    condition, or a fifth of the files or texts."""
    test_share: float | None = Field(None, gt=0, lt=1)
    """The share that is used for testing, in place of `held_out`. It is rounded down, to at least one."""
    among: Selector = Field(default={})
    """Hold out only files that match."""
    folds: Literal["all"] | Annotated[int, Field(ge=2, le=100)] | None = None
    """Rotate through k folds, or with `all` through every way to pick the `held_out` ones."""
    train: Selector = Field(default={})
    """Train on the files that match, in place of `by`. By default, on all but the test files."""
    test: Selector = Field(default={})
    """Test on the files that match, in place of `by`. By default, on all but the training files."""

    @classmethod
    def from_short_form(cls, value: Any) -> Any:
        return {"by": value}

    @property
    def holds_out(self) -> bool:
        """Whether the user has said how much to hold out, or from what."""
        return bool(self.held_out or self.test_share or self.among or self.folds)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(map(bool, (self.held_out, self.test_share, isinstance(self.folds, int)))) > 1:
            raise ValueError(
                "`held_out`, `test_share` and a number of `folds` each say how much tests. Keep one."
            )
        if (self.train or self.test) and (self.by != "auto" or self.holds_out):
            raise ValueError("give either `train` and `test`, or `by` with its options.")
        if self.by in ("roles", "first") and self.holds_out:
            raise ValueError(f"`by: {self.by}` takes no `held_out`, `test_share`, `among` or `folds`.")
        if self.by == "time" and (self.held_out or self.among or self.folds == "all"):
            raise ValueError("`by: time` takes only `test_share` or a number of `folds`.")
        return self


class Condition(Settings):
    """One set of trials within a study."""

    split: Split | None = None
    """Replaces the study's split."""
    train: Selector = Field(default={})
    """Keeps the training files that match."""
    test: Selector = Field(default={})
    """Keeps the test files that match. `same_text` and `same_session` (`yes`, `no`) compare a test file
    with the speaker's training files."""
    degrade: Degradation = Degradation()
    """Applied to the test audio."""

    @field_validator("test")
    @classmethod
    def _comparisons(cls, test: Selector) -> Selector:
        answers = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
        for name in test.keys() & {"same_text", "same_session"}:
            if not all(value.casefold() in answers for value in test[name]):
                raise ValueError(f"`{name}` takes `yes` or `no`, not `{', '.join(test[name])}`.")
            test[name] = [answers[value.casefold()] for value in test[name]]
        return test


class ClassProfile(Settings):
    """Describes the phonetic classes: their durations, variances and spread over VQ clusters."""

    features: AnyFrontEnd = Field(default_factory=FrontEnd.of)
    """The front end."""
    clusters: OneOrMore[Annotated[int, Field(ge=2, le=64)]] = Field(default=[2, 3, 4, 5, 6])
    """Codebook sizes."""
    variance_over: Selector = Field(default={})
    """The speakers whose variances are averaged. If no speaker matches, all are used."""
    cluster_speaker: str | None = None
    """Whose clusters are drawn. By default, the first speaker's."""


def _swept(entries: Any, info: ValidationInfo) -> list[System]:
    """Only a study that is to run finds out what the recipe `default` stands for."""
    return sweep_systems(entries, resolve=bool(info.context))


def _background(value: Any) -> Any:
    """A corpus has a `path`, and a selector has none."""
    if isinstance(value, str) or (isinstance(value, dict) and "path" in value):
        return CorpusSettings.model_validate({"path": value} if isinstance(value, str) else value)
    if not (value is None or isinstance(value, dict | CorpusSettings)):
        raise ValueError("name a corpus's folder or manifest, or select files, as in `{partition: train}`.")
    return value or None


def _by_name(value: Any) -> Any:
    return {"system": value} if isinstance(value, list | str) else value


Comparisons = dict[Annotated[str, Field(min_length=1)], Annotated[Selector, BeforeValidator(_by_name)]]
_NOT_FOR_TRIAL_LISTS = {"speakers", "conditions", "segment_s", "join", "repeats", "class_profile", "tables"}


class Study(Settings):
    """A comparison of systems on the same trials."""

    description: str = ""
    """Shown in the report."""
    speakers: Selector = Field(default={})
    """Use only the files that match."""
    split: Split = Split()
    """Training and test files. With `trials`, the training files enrol a speaker whom the list names."""
    trials: str | None = Field(None, min_length=1)
    """A list of verification trials. Only its pairs are scored, each on whole recordings."""
    background: Annotated[CorpusSettings | Selector | None, BeforeValidator(_background)] = None
    """Other speakers, from whom backgrounds, cohorts and calibration learn: a second corpus, or the files of
    this one that match, as in `{partition: train}`. A study with neither a background nor `trials`
    learns from its enrolled speakers."""
    calibration: Literal["background", "folds"] = "background"
    """What turns a trial list's scores into likelihood ratios: trials among the background's speakers, or
    the list's own trials of other speakers. Without a `background` it is `folds`."""
    conditions: dict[str, Condition] = Field(default={"all": Condition()}, min_length=1)
    """Named sets of trials."""
    segment_s: Annotated[OneOrMore[Segment], AfterValidator(lambda own: [*dict.fromkeys(own)])] = Field(
        default=["0.5", "1", "2", "file", "joined"], min_length=1, validate_default=True
    )
    """Trials: sliding windows in seconds, each test `file`, or a speaker's files `joined`."""
    join: bool = False
    """Let windows run across a speaker's test files."""
    repeats: int = Field(1, ge=1, le=100)
    """Repeat each system that draws at random with this many seeds."""
    systems: Annotated[list[System], BeforeValidator(_swept)] = Field(min_length=1)
    """The systems, after sweeps."""
    comparisons: Comparisons = Field(default={})
    """The comparisons that the study is about. Each has a name, and picks systems by columns of accuracy.csv,
    as in `{group: equal, phone_class: [nasals, stops]}`, or by a list of their names. Systems are then tested
    only within each comparison. By default, every system is tested against every other."""
    class_profile: ClassProfile | None = None
    """Also describe the phonetic classes."""
    tables: Literal["antal", "nangalia", "reynolds", "sincnet"] | None = None
    """Also lay the results out as this publication does, beside its printed figures."""

    def anchored(self, folder: str) -> Self:
        """With absolute paths."""
        systems = [system.with_front_ends(lambda own: own.anchored(folder)) for system in self.systems]
        profile = self.class_profile
        profile = profile and profile.model_copy(update={"features": profile.features.anchored(folder)})

        def absolute(path: str | None) -> str | None:
            return path and os.path.abspath(os.path.join(folder, os.path.expanduser(path)))

        if isinstance(background := self.background, CorpusSettings):
            paths = {"path": absolute(background.path), "label_root": absolute(background.label_root)}
            background = background.model_copy(update=paths)
        changes = {"systems": systems, "trials": absolute(self.trials), "background": background}
        return self.model_copy(update=changes | {"class_profile": profile})

    @model_validator(mode="after")
    def _fits_its_trials(self) -> Self:
        if not self.trials:
            if self.calibration != "background":
                raise ValueError("`calibration` applies to a list of `trials`. Name one, or take it out.")
            return self
        unused = sorted(_NOT_FOR_TRIAL_LISTS.intersection(self.changed()))
        unused = [name for name in unused if name != "segment_s" or self.segment_s != [FILE]]
        unused += ["choose"] if any(system.choose for system in self.systems) else []
        unused += ["folds"] if self.split.folds else []
        if unused:
            raise ValueError(
                f"`{unused[0]}` has no use beside `trials`, which lists every trial. Take it out."
            )
        return self

    @model_validator(mode="after")
    def _windows_can_be_embedded(self) -> Self:
        windows = not all(segment.whole for segment in self.segment_s)
        if self.join and windows and any(system.embeds for system in self.systems):
            raise ValueError(
                "a front end that gives one vector for a window needs that window within one file. "
                "Set `join: false`."
            )
        return self
