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


def threshold_with(count, *, harder_by):
    """At 1 s and 5%, among strangers whose usual lead is 3."""
    raised = [*harder_by, *[0] * (count - len(harder_by))]
    drawn = strangers(count, np.random.default_rng(0))
    leads = [[own + 3 + more for own in each] for each, more in zip(drawn, raised, strict=True)]
    return threshold(thresholds(leads, seconds=[60] * count), seconds=1, false_accept=0.05)


def test_among_few_strangers_the_third_hardest_sets_the_threshold():
    assert threshold_with(11, harder_by=[12, 12, 9]) == pytest.approx(1.1 * (12 + 1.645), abs=0.15)


@pytest.mark.parametrize(("count", "harder_by"), [(8, 2), (8, 12), (20, 2), (40, 12)])
def test_one_pair_of_alike_voices_moves_no_threshold(count, harder_by):
    expected = threshold_with(count, harder_by=[])
    assert threshold_with(count, harder_by=[harder_by] * 2) == pytest.approx(expected, abs=0.1)


def test_among_many_look_alikes_are_not_all_taken_for_second_names():
    assert threshold_with(40, harder_by=[12] * 6) > 12


def test_only_durations_with_enough_audio_get_a_threshold():
    assert list(thresholds(strangers(3, np.random.default_rng(0)), seconds=[4] * 3)["seconds"]) == [
        0.25,
        0.5,
        1,
    ]
    assert thresholds(strangers(3, np.random.default_rng(0)), seconds=[0.5] * 3) == {}
