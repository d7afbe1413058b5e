"""Reading a study's results, and comparing the systems that took the same trials."""

import math
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from voxflow.base.machine import in_processes
from voxflow.config.report import ReportSettings
from voxflow.evaluation.intervals import accuracy_intervals, difference_intervals
from voxflow.evaluation.paired import paired_tests, tested_pairs
from voxflow.report.analysis.comparisons import compared_systems
from voxflow.report.analysis.entries import study_entries
from voxflow.report.analysis.findings import POOLED, Contest, Findings, Pair, Result, Standing
from voxflow.report.analysis.outcomes import Roster, read_outcome
from voxflow.report.analysis.studies import StudyPlan

ALL_PAIRS_SYSTEMS = 200
"""Among more systems than this, only the best is compared with the rest."""
_FILES_WORTH_A_FORK = 400


def _contest(results: list[Result], comparison: str, confidence: float) -> Contest:
    ranked = sorted(results, key=lambda result: -result.tally.rate)
    if len(ranked) == 1:
        return Contest(ranked, [], comparison)
    # A system without random draws runs once, and stands for each repeat of the others.
    repeats = math.lcm(*(result.entry.repeats for result in ranked))
    correct = np.array([r.tally.correct * (repeats // r.entry.repeats) for r in ranked])
    total = ranked[0].tally.total * (repeats // ranked[0].entry.repeats)
    pairs = tested_pairs(len(ranked), most=ALL_PAIRS_SYSTEMS)
    limits = 100 * difference_intervals(
        correct.astype(float), total.astype(float), pairs, confidence=confidence
    )
    rates = 100 * correct.sum(axis=1) / total.sum()
    figures = np.column_stack(
        [rates[pairs[:, 0]] - rates[pairs[:, 1]], limits, *paired_tests(correct, pairs)]
    )
    found = zip(pairs.tolist(), figures.tolist(), strict=True)
    return Contest(ranked, [Pair(ranked[a], ranked[b], *own) for (a, b), own in found], comparison)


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
    entry = replace(first.entry, condition=POOLED, repeats=repeats)
    return first._replace(entry=entry, outcome=outcome, tested=max(result.tested for result in results))


def _outscorer(contest: Contest, rows: list[Result]) -> Result | None:
    best, names = contest.best, {result.entry.name for result in contest.ranked}
    ahead = [
        row
        for row in rows
        if row.entry.name not in names and row.tally.rate > best.tally.rate and not row.withheld
        if best.segment.whole or row.entry.system.phone_class == best.entry.system.phone_class
    ]
    return max(ahead, key=lambda row: row.tally.rate, default=None)


def _over_conditions(contest: Contest, contests: list[Contest], confidence: float) -> Contest:
    """Of the systems that met its best on such trials in every condition. Itself, where there is only one."""
    best = contest.best
    meetings = [
        {result.entry.name: result for result in own.ranked}
        for own in contests
        if (own.best.segment, own.best.windows) == (best.segment, best.windows)
        and any(result.entry.name == best.entry.name for result in own.ranked)
    ]
    if len(meetings) < 2:
        return contest
    names = [name for name in meetings[0] if all(name in own for own in meetings)]
    pooled = [_pooled([own[name] for own in meetings]) for name in names]
    others: dict[str, list[Result]] = {}
    for result in (r for own in contests if own.best.segment == best.segment for r in own.ranked):
        if result.entry.name not in names and not result.sparse:
            others.setdefault(result.entry.name, []).append(result)
    apart = [_pooled(own) for own in others.values() if len(own) == len(meetings)]
    _set_intervals(pooled + apart, confidence)
    found = _contest(pooled, contest.comparison, confidence)
    found.outscored_by = _outscorer(found, apart)
    return found


def _contests(rows: list[Result], comparison: str, confidence: float) -> list[Contest]:
    """Of one comparison's results with trials, in one condition and at one length."""
    alike: dict[tuple[object, ...], list[Result]] = {}
    for row in rows:
        alike.setdefault(_trials_key(row), []).append(row)
    for row in (own for own in rows if own.segment in own.outcome.common):
        thinned = row._replace(outcome=replace(row.outcome, tallies=row.outcome.common), sparse=True)
        rivals = alike.get(_trials_key(thinned), [])
        if any(own.entry.system.embeds for own in rivals) and all(own is not row for own in rivals):
            _set_intervals([thinned], confidence)
            rivals.append(thinned)
    contests = [_contest(own, comparison, confidence) for own in alike.values()]
    for contest in contests:
        contest.outscored_by = _outscorer(contest, rows)
    return contests


def _standing(findings: Findings, contests: list[Contest]) -> Standing:
    def order(contest: Contest) -> tuple[bool, int, int, bool, int]:
        best = contest.best
        condition, length = (
            findings.conditions.index(best.entry.condition),
            findings.roster.segments.index(best.segment),
        )
        return best.withheld, condition, -len(contest.ranked), not best.segment.whole, length

    first, confidence = min(contests, key=order), findings.settings.confidence
    widest = _over_conditions(first, contests, confidence)
    tied = {result.entry.name for result in widest.leaders}
    finer = [
        _over_conditions(own, contests, confidence)
        for own in contests
        if own is not first and own.best.entry.condition == first.best.entry.condition
        if not own.best.withheld and sum(result.entry.name in tied for result in own.ranked) > 1
    ]
    telling = [own for own in finer if len(own.leaders) < len(tied & {r.entry.name for r in own.ranked})]

    def merit(contest: Contest) -> tuple[bool, int, int, int]:
        return not contest.outscored_by, len(contest.ranked), -len(contest.leaders), contest.trials

    return Standing(widest, max(telling, key=merit, default=widest))


def study_findings(plan: StudyPlan, settings: ReportSettings, *, workers: int) -> Findings:
    roster, entries = Roster(plan), study_entries(plan)
    files = sum(len(run.scores) for experiment in plan.experiments for run in experiment.runs)
    outcomes = in_processes(
        [partial(read_outcome, entry, roster, settings) for entry in entries],
        workers=workers if files > _FILES_WORTH_A_FORK else 1,
    )
    rows = [
        Result(entry, outcome, segment, int(roster.tested[entry.condition].sum()))
        for entry, outcome in zip(entries, outcomes, strict=True)
        for segment in roster.segments
    ]
    _set_intervals(rows, settings.confidence)
    findings = Findings(plan, roster, settings, rows)
    for comparison, names in compared_systems(plan.study).items():
        members, contests = set(names), []
        for condition, segment in product(plan.divisions, roster.segments):
            own = findings.where(segment=segment, condition=condition)
            own = [row for row in own if row.entry.name in members and row.speakers]
            contests += _contests(own, comparison, settings.confidence)
        if contests:
            findings.standings.append(standing := _standing(findings, contests))
            pooled = {id(own): own for own in standing if own.best.entry.condition == POOLED}
            findings.contests += [*pooled.values(), *contests]
    return findings
