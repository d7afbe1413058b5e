"""Rough resampling to a low rate, for fingerprints. As one matrix product it costs a fifth of soxr's time."""

import functools
import math

import numpy as np

from voxflow.base.arrays import Float32

KERNEL_S = 0.004
RATE_STEP_HZ = 25
"""An odd rate is rounded to this, which keeps the matrix small and shifts the pitch too little to matter."""


class Decimator:
    """Takes one recording block by block. Its first and last few milliseconds are lost."""

    def __init__(self, *, rate: int, to_rate: int) -> None:
        self._weights = _weights(RATE_STEP_HZ * round(rate / RATE_STEP_HZ), to_rate)
        self._held = np.zeros(0, np.float32)

    def push(self, samples: Float32) -> Float32:
        """(N,) -> (about N * to_rate / rate,)."""
        if len(self._held):
            samples = np.concatenate([self._held, samples])
        first, second = self._weights
        width = len(first)
        rows = samples[: len(samples) // width * width].reshape(-1, width)
        self._held = samples[max(len(rows) - 1, 0) * width :].copy()
        return (rows[:-1] @ first + rows[1:, : len(second)] @ second).ravel()


@functools.lru_cache(maxsize=8)
def _weights(rate: int, to_rate: int) -> tuple[Float32, Float32]:
    """A windowed sinc for each output of a row of inputs: over that row, and over the start of the next."""
    common = math.gcd(rate, to_rate)
    periods = math.ceil(KERNEL_S * common)
    inputs, outputs = periods * rate // common, periods * to_rate // common
    reach = inputs + min(math.ceil(KERNEL_S * rate), inputs)
    offsets_s = np.arange(reach)[:, None] / rate - np.arange(outputs) / to_rate - KERNEL_S / 2
    window = np.cos(np.pi * offsets_s / KERNEL_S) ** 2 * (np.abs(offsets_s) < KERNEL_S / 2)
    weights = (np.sinc(min(rate, to_rate) * offsets_s) * window * to_rate / rate).astype(np.float32)
    return weights[:inputs], weights[inputs:]
