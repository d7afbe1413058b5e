"""Trials against a plain loop over windows, on synthetic frames."""

import tracemalloc
from types import SimpleNamespace as Stand

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from voxflow.config.features import Features
from voxflow.config.segment import Segment
from voxflow.config.system import System
from voxflow.features.windows import Extent
from voxflow.models.frame_model import span_means
from voxflow.system import trials as trials_module
from voxflow.system.amounts import at_most
from voxflow.system.decisions import decide
from voxflow.system.enrolment import Steps
from voxflow.system.held import Held
from voxflow.system.impostors import FitCohort
from voxflow.system.norms import impostor_moments, t_norm
from voxflow.system.spans import Timed, without_gaps
from voxflow.system.trained import Heard, TrainedSystem

SPEAKERS = 5
MEANS = np.random.default_rng(0).normal(0, 0.1, (2, SPEAKERS, 3))
"""By stream and speaker; so close together that short windows are often wrong."""
SEGMENTS = [*map(Segment, ["0.01", "0.5", "6", "file", "joined"])]


def speech(speaker, count, *, streams=1, seed=1):
    rng = np.random.default_rng([seed, speaker, count])
    return [rng.normal(MEANS[k, speaker], 1, (count, 3)).astype(np.float32) for k in range(streams)]


def end_to_end(frames, front_end):
    return without_gaps(Features(frames, np.arange(len(frames))), front_end)


def scorer_of(*, norm="none", weights=(1,), speakers=SPEAKERS, **settings):
    fuse = {str(k): {"weight": w} for k, w in enumerate(weights)} if len(weights) > 1 else {}
    system, names = System(norm=norm, fuse=fuse, **settings).for_rates([16000]), [*"abcde"[:speakers]]
    halves = {"weights": np.full(2, 0.5), "variances": np.ones((2, 3))}
    models = [
        [Held(halves | {"means": np.array([m, m])}) for m in MEANS[: len(weights), s]]
        for s in range(speakers)
    ]
    steps = Steps([None] * len(weights), models)
    if norm in ("z", "s"):
        lent = {
            name: [
                Stand(joined=lambda x=x: Features(x, np.arange(len(x))))
                for x in speech(s, 1000, streams=len(weights), seed=2)
            ]
            for s, name in enumerate(names)
        }
        steps.cohort = Held(FitCohort(system, system.front_ends(), names, steps, lent).arrays())
    return TrainedSystem(system, names, [steps.load()])


def run_trials(trained, files, *, truth, segments, join):
    """Of recordings that have a frame every 10 ms."""
    heard = [Heard(0, [*map(end_to_end, own, trained.system.front_ends(), strict=True)]) for own in files]
    extents = [Extent(len(own[0]) / 100) for own in files]
    found = trials_module.run_trials(trained, heard, extents, truth=truth, segments=segments, join=join)
    decisions = {segment: own.decisions for segment, own in found.items()}
    return Stand(decisions=decisions, scores={s: own.scores for s, own in found.items() if s.whole})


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
    spans = np.array(
        [(t, t + length) for length in lengths for t in range(count - length + 1)] + [(0, count)]
    )
    order = np.argsort(spans[:, 1], kind="stable")
    blocks = [own for own in np.split(spans[order], np.sort(rng.integers(0, len(spans), 5))) if len(own)]
    batches = np.split(scores, np.sort(rng.integers(0, count, rng.integers(9))), axis=1)
    found = np.hstack([*span_means(iter(batches), blocks, speakers=speakers)])
    expected = np.hstack([window_means(scores.astype(float), length) for length in [*lengths, count]])
    assert_allclose(found, expected[:, order], rtol=1e-10)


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
    nobody = run_trials(scorer_of(speakers=0), files, truth=None, segments=SEGMENTS, join=join)
    for segment in SEGMENTS:
        for trials in (alone, nobody):
            assert_array_equal(trials.decisions[segment]["file"], modelled.decisions[segment]["file"])
            assert set(trials.decisions[segment]["rank"]) == {0}
        assert set(nobody.decisions[segment]["decision"]) == {-1}
    assert np.isnan(alone.scores["file"][:, 0]).all()
    assert alone.scores["file"].shape == modelled.scores["file"].shape


