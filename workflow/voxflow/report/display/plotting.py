"""The look of every figure, and its two formats. Margins are fixed: layout engines triple the time."""

import io
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from voxflow.report.analysis.findings import Result
from voxflow.report.display import typeface
from voxflow.report.document import Chart
from voxflow.report.rough import MARK
from voxflow.report.wording import printable

WIDTH_IN = 7.0
MOST_SERIES = 14
GREY = "#b8bec6"
# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
HOLLOW = "A hollow point is a rough figure, from few speakers or trials."
MARKED = f"{MARK} marks rough figures, from few speakers or trials."
_MARKERS = "osD^v<>PXph*"
_CLASS_ORDER = ("vowels", "nasals", "semivowels", "fricatives", "stops", "affricates", "all")
_STAMP_IN, _LEGEND_ROW_IN, _CHARACTER_IN = 0.2, 0.165, 0.066
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": [typeface.FAMILY, "DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#666666",
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "voxflow",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}


def short(text: str, most: int = 44) -> str:
    """For a label. The middle goes, since names tend to differ at their ends."""
    text = printable(text).replace("\n", " ")
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"


def label_room_in(labels: Sequence[str]) -> float:
    return 0.2 + _CHARACTER_IN * max(map(len, labels))


def series_style(number: int, *, line: bool = True, marker: bool = True) -> dict[str, Any]:
    dashes = ("-", "--", ":")[number // len(COLOURS) % 3]
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)] if marker else "",
        "linestyle": dashes if line else "",
    }


def spanning[Item](ranked: Sequence[Item], most: int) -> list[Item]:
    """All, or `most` at even steps from the first to the last: the best few alone may all be perfect."""
    return [ranked[k] for k in np.unique(np.linspace(0, len(ranked) - 1, most).round().astype(int))]


def class_numbers(names: Sequence[str]) -> dict[str, int]:
    """A series number for each class; a built-in class has the same one in every figure."""
    names = list(dict.fromkeys(names))
    numbers = {name: _CLASS_ORDER.index(name) for name in names if name in _CLASS_ORDER}
    free = (k for k in range(len(names) + len(_CLASS_ORDER)) if k not in numbers.values())
    return {name: numbers[name] if name in numbers else next(free) for name in names}


