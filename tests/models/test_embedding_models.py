"""The back ends for embeddings, against their formulas, on random vectors."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from voxflow.models import Model
from voxflow.models.vectors import shrunk, unit

RNG = np.random.default_rng(0)
VOICES = RNG.normal(size=(30, 6))
CHANNEL = np.array([3, 0.3, 0.3, 0.3, 0.3, 0.3])
"""One direction differs much between a speaker's recordings."""
TRAIN, TEST = ((VOICES[:, None] + RNG.normal(size=(30, 8, 6)) * CHANNEL).astype("f") for _ in range(2))


def scores(settings, tests, *, train=TRAIN):
    model = Model.of(settings)
    loaders = [lambda own=own: own for own in train]
    background = model.train_background(loaders, rng=RNG) if model.learns_background else {}
    speakers = [model.train(own, background=background, rng=RNG) for own in train]
    return next(
        model.scorer(speakers, background=background)(tests, [np.arange(len(tests))[:, None] + (0, 1)])
    )


def test_plain_cosine_is_the_cosine_with_the_mean_of_unit_vectors():
    expected = unit(unit(TRAIN).mean(axis=1)) @ unit(TEST[0]).T
    np.testing.assert_allclose(scores("cosine", 7 * TEST[0]), expected, atol=1e-6)


def test_centring_and_whitening_follow_their_formula():
    vectors = unit(TRAIN)
    means, centre = vectors.mean(axis=1), vectors.mean(axis=1).sum(axis=0) / 31
    within = np.mean([np.cov(own.T) for own in vectors], axis=0)
    metric = np.linalg.inv(0.7 * within + 0.3 * np.trace(within) / 6 * np.eye(6))
    a, b = means[3] - centre, unit(TEST[0, 0]) - centre
    found = scores({"kind": "cosine", "centring": 1, "whitening": 0.7}, TEST[0])[3, 0]
    assert found == pytest.approx(a @ metric @ b / np.sqrt((a @ metric @ a) * (b @ metric @ b)), abs=1e-5)


def test_plda_is_the_likelihood_ratio_of_the_joint_gaussian():
    vectors, test = unit(TRAIN), unit(TEST[4, 0])
    means = vectors.mean(axis=1)
    within = shrunk(np.mean([np.cov(own.T) for own in vectors], axis=0), shrinkage=0.2)
    between = shrunk(np.cov(means.T), shrinkage=0.2)

    def of_one_speaker(rows):
        covariance = np.kron(np.eye(len(rows)), within) + np.kron(np.ones((len(rows),) * 2), between)
        return multivariate_normal(np.tile(means.mean(axis=0), len(rows)), covariance).logpdf(np.ravel(rows))

    expected = [
        of_one_speaker([*own, test]) - of_one_speaker(own) - of_one_speaker([test]) for own in vectors
    ]
    np.testing.assert_allclose(scores({"kind": "plda", "shrinkage": 0.2}, TEST[4])[:, 0], expected, atol=1e-4)


def test_whitening_and_plda_play_down_the_channel():
    def right(settings):
        return np.mean(scores(settings, TEST.reshape(-1, 6)).argmax(axis=0) == np.repeat(np.arange(30), 8))

    assert min(right({"kind": "cosine", "whitening": 0.9}), right({"kind": "plda", "shrinkage": 0.1})) > (
        right("cosine") + 0.2
    )


def test_one_speaker_with_one_embedding():
    settings = {"kind": "cosine", "centring": 1, "whitening": 0.5}
    assert scores(settings, TRAIN[0, :1], train=TRAIN[:1, :1]) == pytest.approx(1, abs=1e-5)
    assert Model.of("plda").train_background([lambda own=own: own[:1] for own in TRAIN], rng=RNG) == {}
