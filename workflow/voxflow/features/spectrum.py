"""Power spectra of batches of frames."""

from typing import Any

import numpy as np

from voxflow.base.arrays import Complex64, Float32
from voxflow.base.jit import kernel


@kernel("void(float32[::1], float32[::1])")
def _squared_magnitudes(pairs: Float32, out: Float32) -> None:
    for k in range(len(out)):
        out[k] = pairs[2 * k] * pairs[2 * k] + pairs[2 * k + 1] * pairs[2 * k + 1]


def complex_spectra(frames: Float32) -> Complex64:
    """The DFT: (T, N) -> (T, N / 2 + 1)."""
    from scipy.fft import rfft

    spectra: Any = rfft(frames)
    return spectra


def power_spectra(frames: Float32) -> Float32:
    """|DFT|^2: (T, N) -> (T, N / 2 + 1)."""
    spectra = complex_spectra(frames)
    power = np.empty(spectra.shape, np.float32)
    _squared_magnitudes(spectra.view(np.float32).ravel(), power.ravel())
    return power


class Batch:
    """Windowed frames (T, N), and their power spectra once something asks for them."""

    def __init__(self, frames: Float32, power: Float32 | None = None) -> None:
        self.frames, self._power = frames, power

    @property
    def power(self) -> Float32:
        if self._power is None:
            self._power = power_spectra(self.frames)
        return self._power
