"""The same scores as accept-or-reject decisions: verification and open-set identification."""

from matplotlib.figure import Figure

from voxflow.config.report import ReportSettings
from voxflow.report.analysis.claims import FALSE_ACCEPTS, Detection, has_heard_everyone
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display import plotting
from voxflow.report.display.detection_charts import DET_EDGE, MOST_CURVES, draw_det, legend_of
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.rough import marked
from voxflow.report.wording import level, named

HEADINGS = {
    "targets": "Target trials",
    "impostors": "Non-target trials",
    "eer": "EER (%)",
    "eer_low": "EER from (%)",
    "eer_high": "EER to (%)",
    "min_dcf": "minDCF",
    "min_dcf_low": "minDCF from",
    "min_dcf_high": "minDCF to",
    "cllr": "Cllr",
}
CLAIMS = (
    "Here each test is a claim to be some speaker, which the system accepts or rejects. A test against the "
    "speaker's own model is a target trial. A stranger, who has no training files, gives a non-target trial "
    "against every model. Enrolled speakers give non-target trials too, unless the system's background or "
    "score normalisation has heard them. They then also play strangers: their own model is set aside, and "
    "the highest remaining score counts. Cllr judges ratios that were calibrated on other speakers' trials."
)
BEST_THRESHOLD = (
    "EER and minDCF use the best threshold for these very trials, so a real system would do worse."
)
_RAW = (
    " Without a background model or a score normalisation, scores shift from test to test, so no single "
    "threshold works well."
)


def figure_caption(settings: ReportSettings) -> str:
    return (
        "The equal error rate (EER) is the share of misses and of false accepts at the threshold where the "
        "two are equal. The least detection cost (minDCF) is that of the best threshold, if "
        f"{100 * settings.target_prior:g}% of claims are true. Cllr is the cost of the likelihood ratios. "
        "For both costs, 0 is perfect and 1 is no better than not listening. The intervals are at "
        f"{level(settings.confidence)}. {BEST_THRESHOLD}"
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
        legend = legend_of(
            [plotting.marked_name(result.entry.name, found.claims.rough) for result, found in shown]
        )
        det, open_set = plotting.panels(figure, [2.4], columns=2, legend=legend)
        draw_det(det, [found.claims.curve for _, found in shown], legend)
        det.set_title("Verification (DET)")
        for (_, found), (_, style) in zip(shown, legend, strict=True):
            open_set.plot(100 * found.open_set.false_accepts, 100 * (1 - found.open_set.misses), **style)
        open_set.set_title("Open-set identification")
        plotting.percent_axis(open_set, horizontal=True, label="Strangers accepted (%)")
        plotting.percent_axis(open_set, label="Accepted and named rightly (%)")

    some = f", for {len(shown)} systems from the lowest EER to the highest" if len(shown) < len(alike) else ""
    caption = (
        f"On {findings.trials_phrase(first)}{some}. Lower curves are better on the left, and higher ones on "
        "the right. "
        f"{DET_EDGE}"
    )
    footnote = plotting.MARKED if any(found.claims.rough for _, found in shown) else ""
    return Chart("verification", "Errors at every threshold", caption, draw, footnote)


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
    identified = {
        f"identified_at_{100 * share:g}": f"Named rightly with {100 * share:g}% of strangers accepted (%)"
        for share in FALSE_ACCEPTS
    }
    rows: list[Row] = [
        result.key()
        | found.claims.figures()
        | {
            name: marked(100 * rate, found.claims.rough)
            for name, rate in zip(identified, found.identified, strict=True)
        }
        for result, found in scored
    ]
    raw = not all(result.entry.system.learns_from_others for result, _ in scored)
    table = Table(
        "verification",
        "Verification and open-set identification",
        f"{figure_caption(findings.settings)} The last columns give the percentage of tests that are "
        "accepted and named rightly when that share of strangers is accepted.",
        rows,
        headings=HEADINGS | identified,
        shown=[*findings.key_columns(), *HEADINGS, *identified],
        caveat=CLAIMS + (_RAW if raw else ""),
        folded=len(rows) > MOST_CURVES,
    )
    return [Note(table.caveat), *_withheld(findings), _chart(findings, scored), table]
