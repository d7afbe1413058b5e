"""Accuracy by speaker, and by the corpus's fields."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from voxflow.base.arrays import Ints
from voxflow.base.naming import natural_key
from voxflow.config.base import suggestion
from voxflow.evaluation.intervals import accuracy_intervals
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.analysis.outcomes import Roster
from voxflow.report.display import plotting
from voxflow.report.display.accuracy import FIGURES, interval_words
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.rough import FEW_TRIALS, is_rough, marked
from voxflow.report.wording import named

MOST_NAMED_SPEAKERS = 45
MOST_VALUES = 30


def speaker_plot(name: str, title: str, caption: str, series: Mapping[str, Result], roster: Roster) -> Chart:
    """Named speakers, from the hardest; or, for many, each series sorted on its own."""
    totals = np.array([result.tally.total // result.entry.repeats for result in series.values()])
    rough, few = (totals > 0) & (totals < FEW_TRIALS), int(totals.any(axis=0).sum()) <= MOST_NAMED_SPEAKERS

    def draw(figure: Figure) -> None:
        rates = np.array(
            [100 * r.tally.correct / np.where(r.tally.total, r.tally.total, np.nan) for r in series.values()]
        )
        tested = np.flatnonzero(np.isfinite(rates).any(axis=0))
        order = tested[np.argsort(np.nanmean(rates[:, tested], axis=0), kind="stable")]
        legend = [
            (
                plotting.marked_name(own, not few and rough[k].any()),
                plotting.series_style(k, line=not few, marker=few),
            )
            for k, own in enumerate(series)
        ]
        labels = [plotting.short(roster.speakers[k], 18) for k in order]
        below_in = plotting.label_room_in(labels) if few else 0.45
        (axes,) = plotting.panels(figure, [2.0], below_in=below_in, legend=legend)
        for k, (own, (_, style)) in enumerate(zip(rates, legend, strict=True)):
            if few:
                places = np.arange(len(order)) + plotting.dodged(k, len(rates))
                plotting.plot_points(axes, (places, own[order]), rough[k, order], style)
            else:
                axes.plot(np.arange(len(order)) + 1, np.sort(own[order]), drawstyle="steps-mid", **style)
        if few:
            axes.set_xticks(range(len(order)), labels, rotation=90)
            axes.xaxis.grid(True)
        else:
            axes.set_xlabel("Speakers, from the hardest to the easiest")
        plotting.percent_axis(axes, lowest=np.nanmin(rates))

    return Chart(
        name, title, caption, draw, (plotting.HOLLOW if few else plotting.MARKED) if rough.any() else ""
    )


def _field_rows(findings: Findings, field: str, values: list[str]) -> Iterator[Row]:
    roster = findings.roster
    # A trial across files has no one file, so it can be broken down only by what all a speaker's files share.
    of_speakers = len(set(zip(roster.clip_speakers.tolist(), values, strict=True))) == len(
        set(roster.clip_speakers)
    )
    results = [
        result for result in findings.results if of_speakers or result.segment not in roster.across_files
    ]
    members: dict[str, list[int]] = {}
    for place, value in enumerate(values):
        members.setdefault(value, []).append(place)
    for value in sorted(members, key=natural_key) if results else ():
        clips = np.array(members[value])
        owners = np.unique(roster.clip_speakers[clips], return_inverse=True)[1]

        def summed(counts: list[Ints], clips: Ints = clips, owners: Ints = owners) -> Ints:
            return np.array([np.bincount(owners, own[clips]) for own in counts], np.int64)

        correct, total = (
            summed([r.tally.clip_correct for r in results]),
            summed([r.tally.clip_total for r in results]),
        )
        limits = 100 * accuracy_intervals(correct, total, confidence=findings.settings.confidence)
        for result, hits, trials, (low, high) in zip(results, correct, total, limits.tolist(), strict=True):
            if speakers := int(np.count_nonzero(trials)):
                rough = is_rough(speakers=speakers, trials=trials.sum() // result.entry.repeats)
                yield (
                    {
                        **result.key(),
                        "field": field,
                        "value": value,
                        "speakers": speakers,
                        "correct": int(hits.sum()),
                        "total": int(trials.sum()),
                        "accuracy": marked(100 * hits.sum() / trials.sum(), rough),
                        "ci_low": low,
                        "ci_high": high,
                    }
                )


def breakdown_blocks(findings: Findings, best: Result) -> list[Block]:
    clips, asked = findings.roster.clips, findings.settings.breakdown
    known = sorted({name for clip in clips for name in clip.utterance.fields})
    rows: list[Row] = []
    notes, crowded = [], []
    for field in known if asked is None else dict.fromkeys(name.strip().casefold() for name in asked):
        values = [clip.field(field) for clip in clips]
        if asked and not any(values):
            notes.append(
                Note(
                    f"report.breakdown: no test file has a `{field}`. {suggestion(field, known)}",
                    warning=True,
                )
            )
        elif asked or 2 <= len(set(values)) <= MOST_VALUES:
            rows += _field_rows(findings, field, values)
        elif len(set(values)) > MOST_VALUES:
            crowded.append(field)
    if crowded:
        notes.append(
            Note(
                f"These fields have over {MOST_VALUES} values, so accuracy is not broken down by them: "
                f"{named(crowded)}. "
                "To see one, name it in `report.breakdown`."
            )
        )
    key = best.key().items()
    table = Table(
        "breakdown",
        "Accuracy by the corpus's fields",
        f"The system is {best.entry.name}, on {findings.trials_phrase(best)}, with "
        f"{interval_words(findings)}. Every "
        "trial is against all enrolled speakers. The CSV has every system.",
        rows,
        shown=["field", "value", "speakers", *FIGURES],
        excerpt=[row for row in rows if key <= row.items()],
    )
    return [table, *notes]
