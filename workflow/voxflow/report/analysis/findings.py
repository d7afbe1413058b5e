"""A study's results, with their intervals and with the comparisons that are fair."""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voxflow.config.report import ReportSettings
from voxflow.config.segment import Segment
from voxflow.report.analysis.entries import Entry
from voxflow.report.analysis.outcomes import Outcome, Roster, Tally
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.document import Cell
from voxflow.report.rough import is_rough, is_withheld, marked
from voxflow.report.wording import segment_phrase

POOLED = "conditions pooled"


class Result(NamedTuple):
    """One row of accuracy.csv."""

    entry: Entry
    outcome: Outcome
    segment: Segment
    tested: int
    """The speakers who have test files in its condition."""
    sparse: bool = False
    """Whether it counts only the windows that systems on embeddings take."""

    @property
    def tally(self) -> Tally:
        return self.outcome.tallies[self.segment]

    @property
    def speakers(self) -> int:
        """Those who have trials."""
        return int(np.count_nonzero(self.tally.total))

    @property
    def rough(self) -> bool:
        trials = int(self.tally.total.sum()) // self.entry.repeats
        return trials > 0 and is_rough(speakers=self.speakers, trials=trials, tested=self.tested)

    @property
    def withheld(self) -> bool:
        return is_withheld(speakers=self.speakers, tested=self.tested)

    @property
    def accuracy(self) -> float:
        """In percent, with its mark. NaN without trials."""
        return marked(100 * self.tally.rate, self.rough)

    @property
    def made_of(self) -> str:
        """What its windows count, where they are not simply stretches of the audio."""
        system = self.entry.system
        if self.segment.whole or system.counted_stream is None:
            return ""
        return "kept frames" if system.phone_class == "all" else system.phone_class

    @property
    def spacing(self) -> str:
        return (
            "half-overlapping" if not self.segment.whole and (self.sparse or self.entry.system.embeds) else ""
        )

    @property
    def windows(self) -> str:
        """What sets its windows apart from others of their length."""
        return ", ".join(filter(None, [self.made_of, self.spacing]))

    def key(self) -> dict[str, Cell]:
        return {"system": self.entry.name, "condition": self.entry.condition, "segment_s": self.segment}

    def figures(self) -> dict[str, Cell]:
        correct, total = int(self.tally.correct.sum()), int(self.tally.total.sum())
        low, high = self.tally.interval
        return {"correct": correct, "total": total, "accuracy": self.accuracy, "ci_low": low, "ci_high": high}


class Pair(NamedTuple):
    first: Result
    second: Result
    difference: float
    low: float
    high: float
    """In percentage points, like the two before."""
    p: float
    adjusted: float


@dataclass(slots=True)
class Contest:
    """Systems that took the same trials."""

    ranked: list[Result]
    """Best first; the study's order breaks ties."""
    pairs: list[Pair]
    """The best system's come first, in the order of `ranked`."""
    comparison: str = ""
    outscored_by: Result | None = None
    """A system of the same comparison and class that scores higher than all of these, on other trials."""

    @property
    def best(self) -> Result:
        return self.ranked[0]

    @property
    def trials(self) -> int:
        """In one repeat."""
        return int(self.best.tally.total.sum()) // self.best.entry.repeats

    @property
    def leaders(self) -> list[Result]:
        """The best, and those that tie with it."""
        return [self.best, *(pair.second for pair in self.against_best if not pair.difference)]

    @property
    def against_best(self) -> list[Pair]:
        return self.pairs[: len(self.ranked) - 1]


class Standing(NamedTuple):
    """How one comparison came out. With several conditions, its contests pool them."""

    widest: Contest
    """The one that most systems took. Whole trials go before windows, then the study's order."""
    telling: Contest
    """The same, unless its leaders tie and shorter trials tell them apart."""


@dataclass
class Findings:
    plan: StudyPlan
    roster: Roster
    settings: ReportSettings
    results: list[Result]
    contests: list[Contest] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)
    """One for each comparison that has trials."""

    @property
    def conditions(self) -> list[str]:
        return list(self.plan.divisions)

    @property
    def main_segment(self) -> Segment:
        return self.standings[0].widest.best.segment if self.standings else self.roster.segments[0]

    @property
    def featured(self) -> list[Result]:
        """Best first, the systems on the shortest trials that the verdict's leader took in one condition.

        Short trials have the errors that tell speakers apart.
        """
        if not self.standings:
            return []
        telling = self.standings[0].telling
        taken = [
            own
            for own in self.contests
            if own.comparison == telling.comparison
            and own.best.entry.condition != POOLED
            and any(r.entry.name == telling.best.entry.name for r in own.ranked)
        ]
        alike = [own for own in taken if own.best.entry.condition == taken[0].best.entry.condition]
        return max(alike, key=lambda own: (not own.best.withheld, own.trials)).ranked

    def where(self, *, segment: Segment | None = None, condition: str | None = None) -> list[Result]:
        return [
            r for r in self.results if segment in (None, r.segment) and condition in (None, r.entry.condition)
        ]

    @functools.cached_property
    def _has_classes(self) -> bool:
        return any(result.entry.system.phone_class != "all" for result in self.results)

    def trials_phrase(self, result: Result) -> str:
        windows = result.made_of or ("all sounds" if self._has_classes and not result.segment.whole else "")
        where = "" if list(self.plan.study.conditions) == ["all"] else f" ({result.entry.condition})"
        return (
            f"{result.spacing} {segment_phrase(result.segment)}{windows and ' of '}{windows}{where}".lstrip()
        )

    def key_columns(self) -> list[str]:
        """Those of `Result.key` that are worth showing."""
        return ["system", *(["condition"] if len(self.conditions) > 1 else []), "segment_s"]
