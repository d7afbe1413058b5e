"""The report of a study with a trial list: its verdict, tables and plots."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from voxflow.corpus.inputs import Inputs
from voxflow.corpus.trial_list import TARGET, UNLABELLED
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.analysis.trial_lists import ListContest, ListFindings
from voxflow.report.display import plotting
from voxflow.report.display.detection_charts import DET_EDGE, MOST_CURVES, draw_det, draw_tippett, legend_of
from voxflow.report.display.list_errors import list_error_blocks
from voxflow.report.display.verdicts import OPTIMISTIC, few_or_counted, significance, with_one_bar_for_a_tie
from voxflow.report.display.verification import HEADINGS, figure_caption
from voxflow.report.document import Block, Chart, Note, Row, Table, Verdict
from voxflow.report.rough import MARK, marked
from voxflow.report.wording import counted, level, named

_FORENSIC = (
    "A likelihood ratio says how much more probable a score is if two recordings have one speaker than if "
    "they have two. It is not the probability that they have one speaker. It holds only for speakers and "
    "recordings like those that it was calibrated on, and Cllr shows how well it held for this list. These "
    "figures can support the validation of a system for such recordings. They cannot show who spoke in a "
    "case."
)


def _verdict(findings: ListFindings, contest: ListContest) -> Verdict:
    ranked, confidence = contest.ranked, findings.settings.confidence
    own = ranked[0][1]
    leaders: list[Row] = [
        {
            "system": result.run.name,
            "rate": marked(100 * other.equal_error, other.rough),
            "low": 100 * other.equal_error_limits[0],
            "high": 100 * other.equal_error_limits[1],
        }
        for result, other in ranked
    ]
    tied = [result.run.name for result, other in ranked if other.equal_error == own.equal_error]
    rate, (low, high) = f"{100 * own.equal_error:.2f}%{MARK if own.rough else ''}", own.equal_error_limits
    limits = f" ({level(confidence)} interval {100 * low:.2f} to {100 * high:.2f})" if own.draws else ""
    claim = f"{tied[0]} has the lowest equal error rate (EER), {rate}{limits}."
    if len(ranked) == 1:
        claim = f"{tied[0]} has an equal error rate (EER) of {rate}{limits}."
    elif len(tied) > 1:
        claim = f"{few_or_counted(tied)} tie for the lowest equal error rate (EER), {rate}."
    support = []
    if len(tied) < len(ranked) and contest.differences:
        tests = zip(ranked[1:], contest.differences["equal_error"].adjusted.tolist(), strict=False)
        lower = [(result.run.name, p) for (result, _), p in tests][len(tied) - 1 :]
        support.append(significance(lower, confidence=confidence))
    elif len(tied) < len(ranked):
        support.append("There are too few speakers to test whether the systems differ.")
    support += [
        f"The figures rest on {counted(own.targets + own.impostors, 'trial')}, "
        f"{counted(findings.speakers, 'speaker')} and "
        f"{counted(len(findings.listed.pairs.clips), 'recording')}.",
        "At the EER a system rejects true claims as often as it accepts false ones, so lower is better.",
        *([OPTIMISTIC] if len(tied) < len(ranked) else []),
    ]
    top = np.nanmax([(100 * own.equal_error, 100 * own.equal_error_limits[1]) for _, own in ranked])
    scale = next(step for step in (1, 2, 5, 10, 20, 50, 100) if step >= top)
    return Verdict(
        claim,
        support,
        contest.comparison,
        with_one_bar_for_a_tie(leaders, len(tied)),
        scale,
        "Equal error rate",
        "{:.2f}".format,
    )


def verdicts(findings: ListFindings) -> list[Verdict]:
    scored = f"scores.csv has the scores of {counted(len(findings.listed.pairs.labels), 'trial')}."
    why = "Error rates need labels, for both target and non-target trials."
    if findings.ranked:
        why = "None of the systems in this study's `comparisons` could run."
    return [_verdict(findings, own) for own in findings.contests] or [Verdict(scored, [why])]


def session_caveat(findings: ListFindings) -> str:
    pairs = findings.listed.pairs
    targets, flatters = (
        pairs.labels == TARGET,
        "so the error rates may owe something to the microphone and the room",
    )
    if count := int(np.sum(pairs.alike("session") & targets)):
        return f"In {count:,} of {targets.sum():,} target trials both sides share a session, {flatters}."
    if targets.any() and not all(clip.field("session") for clip in pairs.clips):
        return f"The sessions are unknown. Both sides of a target trial may share one, {flatters}."
    return ""


def caveats(findings: ListFindings, plan: StudyPlan) -> Iterator[str]:
    pairs = findings.listed.pairs
    targets = pairs.labels == TARGET
    yield from plan.notes
    if findings.ranked and (best := findings.ranked[0][1]).rough:
        yield (
            f"The error rates are rough. They rest on {counted(best.targets, 'target trial')} of "
            f"{counted(len(np.unique(pairs.speakers()[1, targets])), 'speaker')}, and "
            f"{counted(best.impostors, 'non-target trial')}."
        )
    if findings.ranked and (count := int(np.sum(pairs.labels == UNLABELLED))):
        yield f"The figures leave out {counted(count, 'trial')} without a label."
    if count := int(pairs.against_the_corpus().sum()):
        yield (
            f"In {counted(count, 'trial')} the label disagrees with the corpus's speakers. The labels were "
            "followed."
        )
    yield from filter(None, [session_caveat(findings)])
    for own in findings.results:
        if own.unscored:
            yield (
                f"{own.run.name} has no score for {counted(own.unscored, 'trial')} with too little speech. "
                "These "
                + (
                    "have a likelihood ratio of 1."
                    if own.calibrated_on == "background"
                    else "count as rejected."
                )
            )
        if own.verification and own.ratios and own.verification.cllr > own.ratios.min_cllr + 0.1:
            remedy = " Use a background that is more like the list's recordings, or set `calibration: folds`."
            yield (
                f"The likelihood ratios of {own.run.name} fit this list badly: Cllr is "
                f"{own.verification.cllr:.2f}, where {own.ratios.min_cllr:.2f} is "
                f"possible.{remedy if own.calibrated_on == 'background' else ''}"
            )
    if plan.background and plan.study.calibration == "background":
        names = [own.run.name for own in findings.results if own.calibrated_on != "background"]
        if names:
            yield (
                f"The background could not calibrate {named(names, most=4)}. That takes six speakers or "
                "more, with the features of two recordings each."
            )


def figure_table(findings: ListFindings) -> Table:
    rows: list[Row] = [
        {"system": result.run.name, "condition": "all", "segment_s": "file"}
        | own.figures()
        | {"min_cllr": result.ratios and marked(result.ratios.min_cllr, own.rough)}
        | {
            "act_dcf": result.ratios and marked(result.ratios.actual_cost, own.rough),
            "calibration": result.calibrated_on,
        }
        for result, own in findings.ranked
    ]
    caption = (
        f"{figure_caption(findings.settings)} Least Cllr is what the best calibration would give, and the "
        "actual DCF is the cost of the decisions that the likelihood ratios call for."
    )
    calibrated = any(own.calibrated_on for own in findings.results)
    headings = HEADINGS | {"min_cllr": "Least Cllr", "act_dcf": "Actual DCF", "calibration": "Calibrated on"}
    shown = [name for name in next(iter(rows), {}) if name not in ("condition", "segment_s")]
    return Table(
        "verification", "Verification", caption, rows, headings, shown, caveat=_FORENSIC if calibrated else ""
    )


def _paired_table(findings: ListFindings) -> Table:
    figures = {"equal_error": ("eer", 100), "min_cost": ("min_dcf", 1)}
    rows: list[Row] = [
        {"figure": figures[name][0], "first": ranked[first][0].run.name, "second": ranked[second][0].run.name}
        | {"difference": marked(scale * own.difference[k], ranked[first][1].rough)}
        | {
            "low": scale * own.low[k],
            "high": scale * own.high[k],
            "p": own.p[k],
            "p_adjusted": own.adjusted[k],
        }
        | {"comparison": comparison}
        for comparison, ranked, pairs, differences in findings.contests
        for name, own in differences.items()
        for scale in [figures[name][1]]
        for k, (first, second) in enumerate(pairs.tolist())
    ]
    named = ["comparison"] if any(own.comparison for own in findings.contests) else []
    caption = (
        f"The first system's figure less the second's, with its {level(findings.settings.confidence)} "
        "interval. A negative difference favours the first system. The adjusted p allows for all the pairs"
        f"{' within a comparison' if named else ''}."
    )
    words = {"eer": "EER (points)", "min_dcf": "minDCF"}
    return Table(
        "verification-pairs",
        "Differences between systems",
        caption,
        rows,
        {"first": "First system", "second": "Second system", "low": "Interval from", "high": "Interval to"},
        ["first", "second", *named, "figure", "difference", "low", "high", "p", "p_adjusted"],
        [{**row, "figure": words[str(row["figure"])]} for row in rows],
    )


def _charts(findings: ListFindings) -> Iterator[Chart]:
    if not findings.ranked:
        return
    shown = plotting.spanning(findings.ranked, MOST_CURVES)
    some = ""
    if len(shown) < len(findings.ranked):
        some = f" It shows {len(shown)} systems, from the lowest EER to the highest."
    legend = legend_of([plotting.marked_name(result.run.name, own.rough) for result, own in shown])
    footnote = plotting.MARKED if shown[0][1].rough else ""

    def det(figure: Figure) -> None:
        draw_det(plotting.panels(figure, [3.2], legend=legend)[0], [own.curve for _, own in shown], legend)

    caption = f"Misses against false accepts at every threshold. Lower and further left is better. {DET_EDGE}"
    yield Chart("det", "Detection error trade-off (DET)", caption + some, det, footnote)
    drawn = [(own.ratios, key) for (own, _), key in zip(shown, legend, strict=True) if own.ratios]

    def tippett(figure: Figure) -> None:
        keys = [key for _, key in drawn]
        axes = plotting.panels(figure, [2.6], legend=keys)[0]
        draw_tippett(axes, [(own.targets, own.others) for own, _ in drawn], keys)

    caption = (
        "A solid line gives the share of target trials with at most that likelihood ratio. A dashed line "
        "gives the share of non-target trials with at least that ratio. Solid lines left of 0 and dashed "
        "lines right of 0 are misleading evidence."
    )
    yield from [Chart("tippett", "Tippett plot", caption + some, tippett, footnote)] if drawn else []


def sections(findings: ListFindings, inputs: Inputs) -> dict[str, Sequence[Block]]:
    table = figure_table(findings)
    return {
        "Verification": [table, *_charts(findings), *([Note(table.caveat)] if table.caveat else [])],
        "Which system is best": [_paired_table(findings)],
        "What went wrong": list_error_blocks(findings, inputs),
    }
