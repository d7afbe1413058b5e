"""Accuracy by system, segment length, condition, fold and repeat."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure

from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display import plotting
from voxflow.report.document import Block, Cell, Chart, Row, Table
from voxflow.report.rough import FEW_TRIALS, Withheld, marked
from voxflow.report.wording import level, segment_heading, segment_phrase

FIGURES = ["correct", "total", "accuracy", "ci_low", "ci_high"]
_MOST_CONDITIONS = 40
_MOST_BARRED = 4


def interval_words(findings: Findings) -> str:
    return f"{level(findings.settings.confidence)} intervals over speakers"


def summary_cell(result: Result) -> float:
    """Its accuracy, for a place where no counts stand beside it."""
    return Withheld(result.accuracy) if result.withheld else result.accuracy


def class_window_note(results: Sequence[Result]) -> str:
    by_class = any(
        r.entry.system.phone_class != "all" and not r.segment.whole and r.speakers for r in results
    )
    return "For a system on one class, a window holds that many seconds of the class." if by_class else ""


def accuracy_table(findings: Findings) -> Table:
    rows: list[Row] = [
        {**result.entry.main, "condition": result.entry.condition, "segment_s": result.segment}
        | result.figures()
        | {**result.entry.others, "system": result.entry.name, "speakers": result.speakers}
        for result in findings.results
    ]
    pooled = any(len(result.tally.by_run) > 1 for result in findings.results)
    return Table(
        "accuracy",
        "Accuracy of every system",
        f"Accuracy is the share of trials that name the right speaker, with {interval_words(findings)}."
        + (" Folds and repeats are pooled." if pooled else ""),
        rows,
        shown=[*findings.key_columns(), *(["group"] if "group" in rows[0] else []), "speakers", *FIGURES],
        headings={"speakers": "Speakers with trials"},
        folded=len(findings.conditions) * len(findings.roster.segments) > 1,
    )


def _by_system(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Best first, by the sum of their rates."""
    found: dict[str, list[Result]] = {}
    for result in results:
        found.setdefault(result.entry.name, []).append(result)
    return dict(sorted(found.items(), key=lambda item: -np.nansum([*map(plotting.drawn_rate, item[1])])))


def _matrix(
    name: str, title: str, caption: str, results: Sequence[Result], column: Callable[[Result], str]
) -> Table:
    # A condition may be called `system`.
    keys = {own: f"{own} " if own == "system" else own for own in map(column, results)}
    rows: list[Row] = [
        {"system": system, **{keys[column(result)]: summary_cell(result) for result in own}}
        for system, own in _by_system(results).items()
    ]
    return Table(
        name, title, caption, rows, headings={key: key for key in keys.values()}, shaded=[*keys.values()]
    )


def segment_blocks(findings: Findings) -> list[Block]:
    segments = sorted(findings.roster.segments, key=lambda segment: (segment.seconds, segment))
    if len(segments) < 2 or not findings.featured:
        return []
    condition = findings.featured[0].entry.condition
    results = sorted(findings.where(condition=condition), key=lambda result: segments.index(result.segment))
    systems = list(_by_system(results).items())
    named = plotting.spanning(systems, plotting.MOST_SERIES)
    barred = len(named) if len(named) <= _MOST_BARRED else 1

    def draw(figure: Figure) -> None:
        legend = [(name, plotting.series_style(k)) for k, (name, _) in enumerate(named)]
        (axes,) = plotting.panels(figure, [2.5], legend=legend)
        places = np.arange(len(segments))
        rest = [own for name, own in systems if name not in dict(named)]
        rates = [rate for own in rest for rate in (*map(plotting.drawn_rate, own), np.nan)]
        axes.plot(np.tile([*places, np.nan], len(rest)), rates, color=plotting.GREY, linewidth=0.7)
        for k, (_, own) in enumerate(named):
            if k < barred:
                offset = plotting.dodged(k, barred) / 2
                plotting.plot_accuracy(axes, list(places + offset), own, legend[k][1] | {"zorder": 3})
            else:
                points = places, [*map(plotting.drawn_rate, own)]
                plotting.plot_points(axes, points, [result.rough for result in own], legend[k][1])
        axes.set_xticks(places, map(segment_heading, segments))
        axes.set(xlabel="Test length", xlim=(-0.3, len(segments) - 0.7))
        limit = plotting.lowest_limit([result for _, own in named[:barred] for result in own])
        plotting.percent_axis(axes, lowest=np.nanmin([limit, *map(plotting.drawn_rate, results)]))

    where = f" The condition is “{condition}”." if len(findings.conditions) > 1 else ""
    classes = f" {class_window_note(results)}".rstrip()
    bars = f"Bars are {interval_words(findings)}" + (
        ", for the first system only" if barred < len(named) else ""
    )
    grey = " Further systems are grey." if len(systems) > len(named) else ""
    title = "Accuracy against test length"
    return [
        Chart("segments", title, f"{bars}.{grey}{classes}{where}", draw, plotting.footnote(results)),
        _matrix(
            "segments",
            title,
            f"Accuracy is in percent, and a blank means no trial.{classes}{where}",
            results,
            lambda r: segment_heading(r.segment),
        ),
    ]


