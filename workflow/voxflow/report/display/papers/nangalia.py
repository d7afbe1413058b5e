"""Nangalia's dissertation "Speaker Recognition": Tables 5.1 to 5.3 and Figures 5.1 to 5.4."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from voxflow.config.segment import Segment
from voxflow.report.analysis.findings import Result
from voxflow.report.display import plotting
from voxflow.report.display.papers.printed import Context
from voxflow.report.display.speakers import speaker_plot
from voxflow.report.document import Block, Cell, Chart, Note, Row, Table
from voxflow.report.rough import marked
from voxflow.report.wording import segment_phrase

_PERFECT = (100.0, 100.0, 100.0)
PRINTED = {
    5.0: {
        "Text Dep.": {"8": (99.81, 100.0, 99.97), "16": _PERFECT, "32": _PERFECT},
        "Text Indep.": {"8": _PERFECT, "16": _PERFECT, "32": _PERFECT},
    },
    10.0: {
        "Text 1": {"8": (43.61, 100.0, 87.62), "16": (51.08, 100.0, 93.18), "32": (72.02, 100.0, 96.26)},
        "Text 2": {"8": (49.75, 100.0, 91.75), "16": (68.22, 100.0, 95.77), "32": (79.93, 100.0, 97.31)},
    },
}
"""Least, greatest and mean accuracy over speakers, by window in seconds, condition and Gaussians."""
_STATISTICS = ("min", "max", "mean")
_REMARKS = {
    5.0: " The printed figures are for 7 speakers.",
    10.0: " The printed figures are for 21 speakers. Text 1 and Text 2 are never defined, and stand "
    "beside this study's first and second condition only by position.",
}


def _corpus(context: Context) -> Table:
    division = next(iter(context.findings.plan.divisions.values()))[0]
    clips = [clip for clip in context.inputs.clips if clip.speaker in division]
    sexes = Counter({clip.speaker: clip.field("sex")[:1].casefold() for clip in clips}.values())
    files, seconds = Counter(clip.speaker for clip in clips), dict.fromkeys(division, 0.0)
    for clip in clips:
        seconds[clip.speaker] += clip.duration_s

    def span(values: Sequence[float]) -> str:
        return " to ".join(dict.fromkeys(f"{value:.0f}" for value in (min(values), max(values))))

    facts = [
        ("Speakers", str(len(division)), "7", "21"),
        (
            "Men and women",
            f"{sexes['m']} and {sexes['f']}" if sexes["m"] + sexes["f"] else "unknown",
            "0 and 7",
            "11 and 10",
        ),
        ("Recordings per speaker", span([*files.values()]), "6", "4"),
        ("Sample rate (Hz)", span([clip.rate for clip in clips]), "44100", "16000"),
        ("Speech per speaker (s)", span([*seconds.values()]), "about 29", "40 to 120"),
    ]
    columns = {
        "property": "Property",
        "ours": "This corpus",
        "printed_isi": "Printed: ISI",
        "printed_iisc": "Printed: IISc",
    }
    rows = [dict(zip(columns, fact, strict=True)) for fact in facts]
    return Table(
        "table5.1",
        "The corpora (the dissertation's Table 5.1)",
        context.caption("This corpus beside the dissertation's two."),
        rows,
        columns,
    )


def _over_speakers(result: Result) -> list[float | None]:
    tested = result.tally.total > 0
    rates = 100 * result.tally.correct[tested] / result.tally.total[tested]
    return [marked(f(rates), result.rough) for f in (np.min, np.max, np.mean)] if tested.any() else [None] * 3


def _printed(context: Context, result: Result, window_s: float) -> dict[str, Cell]:
    conditions = PRINTED.get(window_s, {})
    ours = ["text-dependent", "text-independent"] if window_s == 5 else context.findings.plan.study.conditions
    name = dict(zip(ours, conditions, strict=False)).get(result.entry.condition)
    figures = conditions[name].get(result.entry.main["components"]) if name else None
    own = zip(_STATISTICS, figures or [None] * 3, strict=True)
    return {"printed_condition": name if figures else None, **{f"printed_{key}": value for key, value in own}}


def _summary_chart(number: int, results: Sequence[Result], trials: str) -> Chart:
    systems = list(dict.fromkeys(result.entry.name for result in results))
    conditions = list(dict.fromkeys(result.entry.condition for result in results))

    def draw(figure: Figure) -> None:
        legend = [(name, plotting.series_style(k)) for k, name in enumerate(conditions)]
        (axes,) = plotting.panels(figure, [1.9], legend=legend)
        lowest = 100.0
        for k, (condition, style) in enumerate(legend):
            own = [result for result in results if result.entry.condition == condition]
            least, most, mean = np.array(
                [[None] * 3 if r.withheld else _over_speakers(r) for r in own], float
            ).T
            places = np.arange(len(systems)) + plotting.dodged(k, len(conditions))
            axes.vlines(places, least, most, color=style["color"], linewidth=0.9)
            plotting.plot_points(axes, (places, mean), [result.rough for result in own], style)
            lowest = float(np.nanmin([lowest, *least]))
        axes.set_xticks(
            range(len(systems)), [plotting.short(name, max(6, 90 // len(systems))) for name in systems]
        )
        axes.set_xlim(-0.5, len(systems) - 0.5)
        plotting.percent_axis(axes, lowest=lowest)

    caption = f"On {trials}. Points are means over speakers; bars run from the worst speaker to the best."
    title = f"Accuracy by model size (the dissertation's Figure 5.{number + 3})"
    return Chart(f"figure5.{number + 3}", title, caption, draw, plotting.footnote(results))


def _segment_blocks(context: Context, number: int, segment: Segment) -> list[Block]:
    findings, trials = context.findings, segment_phrase(segment)
    results = findings.where(segment=segment)
    window_s = 0.0 if segment.whole else segment.seconds
    rows: list[Row] = [
        result.key()
        | {"components": result.entry.main["components"]}
        | dict(zip(_STATISTICS, _over_speakers(result), strict=True))
        | result.figures()
        | _printed(context, result, window_s)
        | context.comparable
        for result in results
    ]
    ours = {"min": "Worst speaker (%)", "max": "Best speaker (%)", "mean": "Mean of speakers (%)"}
    printed = {"printed_condition": "Printed condition"}
    printed |= {f"printed_{key}": f"Printed {words.lower()}" for key, words in ours.items()}
    by_size = len({(row["components"], row["condition"]) for row in rows}) == len(rows)
    table = Table(
        f"table5.{number + 2}",
        f"Accuracy over speakers on {trials} (the dissertation's Table 5.{number + 2})",
        context.caption(
            "The mean counts every speaker alike, and the pooled accuracy every "
            f"trial.{_REMARKS.get(window_s, '')}"
        ),
        rows,
        ours | printed | {"accuracy": "Pooled accuracy (%)", "components": "Gaussians"},
        [
            "components" if by_size else "system",
            "condition",
            *_STATISTICS,
            "accuracy",
            "ci_low",
            "ci_high",
            *printed,
        ],
    )
    series = {f"{r.entry.name}, {r.entry.condition}": r for r in results if r.tally.total.any()}
    if not series:
        return [
            table,
            Note(f"No speaker has enough test speech for {trials}, so their figures are left out."),
        ]
    by_speaker = speaker_plot(
        f"figure5.{number + 1}",
        f"Accuracy by speaker (the dissertation's Figure 5.{number + 1})",
        f"On {trials}.",
        dict([*series.items()][: plotting.MOST_SERIES]),
        findings.roster,
    )
    return [table, by_speaker, _summary_chart(number, results, trials)]


def blocks(context: Context) -> list[Block]:
    segments = context.findings.roster.segments[:2]
    each = [_segment_blocks(context, *own) for own in enumerate(segments)]
    # The dissertation has its tables first, then the figures by speaker, then those by size.
    return [_corpus(context), *(own[place] for place in range(3) for own in each if place < len(own))]
