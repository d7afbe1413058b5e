"""Run with `pytest -s`, these print the coverage that docs/reference/statistics.md gives."""

import numpy as np
import pytest
from scipy.stats import binom

from voxflow.evaluation.intervals import accuracy_intervals, difference_intervals

STUDIES = 1000


def interval(correct, total, confidence=0.95):
    return accuracy_intervals(np.array([correct]), np.array([total]), confidence=confidence)[0]


@pytest.mark.parametrize(("hits", "speakers"), [(8, 16), (15, 16), (1, 7), (614, 630)])
@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_one_trial_a_speaker_gives_the_mid_p_interval(hits, speakers, confidence):
    limits = interval(np.arange(speakers) < hits, np.ones(speakers, int), confidence)
    tails = binom.sf(hits, speakers, limits) + binom.pmf(hits, speakers, limits) / 2
    np.testing.assert_allclose(tails, [(1 - confidence) / 2, (1 + confidence) / 2], atol=0.012)


@pytest.mark.parametrize("trials", [1, 500])
def test_all_right_or_all_wrong_does_not_collapse(trials):
    total = np.full(16, trials)
    assert interval(total, total) == pytest.approx([0.05 ** (1 / 16), 1], abs=0.01)
    assert interval(0 * total, total) == pytest.approx([0, 1 - 0.05 ** (1 / 16)], abs=0.01)


def test_repeating_every_trial_adds_no_certainty():
    correct, total = np.array([3, 4, 1, 4, 2]), np.full(5, 4)
    np.testing.assert_allclose(interval(100 * correct, 100 * total), interval(correct, total), atol=1e-6)


def test_order_untested_speakers_and_other_rows_change_nothing():
    correct, total = np.array([[3, 0, 4, 1], [0] * 4, [1] * 4]), np.array([[4, 0, 4, 4], [0] * 4, [2] * 4])
    limits = accuracy_intervals(correct, total, confidence=0.95)
    np.testing.assert_allclose(limits[0], interval([1, 3, 4], [4, 4, 4]), atol=1e-6)
    assert np.isnan(limits[1]).all()


def single(rate):
    return lambda rng, shape: (rng.random(shape) < rate, np.ones(shape, int), rate)


def windows(rate):
    """200 to 800 windows a speaker, whose own rate is drawn from a wide beta distribution."""

    def draw(rng, shape):
        total = rng.integers(200, 800, shape)
        return rng.binomial(total, rng.beta(4 * rate, 4 * (1 - rate), shape)), total, rate

    return draw


def goats(rng, shape):
    """One speaker in twenty gets 30% right, and the rest 99.5%."""
    total = rng.integers(200, 800, shape)
    return (
        rng.binomial(total, np.where(rng.random(shape) < 0.05, 0.3, 0.995)),
        total,
        0.05 * 0.3 + 0.95 * 0.995,
    )


POPULATIONS = {
    "one trial, 70%": single(0.7),
    "one trial, 97%": single(0.97),
    "windows, 70%": windows(0.7),
    "windows, 97%": windows(0.97),
    "windows, goats": goats,
}


@pytest.mark.parametrize("speakers", [7, 16, 125, 630])
@pytest.mark.parametrize("population", POPULATIONS)
def test_coverage(population, speakers):
    correct, total, truth = POPULATIONS[population](np.random.default_rng(speakers), (STUDIES, speakers))
    low, high = accuracy_intervals(correct.astype(int), total, confidence=0.95).T
    coverage = np.mean((low <= truth) & (truth <= high))
    print(f"{population}, {speakers} speakers: {100 * coverage:.1f}%, width {100 * np.mean(high - low):.1f}")
    assert coverage >= 0.93
    if speakers == 630:
        assert coverage <= 0.98, "with many speakers an interval must not be needlessly wide"


@pytest.mark.parametrize("speakers", [16, 125])
def test_coverage_of_a_difference(speakers):
    rng, total, covered = np.random.default_rng(1), np.full(speakers, 20), []
    for _ in range(400):
        ease = rng.beta(6, 2, speakers)
        correct = rng.binomial(total, [ease, 0.9 * ease]).astype(float)
        ((low, high),) = difference_intervals(correct, total, np.array([[0, 1]]), confidence=0.95)
        covered.append(low <= 0.075 <= high)
    print(f"difference, {speakers} speakers: {100 * np.mean(covered):.1f}%")
    assert np.mean(covered) >= 0.93
    assert speakers < 125 or low > 0
