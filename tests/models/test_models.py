"""LBG, EM and frame scores against scikit-learn, scipy and the formulas, on synthetic frames."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from voxflow.config.model import Model
from voxflow.system.steps import TrainSpeaker

FORMS = ["diagonal", "full"]


def cloud(count=1500, *, width=6, seed=0, offset=0):
    """Five overlapping, correlated clusters."""
    rng = np.random.default_rng(seed)
    frames = rng.normal(0, 2, (5, width))[rng.integers(5, size=count)] + rng.normal(size=(count, width))
    return (frames @ (np.eye(width) + rng.normal(0, 0.15, (width, width))) + offset).astype(np.float32)


def train(frames, *, speaker="a", seed=0, **settings):
    return TrainSpeaker(Model(**settings), speaker, [], None, seed).fit(frames, {})


def codebook(frames, size, **settings):
    return train(frames, kind="vq", components=size, **settings)["codebook"]


def scores(speakers, frames, **settings):
    return Model(**settings).frame_scorer(speakers, background={})(frames)


def spreads(mixture):
    return mixture["covariances" if "covariances" in mixture else "variances"]


def naive_likelihoods(mixture, frames):
    parts = zip(mixture["weights"], mixture["means"], spreads(mixture), strict=True)
    return logsumexp([np.log(w) + multivariate_normal(m, c).logpdf(frames) for w, m, c in parts], axis=0)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 6, 7, 32, 33])
@pytest.mark.parametrize("width", [1, 6, 13])
def test_each_codeword_of_any_size_is_the_mean_of_its_cell(size, width):
    frames = cloud(700, width=width)
    words = codebook(frames, size, lbg_tolerance=0)
    cells = cdist(frames, words).argmin(axis=1)
    assert len(set(cells)) == len(words) == size
    assert_allclose(words, [frames[cells == k].mean(axis=0) for k in range(size)], atol=1e-4)


def test_lbg_takes_the_steps_of_a_plain_implementation():
    from sklearn.cluster import KMeans

    frames = cloud().astype(np.float64)
    words, cells = frames.mean(axis=0, keepdims=True), np.zeros(len(frames), int)
    for size in (2, 4, 8):
        spreads = np.array([frames[cells == k].std(axis=0) for k in range(len(words))])
        steps = 0.8 * spreads * (spreads == spreads.max(axis=1, keepdims=True))
        words = np.vstack([words - steps, words + steps])
        if size == 8:
            words = KMeans(size, init=words, tol=0).fit(frames).cluster_centers_
        for _ in range(2):
            cells = cdist(frames, words).argmin(axis=1)
            words = np.array([frames[cells == k].mean(axis=0) for k in range(size)])
    assert cdist(words, codebook(cloud(), 8, lbg_tolerance=0)).min(axis=1).max() < 1e-4


@pytest.mark.parametrize("size", [5, 32])
def test_lbg_is_nearly_as_good_as_restarted_k_means(size):
    from sklearn.cluster import KMeans

    distortion = cdist(cloud(), codebook(cloud(), size), "sqeuclidean").min(axis=1).sum()
    assert distortion < 1.15 * KMeans(size, n_init=3, random_state=0).fit(cloud()).inertia_


@pytest.mark.parametrize(("distinct", "copies", "size"), [(1, 40, 8), (3, 20, 8), (8, 50, 8), (13, 1, 13)])
def test_a_codebook_as_large_as_the_distinct_frames_holds_them_all(distinct, copies, size):
    frames = np.repeat(cloud(distinct), copies, axis=0)
    distances = cdist(frames, codebook(frames, size))
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-5


def test_only_a_random_start_depends_on_the_seed_and_the_speaker():
    def means(**settings):
        return train(cloud(), components=4, **settings)["means"].tobytes()

    assert means() == means(seed=1, speaker="b")
    assert means(start="random") == means(start="random")
    assert len({means(start="random", **other) for other in ({}, {"seed": 1}, {"speaker": "b"})}) == 3


def test_em_starts_from_the_codebook_or_from_frames():
    frames = cloud(40)
    start = train(frames, components=4, iterations=0, start_variance="unit")
    assert_array_equal(start["means"], codebook(frames, 4))
    assert (set(start["weights"]), set(start["variances"].ravel())) == ({0.25}, {1})
    drawn = train(frames, components=40, iterations=0, start="random")
    assert_array_equal(np.unique(drawn["means"], axis=0), np.unique(frames, axis=0))


@pytest.mark.parametrize("offset", [0, 10_000])
def test_the_data_variance_of_an_hour_of_frames_is_precise(offset):
    frames = cloud(360_000, width=2, offset=offset)
    start = train(frames, components=1, iterations=0, start="random")
    assert_allclose(start["variances"][0], frames.var(axis=0, dtype=np.float64), rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Best performing initialization did not converge")
@pytest.mark.parametrize("covariance", FORMS)
@pytest.mark.parametrize("start", ["lbg", "random"])
@pytest.mark.parametrize("offset", [0, 10_000])
def test_ten_passes_agree_with_scikit_learn(covariance, start, offset):
    from sklearn.mixture import GaussianMixture

    frames, full = cloud(2500, offset=offset), covariance == "full"
    settings = {"components": 5, "covariance": covariance, "start": start, "variance_floor": 1e-6}
    first, ours = train(frames, iterations=0, **settings), train(frames, **settings)
    theirs = GaussianMixture(
        5,
        covariance_type="full" if full else "diag",
        tol=0,
        reg_covar=0,
        max_iter=10,
        init_params="random",
        weights_init=first["weights"],
        means_init=first["means"] - offset,
        precisions_init=np.linalg.inv(spreads(first)) if full else 1 / spreads(first),
    ).fit(frames.astype(np.float64) - offset)
    assert_allclose(ours["weights"], theirs.weights_, atol=1e-4, rtol=0)
    assert_allclose(ours["means"] - offset, theirs.means_, atol=1e-3, rtol=0)
    assert_allclose(spreads(ours), theirs.covariances_, atol=1e-3, rtol=0)


def test_one_pass_follows_the_formulas():
    frames = cloud().astype(np.float64)
    first, second = (train(cloud(), components=3, iterations=n, variance_floor=0.3) for n in (0, 1))
    pairs = zip(first["means"], first["variances"], strict=True)
    posteriors = np.array([multivariate_normal(m, v).pdf(frames) for m, v in pairs])
    posteriors /= posteriors.sum(axis=0)
    for k, own in enumerate(posteriors):
        mean = own @ frames / own.sum()
        variance = np.maximum(own @ (frames - mean) ** 2 / own.sum(), 0.3 * frames.var(axis=0))
        ours = [second["weights"][k], *second["means"][k], *second["variances"][k]]
        assert_allclose(ours, [own.mean(), *mean, *variance], atol=1e-4)


@pytest.mark.parametrize("covariance", FORMS)
@pytest.mark.parametrize("floor", [1e-3, 0.01, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls_and_the_floor_holds(covariance, floor, seed):
    frames = cloud(300, seed=seed)
    frames[:100] = frames[0]  # Draws one Gaussian down to the floor.
    settings = {"covariance": covariance, "variance_floor": floor, "start": "random" if seed else "lbg"}
    passes = [train(frames, components=4, iterations=n, seed=seed, **settings) for n in range(12)]
    gains = np.diff([naive_likelihoods(mixture, frames).mean() for mixture in passes])
    assert gains.min() > -1e-4
    assert gains.sum() > 0.1
    last, scale = spreads(passes[-1]), frames.std(axis=0, dtype=np.float64)
    shares = np.linalg.eigvalsh(last / np.outer(scale, scale)) if covariance == "full" else last / scale**2
    assert shares.min() == pytest.approx(floor, rel=1e-4)


def test_a_tolerance_stops_em_one_pass_after_the_gain_is_small():
    passes = [train(cloud(), components=4, iterations=n, start="random") for n in range(30)]
    gains = np.diff([naive_likelihoods(mixture, cloud()).mean() for mixture in passes])
    stopped = train(cloud(), components=4, iterations=500, start="random", tolerance=0.01)
    assert_array_equal(stopped["means"], passes[np.flatnonzero(gains < 0.01)[0] + 2]["means"])


@pytest.mark.parametrize("kind", ["vq", "gmm"])
@pytest.mark.parametrize(
    ("count", "size", "modelled"), [(0, 1, False), (1, 1, False), (2, 1, True), (7, 8, False), (8, 8, True)]
)
def test_too_few_frames_give_no_model(kind, count, size, modelled):
    assert bool(train(cloud(count), kind=kind, components=size)) == modelled


@pytest.mark.parametrize("covariance", FORMS)
def test_a_speaker_with_identical_frames_wins_nobody_elses(covariance):
    speakers = [train(f, components=4, covariance=covariance) for f in (cloud(1).repeat(50, 0), cloud())]
    found = scores(speakers, cloud())
    assert np.isfinite(found).all()
    assert (found[1] > found[0]).all()


@pytest.mark.parametrize("covariance", FORMS)
@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("offset", [0, 10_000])
def test_likelihoods_agree_with_scipy(covariance, size, offset):
    settings = {"components": size, "covariance": covariance, "iterations": 2}
    speakers = [train(cloud(400, seed=seed, offset=offset), **settings) for seed in range(23)]
    frames = cloud(600, offset=offset)
    frames[:5] += 300  # Every density underflows here.
    expected = [naive_likelihoods(speaker, frames) for speaker in speakers]
    for count in (1, 600):
        assert_allclose(scores(speakers, frames[:count]), np.array(expected)[:, :count], atol=2e-4, rtol=1e-5)


@pytest.mark.parametrize(("distance", "metric"), [("euclidean", "euclidean"), ("squared", "sqeuclidean")])
@pytest.mark.parametrize("offset", [0, 10_000])
def test_distortions_agree_with_scipy(distance, metric, offset):
    books = [codebook(cloud(400, seed=seed, offset=offset), 7) for seed in range(23)]
    frames = cloud(600, offset=offset)
    found = scores([{"codebook": book} for book in books], frames, kind="vq", distance=distance)
    assert_allclose(found, [-cdist(frames, b, metric).min(axis=1) for b in books], atol=2e-4, rtol=1e-5)


def test_a_frame_on_a_codeword_is_at_no_distance():
    found = scores([{"codebook": cloud(32)}, {"codebook": cloud(32, seed=1)}], cloud(32), kind="vq")
    assert_allclose(found[0], 0, atol=0.01)
