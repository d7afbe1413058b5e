"""The kinds that adapt a background, against their formulas written out with scipy and scikit-learn."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from voxflow.base.seeds import generator
from voxflow.config.model import Model
from voxflow.models.supervector import discriminants
from voxflow.system.steps import TrainSpeaker


def voices(count=4, frames=600, width=5):
    rng = np.random.default_rng(0)
    sounds = 4 * rng.standard_normal((3, width))
    return [
        (
            20
            + sounds[rng.integers(3, size=frames)]
            + rng.standard_normal(width)
            + rng.standard_normal((frames, width))
        ).astype(np.float32)
        for _ in range(count)
    ]


def trained(model, speakers):
    background = model.train_background([lambda own=own: own for own in speakers], rng=generator(0))
    models = [TrainSpeaker(model, "", [], None, 0).fit(own, background) for own in speakers]
    return background, models, model.frame_scorer(models, background=background)


def log_joint(mixture, frames):
    spreads = mixture["covariances"] if "covariances" in mixture else mixture["variances"]
    parts = zip(mixture["weights"], mixture["means"], spreads, strict=True)
    return np.array(
        [np.log(w) + multivariate_normal(mean, spread).logpdf(frames) for w, mean, spread in parts]
    )


@pytest.mark.parametrize("adapt", ["means", "all"])
def test_map_follows_reynolds(adapt):
    speakers = voices()
    background, models, score = trained(Model(kind="map", components=3, adapt=adapt), speakers)
    x = speakers[1].astype(float)
    posteriors = softmax(log_joint(background, x), axis=0)
    n = posteriors.sum(axis=1, keepdims=True)
    alpha = n / (n + 16)
    expected = background | {"means": alpha * (posteriors @ x) / n + (1 - alpha) * background["means"]}
    if adapt == "all":
        prior = background["variances"] + background["means"] ** 2
        expected["variances"] = alpha * (posteriors @ x**2) / n + (1 - alpha) * prior - expected["means"] ** 2
        weights = (alpha * n / len(x))[:, 0] + (1 - alpha[:, 0]) * background["weights"]
        expected["weights"] = weights / weights.sum()
    for name, array in expected.items():
        np.testing.assert_allclose(models[1][name], array, rtol=1e-4)
    test = speakers[2][:50]
    ratio = logsumexp(log_joint(expected, test), axis=0) - logsumexp(log_joint(background, test), axis=0)
    np.testing.assert_allclose(score(test)[1], ratio, atol=1e-3)


def test_hardmap_scores_floored_posteriors_of_adapted_full_gaussians():
    speakers = voices()
    background, _, score = trained(Model(kind="hardmap", components=3, relevance=8), speakers)
    test = np.vstack([own[:20] for own in speakers])
    joints = []
    for frames in speakers:
        cells = [frames[log_joint(background, frames).argmax(axis=0) == k].astype(float) for k in range(3)]
        means = [
            (x.sum(axis=0) + 8 * m) / (len(x) + 8) for x, m in zip(cells, background["means"], strict=True)
        ]
        covariances = [
            ((x - m).T @ (x - m) + 400 * c) / (len(x) + 400)
            for x, m, c in zip(cells, means, background["covariances"], strict=True)
        ]
        weights = np.array([len(x) + 8 for x in cells]) / (len(frames) + 24)
        joint = log_joint({"weights": weights, "means": means, "covariances": covariances}, test)
        joints.append(joint[log_joint(background, test).argmax(axis=0), np.arange(len(test))])
    np.testing.assert_allclose(score(test), np.log((4 * softmax(joints, axis=0) + 0.1) / 1.1), atol=2e-3)


def test_lda_spans_what_scikit_learn_finds():
    rng = np.random.default_rng(1)
    labels = np.repeat(np.arange(4), 200)
    vectors = rng.standard_normal((4, 8))[labels] + rng.standard_normal((800, 8)) @ rng.standard_normal(
        (8, 8)
    )
    oracle = LinearDiscriminantAnalysis(solver="eigen").fit(vectors, labels)
    found = discriminants(
        oracle.means_ - oracle.means_.mean(axis=0), oracle.covariance_, shrinkage=0, dimensions=9
    )
    np.testing.assert_allclose(np.abs(found), np.abs(oracle.scalings_[:, :3].T), atol=1e-6)


def test_supervectors_learn_to_ignore_a_session_offset():
    rng = np.random.default_rng(2)
    traits = 0.5 * rng.standard_normal((8, 5))

    def session(speaker):
        return (
            traits[speaker] + [3 * rng.standard_normal(), 0, 0, 0, 0] + rng.standard_normal((150, 5))
        ).astype(np.float32)

    speakers = [np.vstack([session(k) for _ in range(5)]) for k in range(8)]
    tests = [(k, session(k)) for k in range(8) for _ in range(10)]

    def correct(model):
        score = trained(model, speakers)[2]
        return sum(score(frames).mean(axis=1).argmax() == k for k, frames in tests)

    compensated = correct(Model(kind="supervector", components=1, shrinkage=0.05))
    assert compensated >= 72
    assert compensated > correct(Model(kind="supervector", components=1, shrinkage=1)) + 8


@pytest.mark.parametrize("kind", ["map", "hardmap", "supervector"])
def test_too_few_frames_give_no_background_and_no_model(kind):
    model, frames = Model(kind=kind, components=8), voices(frames=3)[0]
    assert model.train_background([lambda: frames, lambda: frames[:0]], rng=generator(0)) == {}
    assert TrainSpeaker(model, "", [], None, 0).fit(frames, {}) == {}
