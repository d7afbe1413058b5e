"""Which system is best, and how sure that is."""

from collections.abc import Iterator
from typing import NamedTuple

from voxflow.report.analysis.findings import Contest, Findings, Pair, Result
from voxflow.report.document import Row, Table
from voxflow.report.wording import counted, either, level, named, p_phrase


class Verdict(NamedTuple):
    claim: str
    support: str
    leaders: list[Result]


def _rivals(contest: Contest, confidence: float) -> int:
    """How many systems the trials cannot tell from the best."""
    return sum(pair.adjusted > 1 - confidence for pair in contest.against_best)


def _support(contest: Contest, confidence: float) -> str:
    pairs = contest.against_best
    if not pairs:
        return "No other system took the same trials."
    rivals, near = _rivals(contest, confidence), pairs[0]
    lead = (
        f"It leads {near.second.entry.name} by {near.difference:.1f} points ("
        f"{'adjusted ' if len(pairs) > 1 else ''}{p_phrase(near.adjusted)}). "
    )
    if not rivals:
        sure = "The lead is significant" + (" over every other system" if len(pairs) > 1 else "")
    elif len(pairs) == 1:
        sure = "These trials cannot tell the two apart"
    elif rivals == len(pairs):
        sure = "These trials cannot tell any other system from the top one"
    else:
        sure = f"These trials cannot tell {rivals} of the {len(pairs)} other systems from the top one"
    picked = "The best is picked on the test set, so its figure is optimistic."
    return f"{lead if near.difference > 0 else ''}{sure}. {picked}"


def _leaders(contest: Contest) -> list[str]:
    tied = [pair.second for pair in contest.against_best if not pair.difference]
    return [result.entry.name for result in (contest.ranked[0], *tied)]


def _tie_break(findings: Findings, contest: Contest) -> Iterator[str]:
    """Where the best systems tie, who leads on shorter trials."""
    finer = next(own for own in findings.contests if own.ranked is findings.featured)
    if len(_leaders(contest)) > 1 and finer.pairs and len(_leaders(finer)) == 1:
        best, rivals = finer.ranked[0], _rivals(finer, findings.settings.confidence)
        sure = f"too close to tell from {counted(rivals, 'other')}" if rivals else "significantly"
        yield (
            f"On {findings.trials_phrase(best)}, {best.entry.name} leads the {len(finer.ranked)} systems "
            f"that took them with {100 * best.tally.rate:.1f}%, {sure}."
        )
        ahead = [
            other
            for other in findings.where(segment=best.segment, condition=best.entry.condition)
            if other.entry.system.phone_class == best.entry.system.phone_class
            and other.tally.total.any()
            and other.tally.rate > best.tally.rate
        ]
        if top := max(ahead, key=lambda other: other.tally.rate, default=None):
            yield f"On windows over its own frames, {top.entry.name} gets {100 * top.tally.rate:.1f}%."


def _basis(findings: Findings, best: Result) -> str:
    speakers = counted(len(findings.roster.speakers), "speaker")
    if not findings.overall:
        trials = counted(best.tally.total.sum(), "trial")
        return f"That is {best.tally.correct.sum():,} of {trials} among {speakers}."
    own = [
        r
        for r in findings.where(segment=best.segment)
        if r.entry.name == best.entry.name and r.tally.total.any()
    ]
    worst = min(own, key=lambda result: result.tally.rate)
    basis = f"That is over {len(own)} conditions, among {speakers}"
    weakest = f"; {best.entry.name} is weakest in {worst.entry.condition}, with {100 * worst.tally.rate:.1f}%"
    return f"{basis}{weakest}." if worst.tally.rate < 1 else f"{basis}."


def verdict(findings: Findings) -> Verdict:
    contest = findings.overall or findings.headline
    if contest is None:
        return Verdict("There is no trial.", "Every test is shorter than the windows. Lower `segment_s`.", [])
    best, tied, confidence = contest.ranked[0], _leaders(contest), findings.settings.confidence
    who = f"{tied[0]} {'is best, with' if contest.pairs else 'gets'}"
    if len(tied) > 1:
        who = f"{either(tied, 'and') if len(tied) < 4 else named(tied, most=2)} tie for best, with"
    low, high = best.tally.interval
    claim = (
        f"{who} {100 * best.tally.rate:.1f}% ({level(confidence)} interval {low:.1f} to {high:.1f}) "
        f"on {findings.trials_phrase(best)}."
    )
    support = [_basis(findings, best), _support(contest, confidence), *_tie_break(findings, contest)]
    return Verdict(claim, " ".join(support), contest.ranked[:5])


def best_table(findings: Findings) -> Table:
    rows: list[Row] = []
    for contest in findings.contests:
        if contest.pairs:
            best, near = contest.ranked[0], contest.against_best[0]
            rows.append(
                {
                    **best.key(),
                    **best.figures(),
                    "runner_up": near.second.entry.name,
                    "lead": near.difference,
                    "p_adjusted": near.adjusted,
                    "rivals": _rivals(contest, findings.settings.confidence),
                    "systems": len(contest.ranked),
                }
            )
    common = ""
    if any(result.outcome.common for result in findings.results):
        common = " An encoder takes fewer windows, and the other systems are compared with it on those alone."
    return Table(
        "best",
        "The best system on each set of trials",
        "Systems are compared only on the same trials; windows over other frames are other trials. The lead "
        "is in points. Rivals are the systems that a paired test cannot tell from the best. Picking the best "
        f"on the test set makes its accuracy optimistic.{common}",
        rows,
        shown=[*findings.key_columns(), "accuracy", "runner_up", "lead", "p_adjusted", "rivals", "systems"],
        headings={"system": "Best", "runner_up": "Runner-up"},
    )


def _pair_row(pair: Pair) -> Row:
    return {
        **pair.first.key(),
        "other": pair.second.entry.name,
        "difference": pair.difference,
        "difference_low": pair.low,
        "difference_high": pair.high,
        "p": pair.p,
        "p_adjusted": pair.adjusted,
    }


def pair_table(findings: Findings) -> Table:
    contests = [*filter(None, [findings.overall]), *findings.contests]
    figures = ["other", "difference", "difference_low", "difference_high", "p", "p_adjusted"]
    return Table(
        "pairs",
        "Paired tests against the best",
        "The test swaps two systems speaker by speaker, and the adjusted p allows for every pair tested. "
        f"The difference is in points. Its {level(findings.settings.confidence)} interval also allows for "
        "speakers unlike any seen, so with few speakers it is more cautious than the test. "
        "The CSV has every pair.",
        [_pair_row(pair) for contest in contests for pair in contest.pairs],
        shown=[*findings.key_columns(), *figures],
        headings={"system": "Best", "difference_low": "Low", "difference_high": "High"},
        excerpt=[_pair_row(pair) for contest in contests for pair in contest.against_best],
        folded=True,
    )