def condition_blocks(findings: Findings) -> list[Block]:
    if len(findings.conditions) < 2 or not findings.featured:
        return []
    results = findings.where(segment=findings.main_segment)
    systems = _by_system(results)
    named, conditions = list(systems)[: len(plotting.COLOURS)], findings.conditions[:_MOST_CONDITIONS]

    def draw(figure: Figure) -> None:
        legend = [(name, plotting.series_style(k, line=False)) for k, name in enumerate(named)]
        labels = [plotting.short(condition, 32) for condition in conditions]
        height = len(conditions) * (0.16 + 0.06 * len(named))
        (axes,) = plotting.panels(figure, [height], left_in=plotting.label_room_in(labels), legend=legend)
        places = np.arange(len(conditions))
        for k, name in enumerate(named):
            own = systems[name][: len(conditions)]
            offset = plotting.dodged(k, len(named)) * 1.2
            plotting.plot_accuracy(axes, list(places + offset), own, legend[k][1], horizontal=True)
        for place in places[::2]:
            axes.axhspan(place - 0.5, place + 0.5, color="#f3f5f7", linewidth=0, zorder=0)
        axes.set_yticks(places, labels)
        axes.set_ylim(len(conditions) - 0.5, -0.5)
        plotting.percent_axis(axes, lowest=plotting.lowest_limit(results), horizontal=True)

    title, trials = "Accuracy by condition", f"On {segment_phrase(findings.main_segment)}"
    some = f" The {len(named)} systems with the best mean are drawn." if len(named) < len(systems) else ""
    some += f" The first {len(conditions)} conditions are drawn." if conditions != findings.conditions else ""
    return [
        _matrix(
            "conditions",
            title,
            f"{trials}, in percent. A blank means no trial.",
            results,
            lambda result: result.entry.condition,
        ),
        Chart(
            "conditions",
            title,
            f"{trials}. Bars are {interval_words(findings)}.{some}",
            draw,
            plotting.footnote(results),
        ),
    ]


def repeat_tables(findings: Findings) -> list[Table]:
    runs: list[Row] = []
    spreads: list[Row] = []
    for result in findings.results:
        counts = result.tally.by_run
        rates = [100 * correct / total for correct, total in counts if total]
        spread: dict[str, Cell] = {
            "runs": len(rates),
            "mean": marked(np.mean(rates), result.rough) if rates else None,
            "sd": float(np.std(rates, ddof=1)) if len(rates) > 1 else None,
            "min": min(rates, default=None),
            "max": max(rates, default=None),
        }
        spreads += [result.key() | spread] if len(counts) > 1 else []
        for run, (correct, total) in zip(result.entry.candidates[0].runs, counts, strict=True):
            rate = marked(100 * correct / total, result.rough or total < FEW_TRIALS) if total else None
            own = {"correct": correct, "total": total, "accuracy": rate}
            runs.append(result.key() | {"fold": run.fold + 1, "repeat": run.repeat + 1} | own | spread)
    caption = (
        "Accuracy in percent over folds and seeds. Runs share their speakers and much of their speech, "
        "so the spread is no standard error. The CSV lists each run."
    )
    shown = [*findings.key_columns(), "runs", "mean", "sd", "min", "max"]
    headings = {
        "mean": "Mean (%)",
        "sd": "Standard deviation (points)",
        "min": "Lowest (%)",
        "max": "Highest (%)",
    }
    table = Table("repeats", "Folds and repeats", caption, runs, headings, shown, spreads, folded=True)
    return [table] if spreads else []


def choice_table(findings: Findings) -> Table:
    rows: list[Row] = [
        {"system": result.entry.name, "condition": result.entry.condition}
        | {"fold": run.fold + 1, "repeat": run.repeat + 1, "components": choice.components}
        | {"validation_correct": choice.correct, "validation_total": choice.total}
        | {"chosen": "yes" if choice.chosen else "no"}
        for result in findings.where(segment=findings.main_segment)
        for run, choices in zip(result.entry.candidates[0].runs, result.outcome.choices, strict=False)
        for choice in choices
    ]
    return Table(
        "choices",
        "Model sizes chosen on held-out training files",
        "Each size was tried on training files that were held out. The size that got most of them right was "
        "tested, and the smaller won a tie. The CSV has every size.",
        headings={"validation_correct": "Held-out files right", "validation_total": "All held-out files"},
        rows=rows,
        shown=[
            *findings.key_columns()[:-1],
            "fold",
            "repeat",
            "components",
            "validation_correct",
            "validation_total",
        ],
        excerpt=[row for row in rows if row["chosen"] == "yes"],
    )
