"""Comparing phonetic classes and single phones, and how much speech each really had."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from matplotlib.figure import Figure

from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display import plotting
from voxflow.report.display.accuracy import FIGURES, interval_words
from voxflow.report.document import Block, Cell, Chart, Row, Table
from voxflow.report.wording import segment_phrase

MOST_PANELS = 8
_MOST_OPEN_ROWS = 30
_SIDES = {"train_s": "Training", "test_s": "Test"}
Family = list[Result]


def achieved(result: Result) -> dict[str, Cell]:
    """Mean seconds of frames that a speaker had."""
    return {
        "train_s": float(result.outcome.train_s.mean()),
        "test_s": float(np.nanmean(result.outcome.test_s)),
    }


def _families(results: Sequence[Result], *, free: Sequence[str] = ()) -> list[Family]:
    """Systems that are equal but for their class and the `free` limits.

    A group in which each class stands once is a family too, although its model sizes may differ.
    """
    counts = Counter((r.entry.system.group, r.entry.system.phone_class) for r in results)
    mixed = {group for (group, _), count in counts.items() if count > 1 or not group}
    found: dict[str, Family] = {}
    for result in results:
        system = result.entry.system
        model = system.model.unsized() if system.group not in mixed or system.choose else system.model
        common = system.model_copy(
            update={"phone_class": "", "limit": system.limit.without(free), "model": model}
        )
        found.setdefault(common.model_dump_json(), []).append(result)
    return list(found.values())


def _title(family: Family, families: Sequence[Family], titles: Mapping[str, str]) -> str:
    """The group, and the words that all the names share, if the group alone would not tell it from others."""
    group = family[0].entry.system.group
    if group and sum(own[0].entry.system.group == group for own in families) == 1:
        return titles.get(group, group)
    names = [result.entry.name.split() for result in family]
    classes = {result.entry.system.phone_class for result in family}
    common = " ".join(word for word in names[0] if word not in classes and all(word in own for own in names))
    return ": ".join(filter(None, [titles.get(group, group), common]))


def _cut_short(count: int) -> str:
    return f" The first {MOST_PANELS} of {count} comparisons are drawn." if count > MOST_PANELS else ""


def _class_chart(families: list[Family], caption: str, titles: Mapping[str, str]) -> Chart:
    shown = families[:MOST_PANELS]
    numbers = plotting.class_numbers([r.entry.system.phone_class for family in shown for r in family])
    labels = {name: plotting.short(name, 16) for name in numbers}

    def draw(figure: Figure) -> None:
        columns = min(2, len(shown))
        heights = [0.24 * max(map(len, shown[k : k + columns])) for k in range(0, len(shown), columns)]
        left_in = plotting.label_room_in([*labels.values()])
        grid = plotting.panels(figure, heights, columns=columns, count=len(shown), left_in=left_in)
        lowest = plotting.lowest_limit([result for family in shown for result in family])
        for axes, family in zip(grid, shown, strict=True):
            family = sorted(family, key=lambda result: -np.nan_to_num(result.tally.rate))
            names = [result.entry.system.phone_class for result in family]
            for place, (name, result) in enumerate(zip(names, family, strict=True)):
                style = plotting.series_style(numbers[name]) | {"marker": "o", "markersize": 5}
                plotting.plot_accuracy(axes, [place], [result], style, horizontal=True)
            axes.set_yticks(range(len(names)), [labels[name] for name in names])
            axes.set_ylim(len(names) - 0.5, -0.5)
            plotting.percent_axis(axes, lowest=lowest, horizontal=True)
            plotting.titled(axes, _title(family, shown, titles))

    return Chart(
        "classes",
        "Accuracy by phonetic class",
        caption + _cut_short(len(families)),
        draw,
        plotting.footnote(chain(*shown)),
    )


def _duration_chart(side: str, families: list[Family], caption: str, titles: Mapping[str, str]) -> Chart:
    shown = families[:MOST_PANELS]
    numbers = plotting.class_numbers([r.entry.system.phone_class for family in shown for r in family])
    styles = {name: plotting.series_style(number) for name, number in numbers.items()}

    def draw(figure: Figure) -> None:
        columns = min(2, len(shown))
        heights = [2.1] * -(-len(shown) // columns)
        grid = plotting.panels(figure, heights, columns=columns, count=len(shown), legend=[*styles.items()])
        for axes, family in zip(grid, shown, strict=True):
            for name in dict.fromkeys(result.entry.system.phone_class for result in family):
                own = [result for result in family if result.entry.system.phone_class == name]
                points = sorted((achieved(r)[side], plotting.drawn_rate(r), r.rough) for r in own)
                *place, rough = np.array(points, float).T
                plotting.plot_points(axes, place, rough, styles[name])
            axes.set_xlim(left=0)
            axes.locator_params("x", nbins=5)
            axes.set_xlabel(f"{_SIDES[side]} speech used, mean per speaker (s)")
            plotting.percent_axis(axes)
            plotting.titled(axes, _title(family, shown, titles))

    title = f"Accuracy against {_SIDES[side].lower()} duration"
    return Chart(
        f"duration-{side.removesuffix('_s')}",
        title,
        caption + _cut_short(len(families)),
        draw,
        plotting.footnote(chain(*shown)),
    )


def _duration_table(findings: Findings, results: Sequence[Result]) -> Table:
    rows: list[Row] = []
    for result in results:
        system, outcome = result.entry.system, result.outcome
        hop_s, short = system.frame_s, np.zeros(len(outcome.train_s), bool)
        for limit_s, used_s in (
            (system.limit.train_s, outcome.train_s),
            (system.limit.test_s, outcome.test_s),
        ):
            short |= used_s < hop_s * (round(limit_s / hop_s) - 0.01) if limit_s else False
        limits = {"train_limit_s": system.limit.train_s, "test_limit_s": system.limit.test_s}
        counts = {
            "speakers_under_limit": int(short.sum()),
            "speakers_without_model": int(outcome.unmodelled.sum()),
        }
        rows.append(
            result.key()
            | {"phone_class": system.phone_class}
            | limits
            | achieved(result)
            | counts
            | result.figures()
        )
    return Table(
        "durations",
        "Speech that each system really had",
        "Speech is the mean number of seconds per speaker. A speaker with less than a limit keeps what "
        "there is. "
        f"Accuracy is on {segment_phrase(findings.main_segment)}.",
        rows,
        headings={
            "speakers_under_limit": "Speakers with less than the limit",
            "speakers_without_model": "Speakers without a model",
        },
        shown=[
            *findings.key_columns()[:-1],
            *_SIDES,
            "speakers_under_limit",
            "speakers_without_model",
            *FIGURES[2:],
        ],
        folded=len(rows) > _MOST_OPEN_ROWS,
    )


def class_blocks(findings: Findings, titles: Mapping[str, str]) -> list[Block]:
    """`titles` stand for the names of groups."""
    everything = findings.where(segment=findings.main_segment)
    restricted = [r for r in everything if r.entry.system.needs_labels or r.entry.system.limit.changed()]
    if not restricted:
        return []
    results = [result for result in everything if result.entry.condition == findings.conditions[0]]
    trials = f"On {findings.trials_phrase(results[0])}."
    curves: list[Block] = []
    in_curves = set()
    for side in _SIDES:
        swept = [
            family
            for family in _families(results, free=[side])
            if len({getattr(result.entry.system.limit, side) for result in family}) > 1
        ]
        in_curves |= {result.entry.name for family in swept for result in family}
        caption = f"{trials} Points lie at the duration achieved, so a scarce class stops short of its limit."
        curves += [_duration_chart(side, swept, caption, titles)] if swept else []
    families = [
        own for own in _families([r for r in results if r.entry.name not in in_curves]) if len(own) > 1
    ]
    caption = (
        f"{trials} Bars are {interval_words(findings)}. Classes differ in how much speech they have, "
        "unless a limit evens that out."
    )
    return [
        *([_class_chart(families, caption, titles)] if families else []),
        *curves,
        _duration_table(findings, restricted),
    ]
