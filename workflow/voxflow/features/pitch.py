"""Pitch, by laying a comb over the harmonics of each frame's spectrum."""

import functools
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.base.jit import kernel
from voxflow.features.framing import Framed, bin_frequencies, emphasis
from voxflow.features.spectrum import Batch

CANDIDATES_HZ = np.geomspace(60, 450, 160).astype(np.float32)
_HARMONICS_HZ = (45, 2000)
_ENVELOPE_HZ = 120
_OCTAVE_BIAS = CANDIDATES_HZ ** np.float32(0.1)
"""A comb at half the pitch also meets every harmonic, so higher candidates get a little credit."""


class Pitch(NamedTuple):
    hz: Float32
    """(T,): the best candidate, voiced or not."""
    voicing: Float32
    """(T,): how well its comb fits; near 0 for noise."""


@functools.cache
def _comb(front_end: Framed) -> tuple[slice, Float32, Float32, Float32]:
    """The bins used, their de-emphasis and weights, and a comb (bins, candidates) blind to the envelope."""
    frequencies = bin_frequencies(front_end)
    bins = slice(*np.searchsorted(frequencies, _HARMONICS_HZ, side="right"))
    hz = frequencies[bins, None]
    comb = np.cos(2 * np.pi * hz / CANDIDATES_HZ) * (hz > CANDIDATES_HZ / 4) / np.sqrt(hz)
    smoothing = np.exp(-0.5 * ((hz - hz.T) / _ENVELOPE_HZ) ** 2)
    comb -= smoothing / smoothing.sum(axis=0) @ comb
    flatten = 1 / emphasis(front_end)[bins]
    return bins, flatten.astype(np.float32), (hz[:, 0] ** -0.5).astype(np.float32), comb.astype(np.float32)


@kernel("void(float32[:, ::1], int64, float32[::1], float32[::1], float32[:, ::1])")
def _compress(power: Float32, first: int, flatten: Float32, weights: Float32, out: Float32) -> None:
    """Fourth roots of the flattened bins from `first` on, over their weighted sum."""
    for t in range(len(out)):
        bins, roots, total = power[t, first:], out[t], np.float32(0)
        for k in range(len(roots)):
            roots[k] = np.sqrt(np.sqrt(bins[k] * flatten[k]))
            total += roots[k] * weights[k]
        scale = np.float32(1) / (total + np.float32(1e-12))
        for k in range(len(roots)):
            roots[k] *= scale


@kernel("void(float32[:, ::1], float32[::1], float32[:, ::1])")
def _smooth(fits: Float32, bias: Float32, out: Float32) -> None:
    for t in range(len(out)):
        before, now, after, row = fits[t], fits[t + 1], fits[t + 2], out[t]
        for k in range(len(row)):
            row[k] = (np.float32(0.5) * now[k] + np.float32(0.25) * (before[k] + after[k])) * bias[k]


def _best(fits: Float32) -> Pitch:
    """Of all but the first and last of (T, candidates), each smoothed with its two neighbours."""
    biased = np.empty((len(fits) - 2, len(CANDIDATES_HZ)), np.float32)
    _smooth(fits, _OCTAVE_BIAS, biased)
    best = biased.argmax(axis=1)
    return Pitch(CANDIDATES_HZ[best], biased[np.arange(len(best)), best] / _OCTAVE_BIAS[best])


class PitchTracker:
    """Listens to a file's batches on their way to the cepstra, so that both share one FFT."""

    def __init__(self, front_end: Framed) -> None:
        self._front_end = front_end
        self._tail: Float32 | None = None
        self._parts: list[Pitch] = []

    def hear(self, batch: Batch) -> Batch:
        bins, flatten, weights, comb = _comb(self._front_end)
        compressed = np.empty((len(batch.power), len(weights)), np.float32)
        _compress(batch.power, bins.start, flatten, weights, compressed)
        fits = compressed @ comb
        fits = np.concatenate([fits[:1] if self._tail is None else self._tail, fits])
        self._parts.append(_best(fits))
        self._tail = fits[-2:]
        return batch

    def track(self) -> Pitch:
        last = [] if self._tail is None else [_best(self._tail[[0, 1, 1]])]
        return Pitch(*map(np.concatenate, zip(*self._parts, *last, strict=True)))
