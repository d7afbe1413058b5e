"""The statistics behind sketches, as part of `build_outsiders.py`."""

from collections.abc import Sequence

import numpy as np
from conditions import RATE
from scipy.linalg import eigh
from sklearn.mixture import GaussianMixture

from voxflow.augment.degrade import degrade
from voxflow.base.arrays import Arrays, Float32
from voxflow.config.degradation import Degradation
from voxflow.recognizer.sketches import (
    FRONT_ENDS,
    KIND_CEPSTRA,
    PREFIX,
    Statistics,
    levels_db,
    resemblances,
    shapes,
    window_rows,
)

KINDS, NUISANCE_SHARE = 3, 0.3
BETWEEN_SHARE = 0.15
"""What many speakers have in common, such as their sex, says little of which one speaks."""
MICROPHONE = {"equalizer_db": 3, "tilt_spread_db_per_octave": 1.5}
ELSEWHERE = [
    Degradation.model_validate(MICROPHONE | own)
    for own in (
        {"rt60_s": 0.5, "rt60_spread_s": 0.3, "direct_db": -5},
        {"rt60_s": 0.4, "rt60_spread_s": 0.3, "direct_db": 6},
        {"noise": "white", "snr_db": 22, "snr_spread_db": 12},
        {"noise": "pink", "snr_db": 22, "snr_spread_db": 12},
    )
]


def windows_of(audio: Sequence[Float32], band: str) -> list[Float32]:
    each = (FRONT_ENDS[band].extract(own).frames for own in audio)
    return [frames[rows] for frames in each for rows in window_rows(levels_db(frames, band=band))]


def whitening(speakers: Sequence[Float32], weights: Sequence[float]) -> tuple[Float32, Float32, Float32]:
    """From each speaker's rows. The directions that vary most are shrunk to the level of the rest."""
    means = np.array([own.mean(axis=0) for own in speakers])
    within = np.vstack([(own - m) * w**0.5 for own, m, w in zip(speakers, means, weights, strict=True)])
    scale = within.std(axis=0) + within.std()
    between = np.cov((means / scale).T, aweights=weights)
    covariance = np.cov((within / scale).T) / np.mean(weights) + BETWEEN_SHARE * between
    values, vectors = eigh(
        covariance, subset_by_index=[round(len(scale) * (1 - NUISANCE_SHARE)), len(scale) - 1]
    )
    values += 0.4 * covariance.diagonal().mean()
    return (
        np.average(means, axis=0, weights=weights),
        scale,
        vectors * np.sqrt(1 - np.sqrt(values[0] / values)),
    )


def statistics_of(speakers: Sequence[list[Float32]], weights: Sequence[float], band: str) -> Statistics:
    """From each speaker's windows."""
    frames = np.vstack([window - window.mean(axis=0) for own in speakers for window in own[::7]])
    mixture = GaussianMixture(KINDS, covariance_type="diag", random_state=0).fit(frames[:, :KIND_CEPSTRA])
    kinds = {"weights": mixture.weights_, "means": mixture.means_, "variances": mixture.covariances_}
    spreads = frames[:, 1:].std(axis=0).astype(np.float32)
    rows = [shapes(own, kinds=kinds, spreads=spreads) for own in speakers]
    centre, scale, nuisance = whitening(rows, weights)
    usual = np.quantile(resemblances(np.vstack(rows), centre), 0.1, axis=0).astype(np.float32)
    return Statistics(**kinds, spreads=spreads, centre=centre, scale=scale, nuisance=nuisance, usual=usual)


def sketch_statistics(speakers: Sequence[list[Float32]], weights: Sequence[float]) -> Arrays:
    """Each recording is also heard in rooms and in noise, so that sketches learn to pass over those."""
    rng, windows = np.random.default_rng(0), {band: list[list[Float32]]() for band in FRONT_ENDS}
    for audio in speakers:
        copies = [degrade(own, rate=RATE, degradation=how, rng=rng) for how in ELSEWHERE for own in audio]
        for band, found in windows.items():
            found.append(windows_of(audio + copies, band))
    return {
        f"{PREFIX} {band} {name}": np.asarray(array, np.float16)
        for band, found in windows.items()
        for name, array in statistics_of(found, weights, band)._asdict().items()
    }
