"""Which system is best, and how sure that is."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from voxflow.report.document import Row, Table
from voxflow.report.findings import Contest, Findings, Pair, Result
from voxflow.report.wording import counted, level, named, p_phrase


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
        f"{'adjusted ' * (len(pairs) > 1)}{p_phrase(near.adjusted)}). "
    )
    if not rivals:
        sure = "The lead is significant" + " over every other system" * (len(pairs) > 1)
    elif len(pairs) == 1:
        sure = "These trials cannot tell the two apart"
    elif rivals == len(pairs):
        sure = "These trials cannot tell any other system from the top one"
    else:
        sure = f"These trials cannot tell {rivals} of the {len(pairs)} other systems from the top one"
    picked = "The best is picked on the test set, so its figure is optimistic."
    return f"{lead * (near.difference > 0)}{sure}. {picked}"


def _leaders(contest: Contest) -> list[str]:
    tied = [pair.second for pair in contest.against_best if not pair.difference]
    return [result.entry.name for result in (contest.ranked[0], *tied)]


def _elsewhere(findings: Findings, headline: Contest) -> Iterator[str]:
    """What the headline's trials do not show: who wins shorter ones, and who wins over all conditions."""
    finer = next(contest for contest in findings.contests if contest.ranked is findings.featured)
    if len(_leaders(headline)) > 1 and finer.pairs and len(_leaders(finer)) == 1:
        best, rivals = finer.ranked[0], _rivals(finer, findings.settings.confidence)
        sure = f"too close to tell from {counted(rivals, 'other')}" if rivals else "significantly"
        yield (
            f"On {findings.trials_phrase(best)}, {best.entry.name} leads the {len(finer.ranked)} systems "
            f"that took them with {100 * best.tally.rate:.1f}%, {sure}."
        )
    if len(findings.conditions) > 1 and headline.pairs:
        rates: dict[str, list[float]] = {result.entry.name: [] for result in headline.ranked}
        for result in findings.where(segment=findings.main_segment):
            if result.entry.name in rates and result.tally.total.any():
                rates[result.entry.name].append(100 * result.tally.rate)
        name = max(rates, key=lambda name: sum(rates[name]))
        if len(own := rates[name]) > 1:
            yield (
                f"Over all {len(own)} conditions, no mean is higher than that of {name}: {fmean(own):.1f}% "
                f"(from {min(own):.1f} to {max(own):.1f})."
            )


def verdict(findings: Findings) -> Verdict:
    contest = findings.headline
    if contest is None:
        return Verdict("There is no trial.", "Every test is shorter than the windows. Lower `segment_s`.", [])
    best, tied, confidence = contest.ranked[0], _leaders(contest), findings.settings.confidence
    who = f"{tied[0]} {'is best, with' if contest.pairs else 'gets'}"
    if len(tied) > 1:
        who = f"{' and '.join(tied) if len(tied) == 2 else named(tied, most=2)} tie for best, with"
    tally = best.tally
    claim = (
        f"{who} {100 * tally.rate:.1f}% on {findings.trials_phrase(best)} "
        f"({level(confidence)} interval {tally.interval[0]:.1f} to {tally.interval[1]:.1f})."
    )
    support = [
        f"That is {tally.correct.sum():,} of {counted(tally.total.sum(), 'trial')} among "
        f"{counted(len(findings.roster.speakers), 'speaker')}.",
        _support(contest, confidence),
        *_elsewhere(findings, contest),
    ]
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
    return Table(
        "best",
        "The best system on each set of trials",
        "Systems are compared only on the same trials; windows over other frames are other trials. The lead "
        "is in points. Rivals are the systems that a paired test cannot tell from the best. Picking the best "
        "on the test set makes its accuracy optimistic.",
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
    figures = ["other", "difference", "difference_low", "difference_high", "p", "p_adjusted"]
    return Table(
        "pairs",
        "Paired tests against the best",
        "The test swaps two systems speaker by speaker, and the adjusted p allows for every pair tested. "
        f"The difference is in points. Its {level(findings.settings.confidence)} interval also allows for "
        "speakers unlike any seen, so with few speakers it is more cautious than the test. "
        "The CSV has every pair.",
        [_pair_row(pair) for contest in findings.contests for pair in contest.pairs],
        shown=[*findings.key_columns(), *figures],
        headings={"system": "Best", "difference_low": "Low", "difference_high": "High"},
        excerpt=[_pair_row(pair) for contest in findings.contests for pair in contest.against_best],
        folded=True,
    )
