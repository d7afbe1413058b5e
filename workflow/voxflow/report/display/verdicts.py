"""Which system is best, and how sure that is, in sentences."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from voxflow.report.analysis.findings import POOLED, Contest, Findings, Result, Standing
from voxflow.report.document import Row, Verdict
from voxflow.report.wording import counted, either, level, p_phrase, points, rate_phrase

_MOST_LEADERS = 8
OPTIMISTIC = "The top system was picked on the test trials, so its figure is optimistic."


def few_or_counted(names: Sequence[str]) -> str:
    return either(names, "and") if len(names) <= 2 else counted(len(names), "system")


def significance(others: Sequence[tuple[str, float]], *, confidence: float) -> str:
    """`others` are the systems that score below the top, each with its adjusted p against it."""
    close = [name for name, p in others if p > 1 - confidence]
    if len(others) == 1:
        name, p = others[0]
        return f"{name} is {'not ' if close else ''}significantly worse ({p_phrase(p)})."
    if not close:
        return f"The other {len(others)} systems are all significantly worse."
    if len(close) == len(others):
        return (
            f"{'Neither' if len(others) == 2 else 'None'} of the other {len(others)} systems is "
            "significantly worse."
        )
    if len(close) == 1:
        return f"All the other systems are significantly worse, except {close[0]}."
    return f"{len(close)} of the other {len(others)} systems are not significantly worse."


def _claim(findings: Findings, contest: Contest) -> str:
    best, tied = contest.best, [result.entry.name for result in contest.leaders]
    who = f"{tied[0]} has {'the highest accuracy,' if contest.pairs else 'an accuracy of'}"
    if len(tied) > 1:
        who = f"{few_or_counted(tied)} tie for the highest accuracy,"
    among = " and among the systems that took them" if contest.outscored_by else ""
    limits = (
        f" ({level(findings.settings.confidence)} interval {' to '.join(map(points, best.tally.interval))})"
    )
    alike = len({result.tally.interval for result in contest.leaders}) == 1
    return (
        f"On {findings.trials_phrase(best)}{among}, {who} "
        f"{rate_phrase(best.accuracy)}{limits if alike else ''}."
    )


def _basis(findings: Findings, best: Result) -> str:
    speakers = counted(len(findings.roster.speakers), "enrolled speaker")
    if best.entry.condition != POOLED:
        runs = f", over {best.entry.repeats} repeats" if best.entry.repeats > 1 else ""
        trials = counted(int(best.tally.total.sum()), "trial")
        return f"The top score is {best.tally.correct.sum():,} of {trials}{runs}, among {speakers}."
    own = [r for r in findings.where(segment=best.segment) if r.entry.name == best.entry.name and r.speakers]
    worst = min(own, key=lambda result: (result.withheld, result.tally.rate))
    basis = f"The figures pool {len(own)} conditions, with {speakers}."
    weakest = (
        f" {best.entry.name} is weakest under “{worst.entry.condition}”, with {rate_phrase(worst.accuracy)}."
    )
    return basis + weakest if worst.tally.rate < 1 else basis


def _support(findings: Findings, standing: Standing) -> Iterator[str]:
    widest, contest = standing
    if other := contest.outscored_by:
        yield (
            f"{other.entry.name} reaches {rate_phrase(other.accuracy)} on {findings.trials_phrase(other)}. "
            "Those are other trials, so it cannot be tested against these systems."
        )
    if lower := [(pair.second.entry.name, pair.adjusted) for pair in contest.against_best if pair.difference]:
        yield significance(lower, confidence=findings.settings.confidence)
    yield _basis(findings, contest.best)
    if widest is not contest:
        tied, count = len(widest.leaders), len(widest.ranked)
        who = f"{tied} of {count}" if tied < count else "both" if count == 2 else f"all {count}"
        yield (
            f"On {findings.trials_phrase(widest.best)}, {who} systems tie at "
            f"{rate_phrase(widest.best.accuracy)}."
        )
    if len(contest.ranked) < len(widest.ranked):
        yield f"Only {len(contest.ranked)} systems can be compared on {findings.trials_phrase(contest.best)}."
    yield from [OPTIMISTIC] if lower else []


def _leader(result: Result) -> Row:
    low, high = result.tally.interval
    return {"system": result.entry.name, "rate": result.accuracy, "low": low, "high": high}


def with_one_bar_for_a_tie(rows: Sequence[Row], tied: int) -> list[Row]:
    """Equal bars would crowd out the systems that differ. The shared bar spans all their intervals."""
    if tied > 2:
        low, high = (
            pick(rows[:tied], key=itemgetter(end))[end] for pick, end in ((min, "low"), (max, "high"))
        )
        rows = [{**rows[0], "system": f"{tied} systems that tie", "low": low, "high": high}, *rows[tied:]]
    return [*rows[:_MOST_LEADERS]]


def verdicts(findings: Findings) -> list[Verdict]:
    if not findings.standings:
        if any(result.speakers for result in findings.results):
            return [Verdict("None of the systems in this study's `comparisons` has a trial.")]
        return [Verdict("There is no trial.", ["Every test is shorter than the windows. Lower `segment_s`."])]
    return [
        Verdict(
            _claim(findings, own.telling),
            [*_support(findings, own)],
            own.telling.comparison,
            with_one_bar_for_a_tie([*map(_leader, own.telling.ranked)], len(own.telling.leaders)),
        )
        for own in findings.standings
    ]
