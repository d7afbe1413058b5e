"""Triangular filter banks on the mel and the linear scale."""

import functools

import numpy as np

from voxflow.base.arrays import Float64
from voxflow.base.errors import VoxflowError
from voxflow.config.features import FrontEnd
from voxflow.features.framing import fft_size


def hz_to_mel(hz: Float64 | float, *, break_hz: float = 700) -> Float64:
    return 2595 * np.log10(1 + np.asarray(hz) / break_hz)


def mel_to_hz(mel: Float64, *, break_hz: float = 700) -> Float64:
    return break_hz * (10 ** (mel / 2595) - 1)


def bin_frequencies(front_end: FrontEnd) -> Float64:
    """In Hz: (FFT size / 2 + 1,)."""
    size = fft_size(front_end)
    return np.arange(size // 2 + 1, dtype=np.float64) * front_end.rate / size


def band_hz(front_end: FrontEnd) -> tuple[float, float]:
    return front_end.low_hz, front_end.high_hz or front_end.rate / 2


@functools.cache
def filter_bank(front_end: FrontEnd) -> Float64:
    """Triangles, evaluated at the bins' true frequencies: (filters, bins)."""
    low, high = band_hz(front_end)
    if front_end.kind == "mfcc":
        first, last = hz_to_mel(np.array([low, high]), break_hz=front_end.mel_break_hz)
        edges = mel_to_hz(np.linspace(first, last, front_end.filters + 2), break_hz=front_end.mel_break_hz)
    else:
        edges = np.linspace(low, high, front_end.filters + 2)
    left, centre, right = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    hz = bin_frequencies(front_end)
    bank = np.maximum(0, np.minimum((hz - left) / (centre - left), (right - hz) / (right - centre)))
    if not bank.any(axis=1).all():
        enough = 1 << int(front_end.rate / (right - left).min()).bit_length()
        raise VoxflowError(
            f"Some of the {front_end.filters} filters are so narrow that they fall between the spectrum's "
            f"points, which lie {hz[1]:.0f} Hz apart. Use fewer `filters`, or set `fft_size: {enough}`."
        )
    return bank if front_end.filter_scale == "peak" else bank / bank.sum(axis=1, keepdims=True)
