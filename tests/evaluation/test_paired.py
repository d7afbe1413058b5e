from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from voxflow.evaluation.paired import paired_tests

PAIR = np.array([[0, 1]])


@pytest.mark.parametrize(("wins", "losses"), [(5, 0), (7, 2), (6, 6), (1, 0), (30, 15)])
def test_one_trial_a_speaker_gives_mcnemars_exact_test(wins, losses):
    correct = np.array([[1] * wins + [0] * losses + [1] * 600, [0] * wins + [1] * losses + [1] * 600])
    tolerance = 1e-12 if wins + losses <= 12 else 0.01
    assert paired_tests(correct, PAIR).p[0] == pytest.approx(
        binomtest(wins, wins + losses).pvalue, abs=tolerance
    )


@pytest.mark.parametrize("seed", range(4))
def test_counts_match_scipys_exact_permutation_test(seed):
    correct = np.random.default_rng(seed).integers(300, 400, (2, 9))
    exact = permutation_test(correct, lambda a, b: (a - b).sum(), permutation_type="samples")
    found = paired_tests(correct, PAIR)
    assert found.p[0] == pytest.approx(exact.pvalue)
    assert found.adjusted[0] == pytest.approx(exact.pvalue)


def test_equal_systems_do_not_differ():
    assert [own[0] for own in paired_tests(np.full((2, 20), 7), PAIR)] == [1, 1]


def test_one_speakers_many_windows_are_no_evidence():
    correct = np.full((2, 16), 1000)
    correct[1, 3] = 0
    assert paired_tests(correct, PAIR).p[0] == 1


@pytest.mark.parametrize(("speakers", "trials"), [(16, 200), (125, 1), (125, 200)])
def test_the_adjustment_holds_false_findings_among_equal_systems(speakers, trials):
    rng, pairs, alone, adjusted = np.random.default_rng(0), np.array(list(combinations(range(8), 2))), [], []
    for _ in range(500):
        found = paired_tests(rng.binomial(trials, rng.beta(6, 2, speakers), (8, speakers)), pairs)
        alone.append(found.p <= 0.05)
        adjusted.append((found.adjusted <= 0.05).any())
        assert (found.adjusted >= found.p).all()
    print(f"{speakers} x {trials}: {np.mean(alone):.1%} of pairs, {np.mean(adjusted):.1%} of studies")
    assert np.mean(alone) <= 0.06
    assert 0.01 <= np.mean(adjusted) <= 0.075


def test_a_real_difference_survives_the_adjustment():
    correct = np.random.default_rng(0).binomial(50, [[0.9], [0.8], [0.8]], (3, 30))
    adjusted = paired_tests(correct, np.array([[0, 1], [0, 2], [1, 2]])).adjusted
    assert (adjusted < 0.05).tolist() == [True, True, False]
