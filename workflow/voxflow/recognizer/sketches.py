"""A voice's embedding without an encoder, from a second or two of cepstra and the outsiders' statistics.

A sketch says how the cepstra vary together, which a microphone hardly changes, in each of three broad kinds
of sound. It then loses the directions in which one outsider's speech varies most.
"""

import functools
from typing import NamedTuple

import numpy as np
import xxhash

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.config.features import WIDEBAND_HZ
from voxflow.features import speech
from voxflow.features.mfcc import Mfcc
from voxflow.models.mixture import log2_joint_weights
from voxflow.models.vectors import unit
from voxflow.recognizer.outsiders import shipped_outsiders

PREFIX = "sketch"
"""Of the names of its statistics."""
_CEPSTRA = {
    "c0": True,
    "sample_rate": WIDEBAND_HZ,
    "amplitude": "energy",
    "floor_db": 90,
    "frame_ms": 56,
    "hop_ms": 20,
    "mel_break_hz": 1000,
    "filter_scale": "area",
    "silence": "keep",
    "normalize": "none",
}
FRONT_ENDS = {
    "wide": Mfcc.model_validate(
        _CEPSTRA | {"coefficients": 32, "filters": 64, "low_hz": 50, "high_hz": 7400}
    ),
    "narrow": Mfcc.model_validate(
        _CEPSTRA | {"coefficients": 24, "filters": 40, "low_hz": 300, "high_hz": 3400}
    ),
}
KIND_CEPSTRA = 4
"""The level and the coarse slope of the spectrum tell the kinds of sound apart."""
_SOFTNESS = 0.23
"""Scales log2 likelihoods, so that a frame counts towards its neighbouring kinds too."""
_WINDOW_FRAMES, _LEAST_FRAMES = 65, 30
_PAUSE_DB, _OVER_THE_NOISE_DB, _UNDER_THE_PEAKS_DB = 40, 4, 10
_PRIOR_FRAMES, _RIDGE = 2, 1
"""A window has too few frames to know a covariance in every direction."""
_FALL_FRAMES = 3
TIMBRE = 19
"""The number of cepstra whose means are kept."""


class Sketches(NamedTuple):
    """Of the windows of speech in one recording."""

    vectors: Float64
    """(windows, width), each of unit length."""
    moments: Float64
    """(windows, TIMBRE + 1, TIMBRE + 1) sums of the outer products of [cepstra, 1]."""
    crispness: float


class Statistics(NamedTuple):
    """Of one band. `benchmarks/build_sketches.py` learns them."""

    weights: Float32
    means: Float32
    variances: Float32
    """With the two above, the mixture of the kinds of sound."""
    spreads: Float32
    """Of the cepstra after c0."""
    centre: Float32
    """(D,)"""
    scale: Float32
    """(D,)"""
    nuisance: Float32
    """(D, K) directions at right angles. The square of each one's length is the share of it that goes."""
    usual: Float32
    """(2,) the `resemblances` that nine in ten windows of speech exceed."""


def levels_db(frames: Float32, *, band: str) -> Float32:
    levels: Float32 = frames[:, 0] * np.float32(10 / np.log(10) / np.sqrt(FRONT_ENDS[band].filters))
    return levels


def sounding(levels: Float32) -> Ints:
    """The rows outside pauses, which are alike whoever makes them."""
    if not len(levels):
        return np.empty(0, np.int64)
    noise, peaks = np.sort(levels)[[len(levels) // 20, len(levels) * 9 // 10]]
    least = max(peaks - _PAUSE_DB, min(noise + _OVER_THE_NOISE_DB, peaks - _UNDER_THE_PEAKS_DB))
    return np.flatnonzero(levels > least)


def window_rows(levels: Float32) -> list[Ints]:
    """The rows of each 1.3 s or so of sound."""
    rows = sounding(levels)
    return (
        np.array_split(rows, max(1, round(len(rows) / _WINDOW_FRAMES))) if len(rows) >= _LEAST_FRAMES else []
    )


def crispness(levels: Float32) -> float:
    """The log of the steepest falls in level, which noise and echo fill in."""
    falls = np.sort(levels[:-_FALL_FRAMES] - levels[_FALL_FRAMES:])
    return float(np.log(max(falls[len(falls) * 9 // 10 :].mean(), 1)))


def shapes(windows: list[Float32], *, kinds: Arrays, spreads: Float32) -> Float32:
    """For each window, the upper triangles of the logarithms of each kind's scatter matrix, in one row."""
    joint = log2_joint_weights(kinds, shift=np.zeros(KIND_CEPSTRA, np.float32)) * np.float32(_SOFTNESS)
    scatters = []
    for window in windows:
        centred = window - window.mean(axis=0)
        coarse, fine = centred[:, :KIND_CEPSTRA], centred[:, 1:] / spreads
        fits = joint[:, :-1] @ np.hstack([coarse**2, coarse]).T + joint[:, -1:]
        shares = np.exp2(fits - fits.max(axis=0))
        shares /= shares.sum(axis=0)
        shares /= shares.sum(axis=1, keepdims=True) + _PRIOR_FRAMES
        scatters.append(shares[:, None] * fine.T @ fine)
    values, vectors = np.linalg.eigh(scatters)
    logarithms = vectors * np.log(values + _RIDGE)[..., None, :] @ vectors.swapaxes(-1, -2)
    return np.asarray(logarithms[..., np.tri(len(spreads), dtype=bool)].reshape(len(windows), -1))


def resemblances(found: Float32, centre: Float32) -> Float64:
    """Of each shape to that of speech: their cosine, which is low for music, and product, low for noise."""
    return np.column_stack([unit(found) @ unit(centre), found @ centre])


class Sketcher:
    def __init__(self, statistics: Statistics, band: str) -> None:
        self._statistics, self._band, self.width = statistics, band, len(statistics.centre)
        self.digest = xxhash.xxh3_64_hexdigest(statistics.centre.tobytes())
        """Sketches can be compared only if they were made with the same statistics."""

    def sketches(self, samples: Float32) -> Sketches:
        """Of audio at 16 kHz."""
        own, (frames, positions, _) = self._statistics, FRONT_ENDS[self._band].extract(samples)
        if not (windows := window_rows(levels := levels_db(frames, band=self._band))):
            return Sketches(np.empty((0, self.width)), np.empty((0, TIMBRE + 1, TIMBRE + 1)), 0)
        found = shapes([frames[rows] for rows in windows], kinds=own._asdict(), spreads=own.spreads)
        # The gate for speech costs more than a sketch does, so only unusual sounds go through it.
        usual = (resemblances(found, own.centre) - own.usual).min(axis=1) > 0
        spoken = [
            is_usual or speech.has_speech(samples[positions[rows[0]] : positions[rows[-1]]])
            for is_usual, rows in zip(usual, windows, strict=True)
        ]
        timbres = np.column_stack([(frames[:, 1:] / own.spreads)[:, :TIMBRE], np.ones(len(frames))])
        moments = np.array([timbres[rows].T @ timbres[rows] for rows in windows])
        return Sketches(self._whitened(found[spoken]), moments[spoken], crispness(levels))

    def _whitened(self, found: Float32) -> Float64:
        own = self._statistics
        scaled = (found - own.centre) / own.scale
        return unit(scaled - scaled @ own.nuisance @ own.nuisance.T)


@functools.cache
def shipped_sketcher(*, narrow: bool) -> Sketcher:
    band, arrays = "narrow" if narrow else "wide", shipped_outsiders()
    return Sketcher(
        Statistics(*(arrays[f"{PREFIX} {band} {name}"].astype(np.float32) for name in Statistics._fields)),
        band,
    )