def panels(
    figure: Figure,
    heights_in: Sequence[float],
    *,
    columns: int = 1,
    count: int | None = None,
    left_in: float = 0.55,
    below_in: float = 0.45,
    legend: Sequence[tuple[str, dict[str, Any]]] = (),
) -> list[Axes]:
    """Size the figure for rows of these heights. Each panel has its own margins; the legend goes below."""
    labels = [short(label) for label, _ in legend]
    across = max(1, min(len(labels), int(WIDTH_IN / (label_room_in(labels) + 0.28)))) if labels else 1
    title_in = 0.27
    height = sum(title_in + own + below_in for own in heights_in)
    height += _STAMP_IN + -(-len(labels) // across) * _LEGEND_ROW_IN + (0.08 if labels else 0)
    figure.set_size_inches(WIDTH_IN, height)
    found: list[Axes] = []
    top, column_in = height, WIDTH_IN / columns
    for own in heights_in:
        top -= title_in + own
        for column in range(columns):
            if count is None or len(found) < count:
                x, width = column * column_in + left_in, column_in - left_in - 0.18
                axes = figure.add_axes((x / WIDTH_IN, top / height, width / WIDTH_IN, own / height))
                # Placing the labels here saves measuring every tick label at each draw.
                axes.xaxis.set_label_coords(0.5, -(below_in - 0.22) / own)
                axes.yaxis.set_label_coords(-(left_in - 0.19) / width, 0.5)
                found.append(axes)
        top -= below_in
    if labels:
        handles = [Line2D([], [], **style) for _, style in legend]
        anchor = (0.5, (_STAMP_IN - 0.04) / height)
        shown = figure.legend(
            handles, ["x"] * len(labels), loc="lower center", bbox_to_anchor=anchor, ncols=across
        )
        for text, label in zip(shown.get_texts(), labels, strict=True):
            text.set_text(label)  # Given directly, a label that starts with `_` could be dropped.
    return found


def titled(axes: Axes, title: str) -> None:
    """A title made of users' words, shortened to the panel's width."""
    axes.set_title(short(title, int(axes.get_position().width * WIDTH_IN / 0.058)), fontsize=8)


def percent_axis(
    axes: Axes, *, lowest: float = 0, horizontal: bool = False, label: str = "Accuracy (%)"
) -> None:
    """Up to 100, from a round figure under `lowest`."""
    step = next(step for step in (0.5, 1, 2, 5, 10, 20, 25) if 100 - lowest <= 5 * step or step == 25)
    start = max(0, min(100 - 2 * step, lowest // step * step))
    margin, ticks = (100 - start) * 0.04, np.arange(start, 100 + step / 2, step)
    axis, set_limits = (axes.xaxis, axes.set_xlim) if horizontal else (axes.yaxis, axes.set_ylim)
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    set_limits(start - margin, 100 + margin)
    axis.set_label_text(label)
    axis.grid(True)


def drawn_rate(result: Result) -> float:
    return np.nan if result.withheld else 100 * result.tally.rate


def footnote(results: Iterable[Result]) -> str:
    """For a chart that draws these as points."""
    rough = {result.withheld for result in results if result.rough}
    notes = {
        HOLLOW: False in rough,
        "A rate that too few speakers had trials for is left out.": True in rough,
    }
    return " ".join(note for note, applies in notes.items() if applies)


def marked_name(name: str, rough: bool) -> str:
    """For the legend of a curve."""
    return name + MARK if rough else name


def plot_points(axes: Axes, points: Sequence[ArrayLike], rough: ArrayLike, style: dict[str, Any]) -> None:
    """Their x and y. The rough ones are hollow."""
    x, y = np.array(points, float)
    hollow = np.array(rough, bool)
    opened: dict[str, Any] = style | {"markerfacecolor": "white"}
    axes.plot(x, y, **(opened if hollow.all() else style))
    if hollow.any() and not hollow.all():
        axes.plot(x[hollow], y[hollow], **opened)[0].set_linestyle("")


def plot_accuracy(
    axes: Axes,
    places: Sequence[float],
    results: Sequence[Result],
    style: dict[str, Any],
    *,
    horizontal: bool = False,
) -> None:
    """Each result's accuracy at its place, with its interval as a thin bar."""
    rates = [*map(drawn_rate, results)]
    bars = [np.nan if r.withheld else value for r in results for value in (*r.tally.interval, np.nan)]
    step = -1 if horizontal else 1
    axes.plot(*(np.repeat(places, 3), bars)[::step], color=style["color"], linewidth=0.9, alpha=0.55)
    plot_points(axes, (places, rates)[::step], [result.rough for result in results], style)


def lowest_limit(results: Sequence[Result]) -> float:
    return min((own.tally.interval[0] for own in results if own.speakers and not own.withheld), default=0)


def dodged(number: int, count: int) -> float:
    """An offset that keeps the bars of `count` series apart."""
    return (number - (count - 1) / 2) * min(0.12, 0.6 / count)


def render(chart: Chart, stamp: str) -> tuple[bytes, bytes]:
    """SVG for the page and PDF, with no date in either, and whatever the user's matplotlibrc says."""
    typeface.register()
    defaults: dict[Any, Any] = {
        key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
    }
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        figure = Figure()
        chart.draw(figure)
        if text := f"{chart.footnote} {stamp}".strip():
            figure.text(
                0.005,
                0.04 / figure.get_figheight(),
                text,
                fontsize=min(7.5, 950 / len(text)),
                color="#555555",
            )
        svg, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": "voxflow"})
    return svg.getvalue(), pdf.getvalue()
