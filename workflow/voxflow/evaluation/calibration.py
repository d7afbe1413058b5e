"""From scores to log-likelihood ratios, and how good such ratios are (Brümmer and du Preez 2006)."""

import math
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float64, Ints
from voxflow.evaluation.scored import ScoredTrials

FOLDS = 5


class Calibration(NamedTuple):
    """A natural log-likelihood ratio is `slope` times the score plus `offset`."""

    slope: float
    offset: float

    def ratios(self, scores: Float64) -> Float64:
        """A trial without a score gives no evidence either way."""
        return np.where(np.isfinite(scores), self.slope * scores + self.offset, 0)


def fit(trials: ScoredTrials) -> Calibration | None:
    """Logistic regression in which targets and non-targets weigh the same.

    Each side's labels are doubted as by one more trial of the other kind (Platt 1999). Without that, trials
    with no error among them would give endless ratios. None unless higher scores speak for one speaker.
    """
    trials = trials.where(np.isfinite(trials.scores))
    targets, scores = trials.targets, trials.scores
    counts = np.bincount(targets, trials.counts, 2)
    if not counts.all() or not np.ptp(scores):
        return None
    weights, doubt = trials.counts / counts[targets.astype(int)], 1 / (counts.min() + 2)
    wanted = np.where(targets, 1 - doubt, doubt)
    centre = np.average(scores, weights=weights)
    spread = math.sqrt(np.average((scores - centre) ** 2, weights=weights))
    terms, line = np.array([(scores - centre) / spread, np.ones(len(scores))]), np.zeros(2)
    for _ in range(50):  # Newton's method
        believed = (1 + np.tanh(line @ terms / 2)) / 2
        curvature = terms * (weights * believed * (1 - believed)) @ terms.T
        step = np.linalg.solve(curvature + 1e-12 * np.eye(2), terms @ (weights * (wanted - believed)))
        line += step
        if np.abs(step).max() < 1e-7:
            break
    return Calibration(line[0] / spread, line[1] - line[0] * centre / spread) if line[0] > 0 else None


def across_folds(trials: ScoredTrials, scores: Float64, speakers: Ints) -> Float64 | None:
    """Ratios for `scores`, each fitted on the `trials` that involve neither of its `speakers` (2, scores).

    None where some fold has too few other speakers to learn from.
    """
    ratios, folds = np.zeros(len(scores)), np.sort(speakers % FOLDS, axis=0)
    for first, second in combinations_with_replacement(range(FOLDS), 2):
        if (wanted := (folds[0] == first) & (folds[1] == second)).any():
            enrolled, tested = np.isin(trials.speakers % FOLDS, (first, second))
            if not (calibration := fit(trials.where(~enrolled & ~tested))):
                return None
            ratios[wanted] = calibration.ratios(scores[wanted])
    return ratios


def cllr(ratios: ScoredTrials) -> float:
    """The mean cost of log-likelihood ratios in bits: 0 is perfect, and 1 is what saying nothing costs."""
    costs = np.logaddexp(0, np.where(ratios.targets, -ratios.scores, ratios.scores)) / math.log(2)
    sides = (ratios.targets, ~ratios.targets)
    return float(np.mean([np.average(costs[own], weights=ratios.counts[own]) for own in sides]))


def min_cllr(trials: ScoredTrials) -> float:
    """Cllr after the best mapping that keeps the scores' order, found by pooling adjacent violators."""
    from scipy.optimize import isotonic_regression

    places = np.unique(trials.scores, return_inverse=True)[1]
    totals, hits = (np.bincount(places, own) for own in (trials.counts, trials.counts * trials.targets))
    shares = isotonic_regression(hits / totals, weights=totals).x
    with np.errstate(divide="ignore"):
        ratios = np.log(shares) - np.log1p(-shares) - math.log(hits.sum() / (totals - hits).sum())
    return cllr(trials._replace(scores=ratios[places]))