def test_the_cohort_is_everyone_or_an_even_sample():
    assert list(at_most(300, range(300))) == list(range(300))
    assert list(at_most(300, range(630))) == list(range(0, 630, 3))


def test_streams_of_other_framings_are_fused_on_the_frames_in_each_span():
    trained, (fine, coarse) = scorer_of(weights=(0.7, 2)), speech(1, 300, streams=2)
    streams = [
        Timed(fine, 0.016 + np.arange(300) / 100, 0.01),
        Timed(coarse[:80], 0.02 + np.arange(80) / 40, 0.025),
    ]
    found = trained.score(Heard(0, streams), np.array([[0.5, 1], [0.02, 0.07], [2.5, 3], [7, 8]]))
    first, second = (
        norm.logpdf(x[None], means[:, None]).sum(axis=2)
        for x, means in zip((fine, coarse), MEANS, strict=True)
    )
    assert_allclose(
        found[:, 0], 0.7 * first[:, 49:99].mean(axis=1) + 2 * second[:, 20:40].mean(axis=1), atol=1e-4
    )
    assert_allclose(found[:, 1], 0.7 * first[:, 1:6].mean(axis=1) + 2 * second[:, :2].mean(axis=1), atol=1e-4)
    assert_allclose(found[:, 2], 0.7 * first[:, 249:299].mean(axis=1), atol=1e-4)
    assert np.isnan(found[:, 3]).all()


def test_windows_of_kept_frames_pass_over_what_was_dropped():
    trained, (frames,) = scorer_of(features={"silence": "remove"}), speech(2, 120)
    centres_s = 0.016 + np.sort(np.random.default_rng(0).permutation(400)[:120]) / 100
    heard, segment = Heard(0, [Timed(frames, centres_s, 0.01)]), Segment("0.5")
    found = trials_module.run_trials(trained, [heard], [Extent(4.1)], truth=2, segments=[segment], join=False)
    expected = window_means(naive_frame_scores([frames], (1,)), 50).argmax(axis=0)
    assert_array_equal(found[segment].decisions["decision"], expected)


def test_memory_does_not_grow_with_the_number_or_length_of_recordings(monkeypatch):
    monkeypatch.setattr(trials_module, "_BLOCK_SCORES", 1)
    system, model = (
        System().for_rates([16000]),
        {"weights": np.ones(1), "means": MEANS[0, :1], "variances": np.ones((1, 3))},
    )
    trained = TrainedSystem(system, [""] * 500, [Steps([None], [[Held(model)]] * 500).load()])

    def peak(files, frames):
        tracemalloc.start()
        run_trials(
            trained, [speech(0, frames)] * files, truth=0, segments=SEGMENTS[1:2] + SEGMENTS[3:], join=False
        )
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(1, 100)
    assert max(peak(20, 1024)[0], peak(1, 20480)[0]) < 2 * peak(1, 1024)[0]


def test_adaptive_norms_take_the_highest_of_the_cohort():
    scores = np.random.default_rng(0).normal(size=(9, 20))
    best = np.array([np.sort(np.delete(scores, row, axis=0), axis=0)[-3:] for row in range(9)])
    np.testing.assert_allclose(t_norm(scores, top=3), (scores - best.mean(axis=1)) / best.std(axis=1))
    np.testing.assert_allclose(t_norm(scores, top=50), t_norm(scores))
    impostor = np.arange(20) % 9 != np.arange(9)[:, None]
    best = np.array([np.sort(own[others])[-3:] for own, others in zip(scores, impostor, strict=True)])
    found = impostor_moments(scores, impostor=impostor, top=3)
    np.testing.assert_allclose(found, [best.mean(axis=1), best.std(axis=1)])
