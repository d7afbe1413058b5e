import numpy as np
import pytest

from voxflow.system.openset import WINDOWS_S, claim_lead, lead, threshold, thresholds


def test_the_lead_is_over_the_next_three():
    scores = np.array([1.0, 9, 2, 6, 4])
    assert lead(scores[:, None])[0] == claim_lead(scores, 1) == 5
    assert claim_lead(scores, 0) == pytest.approx(1 - 19 / 3)
    assert lead(scores[:2, None])[0] == 8


def strangers(count, rng):
    return [[rng.standard_normal(2000) / np.sqrt(seconds) for seconds in WINDOWS_S] for _ in range(count)]


@pytest.mark.parametrize("seconds", [0.5, 3])
@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_a_threshold_lets_a_little_under_its_share_of_new_strangers_through(seconds, rate):
    rng = np.random.default_rng(0)
    table = thresholds(strangers(30, rng), seconds=[60] * 30)
    fresh = rng.standard_normal(100_000) / np.sqrt(seconds)
    assert np.mean(fresh > threshold(table, seconds=seconds, false_accept=rate)) == pytest.approx(
        rate * (0.6 + 0.4 * rate), rel=0.15
    )


def test_among_few_strangers_the_hardest_sets_the_threshold():
    few = [[leads + 3 for leads in own] for own in strangers(4, np.random.default_rng(0))]
    few[2] = [leads + 5 for leads in few[2]]
    table = thresholds(few, seconds=[60] * 4)
    assert threshold(table, seconds=1, false_accept=0.05) == pytest.approx(8 + 1.645, abs=0.15)


def test_one_person_under_two_names_moves_no_threshold():
    honest = [[leads + 3 for leads in own] for own in strangers(8, np.random.default_rng(0))]
    twins = [[leads + 12 for leads in honest[0]]] * 2
    found, expected = (thresholds(own, seconds=[60] * 8)["leads"] for own in (honest + twins, honest))
    np.testing.assert_array_equal(found, expected)


def test_look_alikes_are_not_all_taken_for_second_names():
    honest = [[leads + 3 for leads in own] for own in strangers(8, np.random.default_rng(0))]
    alike = [[leads + 12 for leads in own] for own in honest[:3]]
    table = thresholds(honest + alike, seconds=[60] * 11)
    assert threshold(table, seconds=1, false_accept=0.05) > 15


def test_only_durations_with_enough_audio_get_a_threshold():
    assert list(thresholds(strangers(3, np.random.default_rng(0)), seconds=[4] * 3)["seconds"]) == [
        0.25,
        0.5,
        1,
    ]
    assert thresholds(strangers(3, np.random.default_rng(0)), seconds=[0.5] * 3) == {}
