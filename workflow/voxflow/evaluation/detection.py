"""Accepting or rejecting a score: the trade between misses and false accepts."""

from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float64, Floats


class ErrorCurve(NamedTuple):
    """Shares at each corner of the trade-off, from the lowest threshold to the highest."""

    false_accepts: Float64
    misses: Float64


def error_curve(targets: Floats, impostors: Floats) -> ErrorCurve:
    """A target without a finite score is missed at every threshold. Impostor scores must not be NaN."""
    scored, impostors = np.sort(targets[np.isfinite(targets)]), np.sort(impostors)
    thresholds = np.unique(scored)

    def rejected(scores: Floats) -> Float64:
        """Below every threshold, then at and just above each, then above all."""
        sides = [np.searchsorted(scores, thresholds, side) for side in ("left", "right")]
        return np.concatenate([[0], np.column_stack(sides).ravel(), [len(scores)]])

    unscored = len(targets) - len(scored)
    return ErrorCurve(1 - rejected(impostors) / len(impostors), (unscored + rejected(scored)) / len(targets))


def equal_error_rate(curve: ErrorCurve) -> float:
    """Where the curve's convex hull has as many misses as false accepts.

    That is the least error rate under the most unlucky prior, which is found by bisection.
    """
    gaps, low, high = curve.misses - curve.false_accepts, 0.0, 1.0
    for _ in range(45):
        prior = (low + high) / 2
        errors = curve.false_accepts + prior * gaps
        low, high = (prior, high) if gaps[errors.argmin()] > 0 else (low, prior)
    return round(float(errors.min()), 12)


def detection_costs(misses: Float64, false_accepts: Float64, *, target_prior: float) -> Float64:
    """The expected cost with unit costs, over that of the better of always and never accepting."""
    return (target_prior * misses + (1 - target_prior) * false_accepts) / min(target_prior, 1 - target_prior)


def min_detection_cost(curve: ErrorCurve, *, target_prior: float) -> float:
    return float(detection_costs(curve.misses, curve.false_accepts, target_prior=target_prior).min())


def actual_detection_cost(targets: Float64, impostors: Float64, *, target_prior: float) -> float:
    """Of log-likelihood ratios, at the threshold that Bayes's rule sets beforehand."""
    threshold = np.log((1 - target_prior) / target_prior)
    misses, false_accepts = np.mean(targets < threshold), np.mean(impostors >= threshold)
    return float(detection_costs(np.array(misses), np.array(false_accepts), target_prior=target_prior))


def hit_rate_at(curve: ErrorCurve, *, false_accepts: float) -> float:
    """The largest share of targets accepted with at most this share of false accepts."""
    return float(1 - curve.misses[curve.false_accepts <= false_accepts + 1e-12].min())


def thinned(curve: ErrorCurve, *, points: int) -> ErrorCurve:
    """About `points` corners for drawing, dense at both ends, where the axes of a DET plot stretch."""
    count = len(curve.misses)
    if count <= points:
        return curve
    steps = np.geomspace(1, count / 2, points // 2).astype(int) - 1
    kept = np.union1d(steps, count - 1 - steps)
    return ErrorCurve(curve.false_accepts[kept], curve.misses[kept])
