"""The DET plot, and the Tippett plot of likelihood ratios."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from voxflow.base.arrays import Float64
from voxflow.evaluation.detection import ErrorCurve
from voxflow.report.display import plotting

Legend = Sequence[tuple[str, dict[str, Any]]]

MOST_CURVES = 6
DET_EDGE = "Rates under 0.05% are drawn at the edge."
_DET_TICKS = np.array([0.1, 1, 5, 20, 50])
_DET_LIMITS = np.array([0.0005, 0.7])


def legend_of(names: Sequence[str]) -> Legend:
    return [(name, plotting.series_style(k, marker=False)) for k, name in enumerate(names)]


def _deviates(shares: Float64) -> list[float]:
    return [NormalDist().inv_cdf(share) for share in np.clip(shares, _DET_LIMITS[0], 1 - 1e-6).tolist()]


def draw_det(axes: Axes, curves: Sequence[ErrorCurve], legend: Legend) -> None:
    low, high = _deviates(_DET_LIMITS)
    axes.plot([low, high], [low, high], color=plotting.GREY, linewidth=0.6)
    for curve, (_, style) in zip(curves, legend, strict=True):
        axes.plot(_deviates(curve.false_accepts), _deviates(curve.misses), **style)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviates(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS])
    axes.set(
        xlim=(low - 0.08, high), ylim=(low - 0.08, high), xlabel="False accepts (%)", ylabel="Misses (%)"
    )
    axes.grid(True)


def draw_tippett(axes: Axes, ratios: Sequence[tuple[Float64, Float64]], legend: Legend) -> None:
    """Each system's natural log ratios of targets and of non-targets, at even steps of rank."""
    axes.axvline(0, color=plotting.GREY, linewidth=0.6)
    for (targets, others), (_, style) in zip(ratios, legend, strict=True):
        shares = np.linspace(0, 100, len(targets))
        axes.plot(targets / math.log(10), shares, "-", color=style["color"])
        axes.plot(others / math.log(10), shares[::-1], "--", color=style["color"])
    axes.set(xlabel="Likelihood ratio (log10)", ylabel="Trials (%)", ylim=(0, 100))
    axes.grid(True)
