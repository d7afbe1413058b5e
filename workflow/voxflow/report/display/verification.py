"""The same scores as accept-or-reject decisions: verification and open-set identification."""

from matplotlib.figure import Figure

from voxflow.config.report import ReportSettings
from voxflow.report.analysis.claims import FALSE_ACCEPTS, Detection, has_heard_everyone
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display import plotting
from voxflow.report.display.detection_charts import DET_EDGE, MOST_CURVES, draw_det, legend_of
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.wording import level, named

HEADINGS = {
    "targets": "Target trials",
    "impostors": "Non-target trials",
    "eer": "EER %",
    "eer_low": "EER from",
    "eer_high": "EER to",
    "min_dcf": "minDCF",
    "min_dcf_low": "minDCF from",
    "min_dcf_high": "minDCF to",
    "cllr": "Cllr",
}
LIMITS = (
    "Each test of an enrolled speaker is a true claim against their own model. A stranger, who has no "
    "training files, makes a false claim against every model. Where a system has no background model and no "
    "score normalisation, or has learnt them from a separate background, enrolled speakers also make false "
    "claims against the others' models, and stand in for strangers with their best such score. EER and "
    "minDCF show what the best threshold could do. Cllr judges ratios that were calibrated on other "
    "speakers' trials."
)
_RAW = " Without a background model or a norm, scores shift from test to test, and one threshold does badly."


def figure_caption(settings: ReportSettings) -> str:
    return (
        "The equal error rate (EER) is the share of misses and of false accepts at the threshold where the "
        "two are equal. The least detection cost (minDCF) is that of the best threshold, if "
        f"{100 * settings.target_prior:g}% of claims are true. Cllr is the cost of the likelihood ratios. "
        "For both costs, 0 is perfect and 1 is no better than not listening. The intervals are at "
        f"{level(settings.confidence)}."
    )


def _chart(findings: Findings, scored: list[tuple[Result, Detection]]) -> Chart:
    first = min(scored, key=lambda own: (findings.conditions.index(own[0].entry.condition), own[0].segment))[
        0
    ]
    alike = [
        own
        for own in scored
        if (own[0].entry.condition, own[0].segment) == (first.entry.condition, first.segment)
    ]
    shown = plotting.spanning(sorted(alike, key=lambda own: own[1].claims.equal_error), MOST_CURVES)

    def draw(figure: Figure) -> None:
        legend = legend_of([result.entry.name for result, _ in shown])
        det, open_set = plotting.panels(figure, [2.4], columns=2, legend=legend)
        draw_det(det, [found.claims.curve for _, found in shown], legend)
        det.set_title("Verification (DET)")
        for (_, found), (_, style) in zip(shown, legend, strict=True):
            open_set.plot(100 * found.open_set.false_accepts, 100 * (1 - found.open_set.misses), **style)
        open_set.set_title("Open-set identification")
        plotting.percent_axis(open_set, horizontal=True, label="Strangers accepted (%)")
        plotting.percent_axis(open_set, label="Accepted and named rightly (%)")

    some = f", for {len(shown)} systems from the lowest EER to the highest" if len(shown) < len(alike) else ""
    caption = f"On {findings.trials_phrase(first)}{some}. {DET_EDGE}"
    return Chart("verification", "Errors at every threshold", caption, draw)


def _withheld(findings: Findings) -> list[Block]:
    results = [own for own in findings.results if own.segment.whole and not own.tally.verification]
    names = [*dict.fromkeys(own.entry.name for own in results if has_heard_everyone(own.entry.system))]
    text = (
        f"No verification figures are given for {named(names)}. A background model or a score normalisation "
        "has heard every enrolled speaker, so they would be too easy to reject as impostors. To get these "
        "figures, give the study a `background`, or test some speakers who have no training files."
    )
    return [Note(text)] if names else []


def verification_blocks(findings: Findings) -> list[Block]:
    scored = [(result, result.tally.verification) for result in findings.results if result.tally.verification]
    if not scored:
        return _withheld(findings)
    identified = {f"identified_at_{100 * share:g}": f"Named at {100 * share:g}%" for share in FALSE_ACCEPTS}
    rows: list[Row] = [
        result.key()
        | found.claims.figures()
        | {name: 100 * rate for name, rate in zip(identified, found.identified, strict=True)}
        for result, found in scored
    ]
    table = Table(
        "verification",
        "Verification and open-set identification",
        f"{figure_caption(findings.settings)} The last columns give the percentage of tests that are "
        "accepted and named rightly when that share of strangers is accepted.",
        rows,
        headings=HEADINGS | identified,
        shown=[*findings.key_columns(), *HEADINGS, *identified],
    )
    raw = not all(result.entry.system.learns_from_others for result, _ in scored)
    return [Note(LIMITS + _RAW if raw else LIMITS), *_withheld(findings), _chart(findings, scored), table]
