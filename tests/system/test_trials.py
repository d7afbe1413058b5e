"""Trials against a plain loop over windows, on synthetic frames."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from voxflow.config.system import System
from voxflow.system.decisions import decide
from voxflow.system.norms import t_norm
from voxflow.system.trained import Enrolled, SystemScorer, cohort_speakers, fit_cohort
from voxflow.system.trials import run_trials, unscored_trials
from voxflow.system.windows import SlidingWindows

SPEAKERS = 5
MEANS = np.random.default_rng(0).normal(0, 0.1, (2, SPEAKERS, 3))
"""By stream and speaker; so close together that short windows are often wrong."""
SEGMENTS = ["0.01", "0.5", "6", "file", "joined"]


def speech(speaker, count, *, streams=1, seed=1):
    rng = np.random.default_rng([seed, speaker, count])
    return [rng.normal(MEANS[k, speaker], 1, (count, 3)).astype(np.float32) for k in range(streams)]


def scorer_of(*, norm="none", weights=(1,), speakers=SPEAKERS):
    fuse = {str(k): {"weight": w} for k, w in enumerate(weights)} if len(weights) > 1 else {}
    system = System(norm=norm, fuse=fuse)
    halves = {"weights": np.full(2, 0.5), "variances": np.ones((2, 3))}
    enrolled = [
        [
            Enrolled([halves | {"means": np.array([m, m])} for m in own[:speakers]], {})
            for own in MEANS[: len(weights)]
        ]
    ]
    scorer = SystemScorer(system, enrolled, {})
    if norm in ("z", "s"):
        lent = [(s, speech(s, 1000, streams=len(weights), seed=2)) for s in range(speakers)]
        scorer = SystemScorer(system, enrolled, fit_cohort(scorer, [lent]))
    return scorer


def naive_frame_scores(frames, weights):
    streams = zip(weights, frames, MEANS, strict=False)
    return sum(w * norm.logpdf(x[None], means[:, None]).sum(axis=2) for w, x, means in streams)


def naive_t(scores):
    others = [np.delete(scores, s, axis=0) for s in range(len(scores))]
    return np.array([(own - o.mean(axis=0)) / o.std(axis=0) for own, o in zip(scores, others, strict=True)])


def naive_normalized(means, kind, weights):
    lent = [
        naive_frame_scores(speech(s, 1000, streams=len(weights), seed=2), weights) for s in range(SPEAKERS)
    ]
    trials = np.array([own[:, :900].reshape(SPEAKERS, 3, 300).mean(axis=2) for own in lent])
    impostors = [np.delete(trials[:, s], s, axis=0) for s in range(SPEAKERS)]
    z = np.array([(own - i.mean()) / i.std() for own, i in zip(means, impostors, strict=True)])
    return {"none": means, "z": z, "t": naive_t(means), "s": (z + naive_t(means)) / 2}[kind]


def window_means(scores, length):
    means = [scores[:, t : t + length].mean(axis=1) for t in range(scores.shape[1] - length + 1)]
    return np.reshape(means, (-1, len(scores))).T


@pytest.mark.parametrize("seed", range(20))
def test_window_sums_do_not_depend_on_the_batches(seed):
    rng = np.random.default_rng(seed)
    speakers, count = rng.choice([1, 4, 1100]), rng.integers(1, 400)
    lengths = [1, count, count + 1, *rng.integers(1, count + 1, 2)][seed % 4 :]
    scores = rng.normal(-1e4, 10, (speakers, count)).astype(np.float32)
    windows, found = SlidingWindows(speakers=speakers, lengths=lengths), [[scores[:, :0]] for _ in lengths]
    for batch in np.split(scores, np.sort(rng.integers(0, count, rng.integers(9))), axis=1):
        for k, block in windows.add(np.ascontiguousarray(batch)):
            found[k].append(block)
    for length, blocks in zip(lengths, found, strict=True):
        assert_allclose(np.hstack(blocks), length * window_means(scores.astype(float), length), rtol=1e-10)


@pytest.mark.parametrize("truth", [0, 3, 6, None])
def test_ranks_follow_a_stable_sort_so_that_a_tie_has_one_winner(truth):
    scores = np.random.default_rng(0).integers(-3, 0, (7, 500)).astype(float)
    order = np.argsort(-scores, axis=0, kind="stable")
    winners, ranks = decide(scores, truth=truth)
    assert_array_equal(winners, order[0])
    assert_array_equal(ranks, 0 if truth is None else 1 + (order == truth).argmax(axis=0))


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("kind", ["none", "z", "t", "s"])
@pytest.mark.parametrize("weights", [(1,), (0.7, 2)], ids=["single", "fused"])
def test_every_trial_is_decided_as_by_the_formulas(join, kind, weights):
    counts = [30, 1100, 49, 50, 1, 620]
    files = [speech(2, count, streams=len(weights)) for count in counts]
    trials = run_trials(scorer_of(norm=kind, weights=weights), files, truth=2, segments=SEGMENTS, join=join)
    raw = [naive_frame_scores(frames, weights) for frames in files]
    expected = {
        "file": np.transpose([r.mean(axis=1) for r in raw]),
        "joined": np.hstack(raw).mean(1)[:, None],
    }
    for segment, length in [("0.01", 1), ("0.5", 50), ("6", 600)]:
        expected[segment] = np.hstack([window_means(r, length) for r in ([np.hstack(raw)] if join else raw)])
        owners = [np.full(count, k) for k, count in enumerate(counts)]
        ends = [own[length - 1 :] for own in ([np.concatenate(owners)] if join else owners)]
        assert_array_equal(trials.decisions[segment]["file"], np.concatenate(ends))
    for segment, means in expected.items():
        scores, records = naive_normalized(means, kind, weights), trials.decisions[segment]
        clear = np.diff(np.sort(scores, axis=0), axis=0).min(axis=0) > 1e-4
        assert clear.mean() > 0.9
        assert_array_equal(records["decision"][clear], scores.argmax(axis=0)[clear])
        assert_array_equal(records["rank"][clear], 1 + (scores > scores[2]).sum(axis=0)[clear])
        if segment in trials.scores:
            others = np.delete(scores, 2, axis=0)
            assert_allclose(trials.scores[segment].T, [scores[2], others.max(axis=0), *others], atol=1e-3)


def test_t_norm_is_precise_far_from_zero_and_finite_without_spread():
    scores = np.random.default_rng(0).normal(-1e6, 1, (3, 50))
    assert_allclose(t_norm(scores), naive_t(scores), rtol=1e-5)
    assert_array_equal(t_norm(np.ones((3, 2))), 0)


@pytest.mark.parametrize("kind", ["none", "z", "t", "s"])
def test_a_trial_without_frames_is_a_miss_even_for_the_first_speaker(kind):
    trials = run_trials(scorer_of(norm=kind), [speech(0, 0)] * 2, truth=0, segments=SEGMENTS, join=True)
    assert trials.decisions["file"].tolist() == [(0, -1, 0), (1, -1, 0)]
    assert trials.decisions["joined"].tolist() == [(0, -1, 0)]
    assert len(trials.decisions["0.01"]) == 0
    assert np.isnan(trials.scores["file"]).all()


def test_an_empty_file_spoils_no_other_trial():
    trials = run_trials(scorer_of(), [speech(3, 0), speech(3, 5000)], truth=3, segments=SEGMENTS, join=False)
    assert trials.decisions["file"].tolist() == [(0, -1, 0), (1, 3, 1)]
    assert trials.decisions["joined"].tolist() == [(0, 3, 1)]


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("speakers", [1, SPEAKERS])
def test_speakers_without_models_take_the_same_trials_and_miss_them(join, speakers):
    files, scorer = [speech(0, count) for count in (30, 0, 30, 700)], scorer_of(speakers=speakers)
    modelled, alone = (run_trials(scorer, files, truth=t, segments=SEGMENTS, join=join) for t in (0, None))
    nobody = unscored_trials(scorer.system, files, segments=SEGMENTS, join=join)
    for segment in SEGMENTS:
        for trials in (alone, nobody):
            assert_array_equal(trials.decisions[segment]["file"], modelled.decisions[segment]["file"])
            assert set(trials.decisions[segment]["rank"]) == {0}
        assert set(nobody.decisions[segment]["decision"]) == {-1}
    assert np.isnan(alone.scores["file"][:, 0]).all()
    assert alone.scores["file"].shape == modelled.scores["file"].shape


def test_the_cohort_is_everyone_or_an_even_sample():
    assert list(cohort_speakers(300)) == list(range(300))
    assert list(cohort_speakers(630)) == list(range(0, 630, 3))
