"""Who is hard to identify: accuracy by speaker, confused pairs, and breakdowns by the corpus's fields."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from voxflow.base.arrays import Ints
from voxflow.base.naming import natural_key
from voxflow.config.base import suggestion
from voxflow.config.segment import JOINED
from voxflow.evaluation.intervals import accuracy_intervals
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.analysis.outcomes import Roster
from voxflow.report.display import plotting
from voxflow.report.display.accuracy import FIGURES, interval_words
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.wording import named, percent

MOST_NAMED_SPEAKERS = 45
MOST_VALUES = 30
HARDEST = 100


def speaker_plot(series: Mapping[str, Result], roster: Roster) -> Callable[[Figure], None]:
    """Named speakers, from the hardest; or, for many, each series sorted on its own."""

    def draw(figure: Figure) -> None:
        rates = np.array(
            [100 * r.tally.correct / np.where(r.tally.total, r.tally.total, np.nan) for r in series.values()]
        )
        tested = np.flatnonzero(np.isfinite(rates).any(axis=0))
        order = tested[np.argsort(np.nanmean(rates[:, tested], axis=0), kind="stable")]
        few = len(order) <= MOST_NAMED_SPEAKERS
        legend = [(name, plotting.series_style(k, line=not few, marker=few)) for k, name in enumerate(series)]
        labels = [plotting.short(roster.speakers[k], 18) for k in order]
        below_in = plotting.label_room_in(labels) if few else 0.45
        (axes,) = plotting.panels(figure, [2.0], below_in=below_in, legend=legend)
        for k, (own, (_, style)) in enumerate(zip(rates, legend, strict=True)):
            if few:
                axes.plot(np.arange(len(order)) + plotting.dodged(k, len(rates)), own[order], **style)
            else:
                axes.plot(np.arange(len(order)) + 1, np.sort(own[order]), drawstyle="steps-mid", **style)
        if few:
            axes.set_xticks(range(len(order)), labels, rotation=90)
            axes.xaxis.grid(True)
        else:
            axes.set_xlabel("Speakers, from each system's hardest to its easiest")
        plotting.percent_axis(axes, lowest=np.nanmin(rates))

    return draw


def _speaker_table(findings: Findings, result: Result) -> Table:
    tally, speakers = result.tally, findings.roster.speakers
    tested = np.flatnonzero(tally.total)
    hardest = tested[np.argsort(tally.correct[tested] / tally.total[tested], kind="stable")][:HARDEST]
    rows: list[Row] = [
        {
            "speaker": speakers[k],
            "correct": int(tally.correct[k]),
            "total": int(tally.total[k]),
            "accuracy": percent(tally.correct[k], tally.total[k]),
            "wrongly_won": int(tally.wrongly_won[k]),
            "train_s": float(result.outcome.train_s[k]),
            "test_s": float(result.outcome.test_s[k]),
        }
        for k in hardest
    ]
    return Table(
        "hardest-speakers",
        "Speakers, hardest first" if len(tested) <= HARDEST else f"The {HARDEST} hardest speakers",
        f"Under {result.entry.name} on {findings.trials_phrase(result)}. Wrongly won counts other "
        "speakers' trials that this model took. speakers.csv has every speaker and system.",
        rows,
        folded=True,
    )


def _confusion_table(findings: Findings) -> Block:
    speakers = findings.roster.speakers

    def rows(result: Result) -> list[Row]:
        return [
            {
                **result.key(),
                "speaker": speakers[truth],
                "decision": speakers[decision],
                "trials": trials,
                "share": percent(trials, result.tally.total[truth]),
            }
            for truth, decision, trials in result.tally.confused
        ]

    erring = next((r for r in [*findings.featured, *findings.results] if r.tally.confused), None)
    if erring is None:
        return Note("No system took one speaker for another.")
    which = "the best system that confuses any" if erring is not findings.featured[0] else "the best system"
    return Table(
        "confusions",
        "The most confused pairs",
        f"Under {erring.entry.name}, {which}, on {findings.trials_phrase(erring)}. The CSV has all.",
        [row for result in findings.results for row in rows(result)],
        headings={"decision": "Taken for", "share": "% of the speaker's trials"},
        shown=["speaker", "decision", "trials", "share"],
        excerpt=rows(erring)[:10],
    )


def _field_rows(findings: Findings, field: str, values: list[str]) -> Iterator[Row]:
    roster = findings.roster
    # A joined trial has no one file, so it can be broken down only by what all a speaker's files share.
    of_speakers = len(set(zip(roster.clip_speakers.tolist(), values, strict=True))) == len(
        set(roster.clip_speakers)
    )
    results = [result for result in findings.results if of_speakers or result.segment != JOINED]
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
            if trials.any():
                yield (
                    {
                        **result.key(),
                        "field": field,
                        "value": value,
                        "speakers": int(np.count_nonzero(trials)),
                        "correct": int(hits.sum()),
                        "total": int(trials.sum()),
                        "accuracy": percent(hits.sum(), trials.sum()),
                        "ci_low": low,
                        "ci_high": high,
                    }
                )


def _breakdown_blocks(findings: Findings, best: Result) -> list[Block]:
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
            Note(f"Too many values to break down, unless `report.breakdown` asks: {named(crowded)}.")
        )
    key = best.key().items()
    table = Table(
        "breakdown",
        "Accuracy by the corpus's fields",
        f"Under {best.entry.name} on {findings.trials_phrase(best)}, with {interval_words(findings)}. Every "
        "trial is against all enrolled speakers. The CSV has every system.",
        rows,
        shown=["field", "value", "speakers", *FIGURES],
        excerpt=[row for row in rows if key <= row.items()],
    )
    return [table, *notes]


def speaker_blocks(findings: Findings) -> list[Block]:
    featured = findings.featured
    if not featured:
        return []
    series = {result.entry.name: result for result in plotting.spanning(featured, 3)}
    which = ", under the best, the middle and the worst system" if len(featured) > 3 else ""
    caption = f"On {findings.trials_phrase(featured[0])}{which}."
    return [
        Chart("speakers", "Accuracy by speaker", caption, speaker_plot(series, findings.roster)),
        _speaker_table(findings, featured[0]),
        _confusion_table(findings),
        *_breakdown_blocks(findings, featured[0]),
    ]
