"""A voice's embedding without an encoder, from a second or two of cepstra and the outsiders' statistics.

A sketch has two halves of equal weight: how far the frames lie from the means of the outsiders' mixture, and
how the cepstra vary together, which a microphone hardly changes. Each half loses the directions in which one
outsider's speech varies most.
"""

from typing import NamedTuple

import numpy as np
import xxhash

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.features import WIDEBAND_HZ
from voxflow.features.speech import has_speech
from voxflow.models.mixture import log2_joint_weights, mean_of
from voxflow.models.quadratic import LN2
from voxflow.models.vectors import unit
from voxflow.recognizer.mixture_evidence import FRONT_ENDS, background_of, mixture_frames

PREFIX = "sketch"
"""Of the names of its statistics."""
HALVES = "shifts", "shape"
WINDOW_S, _LEAST_FRAMES = 1.5, 25
_STEP, _PAUSE_DB = WIDEBAND_HZ // 50, 25
_QUIET_C0 = 40
_RIDGE = 0.3
"""A window has too few frames to know the covariance in every direction."""


class Whitening(NamedTuple):
    mean: Float32
    """(D,)"""
    scale: Float32
    """(D,)"""
    nuisance: Float32
    """(D, K) directions at right angles. The square of each one's length is the share of it that goes."""

    def apply(self, rows: Float32) -> Float32:
        scaled = (rows - self.mean) / self.scale
        return scaled - scaled @ self.nuisance @ self.nuisance.T


class Measures:
    """The two halves of a sketch before they are whitened."""

    def __init__(self, outsiders: Arrays, band: int) -> None:
        background = background_of(outsiders, band)
        self._centre = mean_of(background)
        self._joint = log2_joint_weights(background, shift=self._centre) * LN2
        self._means, self._spreads = background["means"] - self._centre, np.sqrt(background["variances"])
        self._cepstra = slice(1, 1 + FRONT_ENDS[band].coefficients)
        self._overall = np.sqrt(background["weights"] @ (background["variances"] + self._means**2))

    def shifts(self, frames: Float32) -> Float32:
        """(T, D) -> (components * D,)"""
        from scipy.special import softmax

        x = frames - self._centre
        posteriors = softmax(np.column_stack([x**2, x, np.ones(len(x))]) @ self._joint.T, axis=1)
        counts = posteriors.sum(axis=0)[:, None]
        return ((posteriors.T @ x - counts * self._means) / self._spreads / (counts + 1)).ravel()

    def shape(self, frames: Float32) -> Float32:
        """The upper triangle of the logarithm of the loud frames' covariance matrix."""
        loud = frames[frames[:, 0] > np.quantile(frames[:, 0], 0.9) - _QUIET_C0]
        values, vectors = np.linalg.eigh(np.cov((loud / self._overall)[:, self._cepstra].T, bias=True))
        return (vectors * np.log(values + _RIDGE) @ vectors.T)[np.triu_indices(len(values))]

    def of(self, windows: list[Float32]) -> list[Float32]:
        """For each of `HALVES`, a row for each window."""
        return [np.array([*map(half, windows)], np.float32) for half in (self.shifts, self.shape)]


class Sketcher:
    def __init__(self, outsiders: Arrays, band: int) -> None:
        self._measures = Measures(outsiders, band)
        self._whitenings = [
            Whitening(
                *(
                    outsiders[f"{PREFIX} {band} {half} {name}"].astype(np.float32)
                    for name in Whitening._fields
                )
            )
            for half in HALVES
        ]
        self.width = sum(len(own.mean) for own in self._whitenings)
        self.digest = xxhash.xxh3_64_hexdigest(b"".join(own.mean.tobytes() for own in self._whitenings))
        """Sketches can be compared only if they were made with the same statistics."""

    def sketches(self, windows: list[Float32]) -> Float64:
        """Of `windows_of`: (windows, width), each of unit length."""
        if not windows:
            return np.empty((0, self.width))
        both = zip(self._whitenings, self._measures.of(windows), strict=True)
        return unit(np.hstack([unit(whitening.apply(rows)) for whitening, rows in both]))


def _without_pauses(samples: Float32) -> Float32:
    """Pauses are alike whoever makes them. A tenth of a second stays on each side of a sound."""
    steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    if not len(steps):
        return samples
    powers = np.convolve(steps.var(axis=1), [0.5, 0.5])[:-1]
    loud = powers > np.quantile(powers, 0.9) * 10 ** (-_PAUSE_DB / 10)
    return steps[np.convolve(loud, np.ones(11))[5:-5] > 0].ravel()


def windows_of(samples: Float32, *, band: int) -> list[Float32]:
    """The frames of each 1.5 s or so of speech, in audio at 16 kHz."""
    sound = _without_pauses(samples)
    if not (count := round(len(sound) / WIDEBAND_HZ / WINDOW_S)):
        return []
    frames = np.array_split(mixture_frames([sound], band=band), count)
    parts = zip(frames, np.array_split(sound, count), strict=True)
    return [own for own, heard in parts if len(own) >= _LEAST_FRAMES and has_speech(heard)]
