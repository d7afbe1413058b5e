"""A study's results, with their intervals and with the comparisons that are fair."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from voxflow.base.machine import in_processes
from voxflow.config.report import ReportSettings
from voxflow.config.segment import Segment
from voxflow.evaluation.intervals import accuracy_intervals, difference_intervals
from voxflow.evaluation.paired import paired_tests
from voxflow.report.analysis.entries import Entry, study_entries
from voxflow.report.analysis.outcomes import Outcome, Roster, Tally, read_outcome
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.document import Cell
from voxflow.report.wording import percent, segment_phrase

ALL_PAIRS_SYSTEMS = 200
"""Among more systems than this, only the best is compared with the rest."""
POOLED = "conditions pooled"
_FILES_WORTH_A_FORK = 400


class Result(NamedTuple):
    """One row of accuracy.csv."""

    entry: Entry
    outcome: Outcome
    segment: Segment

    @property
    def tally(self) -> Tally:
        return self.outcome.tallies[self.segment]

    def key(self) -> dict[str, Cell]:
        return {"system": self.entry.name, "condition": self.entry.condition, "segment_s": self.segment}

    def figures(self) -> dict[str, Cell]:
        correct, total = int(self.tally.correct.sum()), int(self.tally.total.sum())
        low, high = self.tally.interval
        accuracy = percent(correct, total)
        return {"correct": correct, "total": total, "accuracy": accuracy, "ci_low": low, "ci_high": high}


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

    @property
    def against_best(self) -> list[Pair]:
        return self.pairs[: len(self.ranked) - 1]


@dataclass(slots=True)
class Findings:
    plan: StudyPlan
    roster: Roster
    settings: ReportSettings
    results: list[Result]
    contests: list[Contest]
    overall: Contest | None = None
    """The headline's systems on the trials of all conditions together, if there are several."""

    @property
    def conditions(self) -> list[str]:
        return list(self.plan.divisions)

    @property
    def headline(self) -> Contest | None:
        """The first condition's widest contest. Whole trials go before windows, then the study's order."""

        def order(contest: Contest) -> tuple[int, int, bool, int]:
            best = contest.ranked[0]
            condition, segment = self.conditions.index(best.entry.condition), best.segment
            return condition, -len(contest.ranked), not segment.whole, self.roster.segments.index(segment)

        return min(self.contests, key=order, default=None)

    @property
    def main_segment(self) -> Segment:
        return self.headline.ranked[0].segment if self.headline else self.roster.segments[0]

    @property
    def featured(self) -> list[Result]:
        """Best first, the systems on the shortest trials that the headline's best took.

        Short trials have the errors that tell speakers apart.
        """
        headline = self.headline
        if headline is None:
            return []
        taken = [
            c.ranked for c in self.contests if any(r.entry is headline.ranked[0].entry for r in c.ranked)
        ]
        return max(taken, key=lambda own: int(own[0].tally.total.sum()) // own[0].entry.repeats)

    def where(self, *, segment: Segment | None = None, condition: str | None = None) -> list[Result]:
        return [
            r for r in self.results if segment in (None, r.segment) and condition in (None, r.entry.condition)
        ]

    def trials_phrase(self, result: Result) -> str:
        condition = result.entry.condition
        return segment_phrase(result.segment) + (
            f" ({condition})" if list(self.plan.study.conditions) != ["all"] else ""
        )

    def key_columns(self) -> list[str]:
        """Those of `Result.key` that are worth showing."""
        return ["system", *(["condition"] if len(self.conditions) > 1 else []), "segment_s"]


def _contest(results: list[Result], confidence: float) -> Contest:
    ranked = sorted(results, key=lambda result: -result.tally.rate)
    if len(ranked) == 1:
        return Contest(ranked, [])
    # A system without random draws runs once, and stands for each repeat of the others.
    repeats = math.lcm(*(result.entry.repeats for result in ranked))
    correct = np.array([r.tally.correct * (repeats // r.entry.repeats) for r in ranked])
    total = ranked[0].tally.total * (repeats // ranked[0].entry.repeats)
    if len(ranked) <= ALL_PAIRS_SYSTEMS:
        pairs = np.array(list(combinations(range(len(ranked)), 2)))
    else:
        pairs = np.array([(0, k) for k in range(1, len(ranked))])
    limits = 100 * difference_intervals(
        correct.astype(float), total.astype(float), pairs, confidence=confidence
    )
    rates = 100 * correct.sum(axis=1) / total.sum()
    figures = np.column_stack(
        [rates[pairs[:, 0]] - rates[pairs[:, 1]], limits, *paired_tests(correct, pairs)]
    )
    found = zip(pairs.tolist(), figures.tolist(), strict=True)
    return Contest(ranked, [Pair(ranked[a], ranked[b], *own) for (a, b), own in found])


def _trials_key(result: Result) -> tuple[object, ...]:
    """Equal for the same trials. Windows of other kept frames are other trials, even if they are as many."""
    system, windows = result.entry.system, not result.segment.whole
    counts = (result.tally.clip_total / result.entry.repeats).tobytes()
    return (
        result.entry.condition,
        result.segment,
        counts,
        windows and (system.phone_class, system.counted_stream is None),
    )


def _set_intervals(results: list[Result], confidence: float) -> None:
    correct, total = np.array([r.tally.correct for r in results]), np.array([r.tally.total for r in results])
    limits = 100 * accuracy_intervals(correct, total, confidence=confidence)
    for result, (low, high) in zip(results, limits.tolist(), strict=True):
        result.tally.interval = low, high


def _pooled(results: list[Result]) -> Result:
    """A system's counts by speaker over its conditions. One that ran once stands for every repeat."""
    first, repeats = results[0], math.lcm(*(result.entry.repeats for result in results))
    counts = [np.array([r.tally.correct, r.tally.total]) * (repeats // r.entry.repeats) for r in results]
    correct, total = np.sum(counts, axis=0)
    outcome = replace(
        first.outcome, tallies={first.segment: replace(first.tally, correct=correct, total=total)}
    )
    return Result(replace(first.entry, condition=POOLED, repeats=repeats), outcome, first.segment)


def _overall(findings: Findings) -> Contest | None:
    """Of the systems that took the same trials as the headline's best in every condition."""
    headline = findings.headline
    by_system: dict[str, list[Result]] = {}
    for result in findings.where(segment=findings.main_segment):
        by_system.setdefault(result.entry.name, []).append(result)
    if headline is None or sum(r.tally.total.any() for r in by_system[headline.ranked[0].entry.name]) < 2:
        return None
    keys = [*map(_trials_key, by_system[headline.ranked[0].entry.name])]
    pooled = [_pooled(own) for own in by_system.values() if [*map(_trials_key, own)] == keys]
    _set_intervals(pooled, findings.settings.confidence)
    return _contest(pooled, findings.settings.confidence)


def study_findings(plan: StudyPlan, settings: ReportSettings, *, workers: int) -> Findings:
    roster, entries = Roster(plan), study_entries(plan)
    files = sum(len(run.scores) for experiment in plan.experiments for run in experiment.runs)
    outcomes = in_processes(
        [partial(read_outcome, entry, roster, settings) for entry in entries],
        workers=workers if files > _FILES_WORTH_A_FORK else 1,
    )
    rows = [
        Result(*own, segment) for own in zip(entries, outcomes, strict=True) for segment in roster.segments
    ]
    _set_intervals(rows, settings.confidence)
    findings = Findings(plan, roster, settings, rows, [])
    for condition, segment in product(plan.divisions, roster.segments):
        alike: dict[tuple[object, ...], list[Result]] = {}
        for row in findings.where(segment=segment, condition=condition):
            if row.tally.total.any():
                alike.setdefault(_trials_key(row), []).append(row)
        for row in findings.where(segment=segment, condition=condition):
            if segment in row.outcome.common:
                thinned = row._replace(outcome=replace(row.outcome, tallies=row.outcome.common))
                rivals = alike.get(_trials_key(thinned), [])
                if any(own.entry.system.embeds for own in rivals) and all(own is not row for own in rivals):
                    _set_intervals([thinned], settings.confidence)
                    rivals.append(thinned)
        findings.contests += [_contest(own, settings.confidence) for own in alike.values()]
    findings.overall = _overall(findings)
    return findings
