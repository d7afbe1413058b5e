"""The same scores as accept-or-reject decisions: verification and open-set identification."""

from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from voxflow.base.arrays import Float64
from voxflow.report.analysis.claims import FALSE_ACCEPTS, Detection, has_heard_everyone
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display import plotting
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.wording import named

_DET_TICKS = np.array([0.1, 1, 5, 20, 50])
_DET_LIMITS = np.array([0.0005, 0.7])
LIMITS = (
    "Each test of an enrolled speaker is a true claim against their own model. A stranger, who has no "
    "training files, makes a false claim against every model. Where a system has no background model and no "
    "score normalisation, enrolled speakers also make false claims against the others' models, and stand in "
    "for strangers with their best such score. Thresholds are swept over the test scores, which shows what "
    "the best threshold could do and not what a calibrated one will."
)
_RAW = " Without a background model or a norm, scores shift from test to test, and one threshold does badly."


def _deviates(shares: Float64) -> list[float]:
    return [NormalDist().inv_cdf(share) for share in np.clip(shares, _DET_LIMITS[0], 1 - 1e-6).tolist()]


def _chart(findings: Findings, scored: list[tuple[Result, Detection]]) -> Chart:
    first = min(scored, key=lambda own: (findings.conditions.index(own[0].entry.condition), own[0].segment))[
        0
    ]
    alike = [
        own
        for own in scored
        if (own[0].entry.condition, own[0].segment) == (first.entry.condition, first.segment)
    ]
    shown = plotting.spanning(sorted(alike, key=lambda own: own[1].equal_error), 6)

    def draw(figure: Figure) -> None:
        legend = [(r.entry.name, plotting.series_style(k, marker=False)) for k, (r, _) in enumerate(shown)]
        det, open_set = plotting.panels(figure, [2.4], columns=2, legend=legend)
        low, high = _deviates(_DET_LIMITS)
        det.plot([low, high], [low, high], color=plotting.GREY, linewidth=0.6)
        for (_, found), (_, style) in zip(shown, legend, strict=True):
            det.plot(_deviates(found.claims.false_accepts), _deviates(found.claims.misses), **style)
            open_set.plot(100 * found.open_set.false_accepts, 100 * (1 - found.open_set.misses), **style)
        for axis in (det.xaxis, det.yaxis):
            axis.set_ticks(_deviates(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS])
        det.set(xlim=(low - 0.08, high), ylim=(low - 0.08, high), title="Verification (DET)")
        det.set(xlabel="False accepts (%)", ylabel="Misses (%)")
        det.grid(True)
        open_set.set_title("Open-set identification")
        plotting.percent_axis(open_set, horizontal=True, label="Strangers accepted (%)")
        plotting.percent_axis(open_set, label="Accepted and named rightly (%)")

    some = f", for {len(shown)} systems from the lowest EER to the highest" if len(shown) < len(alike) else ""
    caption = f"On {findings.trials_phrase(first)}{some}. Rates under 0.05% are drawn at the edge."
    return Chart("verification", "Errors at every threshold", caption, draw)


def _withheld(findings: Findings) -> list[Block]:
    results = [own for own in findings.results if own.segment.whole and not own.tally.verification]
    names = [*dict.fromkeys(own.entry.name for own in results if has_heard_everyone(own.entry.system))]
    text = (
        f"No verification figures are given for {named(names)}. A background model or a score normalisation "
        "has heard every enrolled speaker, so they would be too easy to reject as impostors. To get these "
        "figures, test some speakers who have no training files."
    )
    return [Note(text)] if names else []


def verification_blocks(findings: Findings) -> list[Block]:
    scored = [(result, result.tally.verification) for result in findings.results if result.tally.verification]
    if not scored:
        return _withheld(findings)
    identified = {f"identified_at_{100 * share:g}": f"Named at {100 * share:g}%" for share in FALSE_ACCEPTS}
    rows: list[Row] = [
        result.key()
        | {"targets": found.targets, "impostors": found.impostors}
        | {"eer": 100 * found.equal_error, "min_dcf": found.min_cost}
        | {name: 100 * rate for name, rate in zip(identified, found.identified, strict=True)}
        for result, found in scored
    ]
    table = Table(
        "verification",
        "Verification and open-set identification",
        "Equal error rate; least detection cost for unit costs and a target prior of "
        f"{findings.settings.target_prior:g}; and the percentage of tests accepted and named rightly when "
        "that share of strangers is accepted.",
        rows,
        headings={"eer": "EER %", "min_dcf": "minDCF"} | identified,
        shown=[*findings.key_columns(), "targets", "impostors", "eer", "min_dcf", *identified],
    )
    raw = not all(has_heard_everyone(result.entry.system) for result, _ in scored)
    return [Note(LIMITS + _RAW if raw else LIMITS), *_withheld(findings), _chart(findings, scored), table]
