from itertools import combinations

import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer
from sklearn.metrics import roc_curve, top_k_accuracy_score

from voxflow.evaluation import detection
from voxflow.evaluation.ranks import cumulative_match, population_accuracy


@pytest.fixture
def trials():
    """Scores (trials, speakers) in which speaker 0 is the true one, and the counts of its ranks."""
    scores = np.random.default_rng(0).normal([1] + [0] * 7, 1, (200, 8))
    return scores, np.bincount((scores >= scores[:, :1]).sum(axis=1), minlength=9)


def test_cumulative_match_is_scikit_learns_top_k(trials):
    scores, counts = trials
    expected = [top_k_accuracy_score([0] * 200, scores, k=k, labels=range(8)) for k in range(1, 8)]
    np.testing.assert_allclose(cumulative_match(counts), [*expected, 1])


def test_population_accuracy_is_the_mean_over_every_population(trials):
    scores, counts = trials
    expected = [
        np.mean(
            [scores[:, [0, *others]].argmax(axis=1) == 0 for others in combinations(range(1, 8), size - 1)]
        )
        for size in range(1, 9)
    ]
    np.testing.assert_allclose(population_accuracy(counts, np.arange(1, 9)), expected)


def test_trials_without_a_rank_are_misses_everywhere():
    counts = np.array([1, 3, 0, 0])
    assert cumulative_match(counts).tolist() == [0.75] * 3
    assert population_accuracy(counts, np.array([2, 3])).tolist() == [0.75] * 2


@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("seed", range(4))
def test_detection_figures_match_llreval_and_scikit_learn(seed, decimals):
    rng = np.random.default_rng(seed)
    targets, impostors = (
        rng.normal(*own).round(decimals).astype(np.float32) for own in ((2, 1, 60), (0, 1, 900))
    )
    false_accepts, hits, _ = roc_curve([1] * 60 + [0] * 900, [*targets, *impostors], drop_intermediate=False)
    curve = detection.error_curve(targets, impostors)
    eer = tarnon_2_eer(targets.astype(float), impostors.astype(float))
    assert detection.equal_error_rate(curve) == pytest.approx(eer, abs=1e-5)
    for prior in (0.01, 0.5, 0.9):
        cost = (prior * (1 - hits) + (1 - prior) * false_accepts).min() / min(prior, 1 - prior)
        assert detection.min_detection_cost(curve, target_prior=prior) == pytest.approx(cost)
    for share in (0.01, 0.05, 0.1):
        assert detection.hit_rate_at(curve, false_accepts=share) == pytest.approx(
            hits[false_accepts <= share].max()
        )


@pytest.mark.parametrize(
    ("targets", "eer"),
    [([5, 6], 0), ([-5, -6], 0.5), ([5, 6, 7, np.nan], 0.25), ([np.nan], 1), ([1, 1], 0.4)],
)
def test_equal_error_rate_at_the_extremes(targets, eer):
    curve = detection.error_curve(np.float32(targets), np.float32([0, 1, 2]))
    assert detection.equal_error_rate(curve) == pytest.approx(eer)


def test_thinning_keeps_both_ends():
    rng = np.random.default_rng(0)
    curve = detection.error_curve(rng.normal(1, 1, 5000), rng.normal(0, 1, 5000))
    thin = detection.thinned(curve, points=100)
    assert len(thin.misses) <= 100
    assert (thin.misses[[0, -1]].tolist(), thin.false_accepts[[0, -1]].tolist()) == ([0, 1], [1, 0])
