"""What a report is made from: each study's protocols, and the stored files of its runs."""

import functools
from dataclasses import dataclass, field

from voxflow.base.store import File
from voxflow.config.study import Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip
from voxflow.corpus.trial_list import TrialList
from voxflow.evaluation.pairs import Pairs
from voxflow.evaluation.protocol import Protocol
from voxflow.evaluation.splits import Division, Roles
from voxflow.report.wording import named
from voxflow.system.enrolment import Enrolment


@dataclass(slots=True)
class Run:
    """One system on one fold of one condition, with one seed."""

    fold: int
    repeat: int
    enrolment: Enrolment[File]
    scores: list[File]
    strangers: list[File]
    """Whole trials of test speakers who are not enrolled."""
    validation: list[File]
    """Scores on held-out training files, for a system that chooses its size."""


@dataclass(slots=True)
class Experiment:
    system: System
    """As the study gives it. Each run's enrolment has it with rate and band resolved."""
    condition: str
    runs: list[Run]


@dataclass(slots=True)
class PairRun:
    """One system on some pairs."""

    pairs: Pairs
    enrolment: Enrolment[File]
    """Its speakers are the pairs' sides."""
    scores: list[File]
    """End to end, they hold the scores of the distinct pairs."""
    varied: bool
    """Whether the tests were played through a simulated room and microphone."""


@dataclass(slots=True)
class ListedRun:
    """One system on a trial list."""

    name: str
    system: System
    """As the study gives it."""
    run: PairRun
    rehearsals: dict[bool, list[PairRun]]
    """Trials within the background that calibrate it, by whether a model has several recordings."""


@dataclass(slots=True)
class Listed:
    trials: TrialList
    pairs: Pairs
    runs: list[ListedRun]


@dataclass
class StudyPlan:
    name: str
    study: Study
    protocols: dict[str, list[Protocol[Clip]]] = field(default_factory=dict)
    """By condition, then fold. Conditions without trials are left out."""
    experiments: list[Experiment] = field(default_factory=list)
    profiles: dict[str, File] = field(default_factory=dict)
    """Class profiles by speaker."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    background: dict[str, list[Clip]] = field(default_factory=dict)
    """By speaker, where it is apart from those who are evaluated."""
    listed: Listed | None = None
    """A study with a trial list has this in place of protocols and experiments."""

    @functools.cached_property
    def speakers(self) -> list[str]:
        """Those who are enrolled in any condition or fold."""
        return [*dict.fromkeys(s for folds in self.protocols.values() for own in folds for s in own.enrolled)]

    @functools.cached_property
    def strangers(self) -> dict[str, list[str]]:
        """By where they are strangers: ` in` and some conditions, or empty for those who never train."""
        conditions: dict[str, list[str]] = {}
        for condition, folds in self.protocols.items():
            for speaker in dict.fromkeys(s for own in folds for s in own.strangers):
                conditions.setdefault(speaker, []).append(condition)
        enrolled, groups = set(self.speakers), dict[str, list[str]]()
        for speaker, own in conditions.items():
            where = own if len(self.protocols) > 1 else ["some folds"]
            groups.setdefault(f" in {named(where, most=4)}" if speaker in enrolled else "", []).append(
                speaker
            )
        return groups

    @functools.cached_property
    def divisions(self) -> dict[str, list[Division]]:
        """The protocols without their strangers, speaker by speaker."""

        def roles(protocol: Protocol[Clip], speaker: str) -> Roles:
            train = protocol.enrolled.get(speaker, ())
            return Roles([*train], [*protocol.tests.get(speaker, ())] if train else [])

        return {
            condition: [{speaker: roles(own, speaker) for speaker in self.speakers} for own in folds]
            for condition, folds in self.protocols.items()
        }
