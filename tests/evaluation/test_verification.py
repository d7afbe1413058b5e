"""Calibration, Cllr and the intervals that resample speakers, on simulated scores."""

from statistics import NormalDist

import numpy as np
import pytest
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr

from voxflow.base.machine import one_blas_thread
from voxflow.evaluation import calibration, detection
from voxflow.evaluation.detection_intervals import differences, interval, resample
from voxflow.evaluation.scored import ScoredTrials


def simulated(rng, speakers, separations, files=5, own_share=0.5):
    """All pairs of recordings under each system. Scores have a variance of 1, of which speakers bring a
    share."""
    first, second = np.triu_indices(speakers * files, 1)
    a, b = first // files, second // files
    goats, wolves, pairs = (
        rng.normal(size=speakers),
        rng.normal(size=speakers),
        rng.normal(size=2 * (speakers,)),
    )
    theirs = np.where(a == b, goats[a], (wolves[a] + wolves[b]) / 2 + pairs[a, b] / 2**0.5)
    for separation in separations:
        recordings = rng.normal(size=speakers * files)
        noise = (recordings[first] + recordings[second]) / 2 + rng.normal(size=len(a)) / 2**0.5
        scores = separation * (a == b) + own_share**0.5 * theirs + (1 - own_share) ** 0.5 * noise
        yield ScoredTrials.of(scores, a == b, np.array([a, b]))


def figures(trials, speakers):
    curve = detection.error_curve(trials.scores[trials.targets], trials.scores[~trials.targets])
    with one_blas_thread():
        return detection.equal_error_rate(curve), resample(
            trials.thinned(), speakers=speakers, target_prior=0.01
        )


@pytest.mark.parametrize(("speakers", "separation"), [(8, 2.5), (16, 2.5), (16, 4.6)])
def test_the_interval_covers_the_true_rate_and_equal_systems_seldom_differ(speakers, separation):
    rng, truth, rounds = np.random.default_rng(speakers), NormalDist().cdf(-separation / 2), 60
    covered, widths, differed = 0, [], 0
    for _ in range(rounds):
        (rate, draws), (other, others) = (
            figures(own, speakers) for own in simulated(rng, speakers, [separation] * 2)
        )
        low, high = interval(draws.equal_error, rate, speakers=speakers, confidence=0.95)
        covered += low <= truth <= high
        widths.append(high - low)
        both = np.array([rate, other]), np.array([draws.equal_error, others.equal_error])
        differed += differences(*both, np.array([[0, 1]]), speakers=speakers, confidence=0.95).p[0] < 0.05
    assert covered >= 0.9 * rounds
    assert differed <= 0.1 * rounds
    assert np.median(widths) < 2.5 / speakers


def test_a_clearly_worse_system_differs_after_the_adjustment():
    rates, draws = zip(
        *(figures(own, 16) for own in simulated(np.random.default_rng(0), 16, [5, 5, 2])), strict=True
    )
    draws, pairs = np.array([own.equal_error for own in draws]), np.array([[0, 1], [0, 2], [1, 2]])
    found = differences(np.array(rates), draws, pairs, speakers=16, confidence=0.95)
    assert (found.adjusted < 0.05).tolist() == (found.high < 0).tolist() == [False, True, True]
    assert found.adjusted.min() == pytest.approx(3 * found.p.min())


def test_no_error_among_a_few_speakers_still_leaves_doubt():
    rate, draws = figures(next(simulated(np.random.default_rng(0), 6, [50])), 6)
    low, high = interval(draws.equal_error, rate, speakers=6, confidence=0.95)
    assert rate == low == 0
    assert high > 0.05


@pytest.mark.parametrize("decimals", [0, 6])
def test_cllr_and_its_minimum_equal_llrevals(decimals):
    trials = next(simulated(np.random.default_rng(1), 20, [3]))
    trials = trials._replace(scores=(2 * trials.scores - 1).round(decimals))
    _, cllr, least = scoreslabels_2_eer_cllr_mincllr(trials.scores, trials.targets.astype(int))
    assert (calibration.cllr(trials), calibration.min_cllr(trials)) == pytest.approx((cllr, least), abs=1e-6)


def test_calibration_finds_the_true_ratios_and_thinning_hardly_moves_them():
    rng, targets = np.random.default_rng(2), np.arange(105_000) < 5000
    trials = ScoredTrials.of(
        rng.normal(size=len(targets)) + 2 * targets, targets, np.zeros((2, len(targets)), int)
    )
    thinned = trials.thinned()
    assert len(thinned.scores) < 30_000
    assert thinned.counts.sum() == len(targets)
    assert calibration.fit(trials) == pytest.approx((2, -2), abs=0.08)
    assert calibration.fit(thinned) == pytest.approx(calibration.fit(trials), abs=0.001)
    assert calibration.fit(trials._replace(scores=-trials.scores)) is None


def test_trials_without_an_error_give_ratios_no_larger_than_their_number_warrants():
    trials = next(simulated(np.random.default_rng(3), 6, [50]))
    ratios = calibration.fit(trials).ratios(trials.scores)
    assert np.exp(np.median(ratios[trials.targets])) == pytest.approx(trials.targets.sum(), rel=0.1)


def test_a_trials_ratio_across_folds_ignores_all_trials_of_its_speakers():
    trials = next(simulated(np.random.default_rng(4), 12, [3]))
    theirs = (trials.speakers == 7).any(axis=0)
    spoilt = trials._replace(scores=trials.scores + theirs * trials.targets)
    ratios, others = (
        calibration.across_folds(own, trials.scores, trials.speakers) for own in (trials, spoilt)
    )
    assert (ratios[theirs] == others[theirs]).all()
    assert (ratios[~theirs] != others[~theirs]).any()
    few = trials.where((trials.speakers < 3).all(axis=0))
    assert calibration.across_folds(few, few.scores, few.speakers) is None


def test_the_actual_cost_uses_bayess_threshold():
    targets, others = np.log([50, 200, 300, 400]), np.log([1, 2, 3, 4, 150])
    assert detection.actual_detection_cost(targets, others, target_prior=0.01) == pytest.approx(
        1 / 4 + 99 / 5
    )
