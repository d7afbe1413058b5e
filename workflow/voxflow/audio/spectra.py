"""Short-time spectra, for the measurements that a survey makes."""

import functools

import numpy as np
from numpy.typing import NDArray

from voxflow.base.arrays import Bools, Float32, Floats

Complex64 = NDArray[np.complex64]


def spectra(samples: Float32, *, length: int, hop: int) -> Complex64:
    """Of each whole frame under a Hann window: (N,) -> (frames, length // 2 + 1)."""
    count = (len(samples) - length) // hop + 1
    frames = np.ndarray((count, length), np.float32, np.ascontiguousarray(samples), strides=(4 * hop, 4))
    # With "ortho" numpy stays in float32, which is up to five times as fast.
    return np.fft.rfft(frames * _hann(length), norm="ortho").astype(np.complex64, copy=False)


def powers(frames: Complex64) -> Float32:
    magnitudes = np.abs(frames)
    return np.square(magnitudes, out=magnitudes)


def band_sums(power: Float32, *, bins: int) -> Float32:
    """Of each run of `bins` bins: (frames, bands * bins) -> (frames, bands)."""
    flat = power.ravel()
    return sum((flat[k::bins] for k in range(1, bins)), start=flat[::bins]).reshape(len(power), -1)


def mean_where(values: Floats, chosen: Bools) -> Floats:
    """Over the chosen frames of the last axis."""
    return (values * chosen).sum(axis=-1) / np.maximum(chosen.sum(axis=-1), 1)


@functools.lru_cache(maxsize=16)
def _hann(length: int) -> Float32:
    return np.hanning(length + 1)[:-1].astype(np.float32)
