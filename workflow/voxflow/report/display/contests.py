"""Systems against each other, in tables: the verdict's figures, the highest scores and the paired tests."""

from voxflow.report.analysis.findings import Contest, Findings, Pair
from voxflow.report.display.accuracy import FIGURES, interval_words
from voxflow.report.display.verdicts import OPTIMISTIC, few_or_counted
from voxflow.report.document import Block, Row, Table
from voxflow.report.rough import marked
from voxflow.report.wording import level

DIFFERENCE_HEADINGS = {
    "difference": "Difference (points)",
    "difference_low": "Interval from (points)",
    "difference_high": "Interval to (points)",
}


def _where(findings: Findings, contest: Contest) -> Row:
    """The columns that say what was compared on which trials."""
    best = contest.best
    return {"comparison": contest.comparison, "windows": best.windows, "trials": findings.trials_phrase(best)}


def _named(findings: Findings) -> list[str]:
    return ["comparison"] if findings.plan.study.comparisons else []


def _adjusted(findings: Findings) -> str:
    within = " within its comparison" if _named(findings) else ""
    return f"The adjusted p allows for every pair of systems on the same trials{within}."


def _verdict_table(findings: Findings) -> Table:
    rows: list[Row] = []
    for widest, telling in findings.standings:
        for contest in (telling,) if widest is telling else (telling, widest):
            tests = [None, *(pair.adjusted for pair in contest.against_best)]
            ranked = contest.ranked if contest is telling else contest.leaders
            rows += [
                {**result.key(), **result.figures(), "p_adjusted": p, **_where(findings, contest)}
                for result, p in zip(ranked, tests, strict=False)
            ]
        if other := telling.outscored_by:
            where = _where(findings, Contest([other], [], telling.comparison))
            rows.append({**other.key(), **other.figures(), "p_adjusted": None, **where})
    several = len({row["trials"] for row in rows}) > 1
    trials = "The figures behind the summary" + ("" if several or not rows else f", on {rows[0]['trials']}")
    return Table(
        "verdict",
        "The systems from best to worst",
        f"{trials}, with {interval_words(findings)}. Each p tests a system against the first on the same "
        f"trials. {_adjusted(findings)}",
        rows,
        shown=["system", *_named(findings), *(["trials"] if several else []), *FIGURES, "p_adjusted"],
        coarse=True,
    )


def _best_row(findings: Findings, contest: Contest) -> Row:
    best, near = contest.best, contest.against_best[0]
    names = [result.entry.name for result in contest.leaders]
    return {
        **best.key(),
        **best.figures(),
        "runner_up": near.second.entry.name if len(names) == 1 else "",
        "lead": marked(near.difference, best.rough),
        "p_adjusted": near.adjusted,
        "rivals": sum(pair.adjusted > 1 - findings.settings.confidence for pair in contest.against_best),
        "systems": len(contest.ranked),
        "tied_with": "; ".join(names[1:]),
        **_where(findings, contest),
    }


def _best_table(findings: Findings) -> Table:
    contests = [own for own in findings.contests if own.pairs and not (own.outscored_by or own.best.withheld)]
    rows = [_best_row(findings, contest) for contest in contests]

    def shown(row: Row, contest: Contest) -> Row:
        names = [result.entry.name for result in contest.leaders]
        tie = {"system": f"A tie of {few_or_counted(names)}", "lead": None, "p_adjusted": None}
        return {**row, **tie} if len(names) > 1 else row

    caption = f"Systems are compared only on the same trials. {_adjusted(findings)} {OPTIMISTIC}"
    if len(rows) < sum(bool(own.pairs) for own in findings.contests):
        caption += (
            " A set of trials is left out if too few speakers had any, or if another system scores higher on "
            "other windows of that length."
        )
    if any(result.sparse for contest in contests for result in contest.ranked):
        caption += (
            " Systems on embeddings take only half-overlapping windows, and the others meet them on those."
        )
    return Table(
        "best",
        "The highest accuracy on each set of trials",
        caption,
        rows,
        shown=[
            "trials",
            *_named(findings),
            "system",
            "accuracy",
            "runner_up",
            "lead",
            "p_adjusted",
            "rivals",
            "systems",
        ],
        headings={
            "system": "Highest",
            "runner_up": "Second",
            "lead": "Lead (points)",
            "rivals": "Others not significantly worse",
            "systems": "Systems compared",
        },
        excerpt=[*map(shown, rows, contests, strict=True)],
    )


def _pair_table(findings: Findings) -> Table:
    def rows(contest: Contest, pairs: list[Pair]) -> list[Row]:
        where, rough = _where(findings, contest), contest.best.rough
        return [
            {
                **pair.first.key(),
                "other": pair.second.entry.name,
                "difference": marked(pair.difference, rough),
                "difference_low": pair.low,
                "difference_high": pair.high,
                "p": pair.p,
                "p_adjusted": pair.adjusted,
                **where,
            }
            for pair in pairs
        ]

    every = bool(_named(findings))
    return Table(
        "pairs",
        "Tests of each pair of systems" if every else "Tests of the top system against each other one",
        "The difference is the first system's accuracy less the second's, in percentage points. The test "
        f"swaps the two systems speaker by speaker. {_adjusted(findings)} The "
        f"{level(findings.settings.confidence)} interval also allows for speakers unlike any seen, so with "
        "few speakers it can hold 0 although p is small.",
        [row for contest in findings.contests for row in rows(contest, contest.pairs)],
        shown=["system", "other", *_named(findings), "trials", *DIFFERENCE_HEADINGS, "p", "p_adjusted"],
        headings={"system": "First system", "other": "Second system"} | DIFFERENCE_HEADINGS,
        excerpt=[
            row
            for contest in findings.contests
            if not contest.best.withheld
            for row in rows(contest, contest.pairs if every else contest.against_best)
        ],
        folded=True,
    )


def contest_blocks(findings: Findings) -> list[Block]:
    return [_verdict_table(findings), _best_table(findings), _pair_table(findings)]
