"""Degrading the spectra of a recording's frames, so that one FFT serves many copies.

A smooth filter is a gain for each bin, and noise is the spectra of frames that were made once. A codec
becomes its band limit and the noise of its rounding. An echo outlasts a frame, so it cannot be done here.
What the window leaks into a bin is filtered as if it belonged there, so deep valleys come out a little off.
"""

import functools
from collections.abc import Callable

import numpy as np

from voxflow.augment.degrade import CODEC_RATE, band, draw_colour, draw_noise_level, noise, require_band, rms
from voxflow.base.arrays import Complex64, Float32, Float64
from voxflow.base.jit import kernel
from voxflow.base.seeds import generator
from voxflow.config.degradation import Degradation, Noise

_NOISE_STRETCHES, _STRETCH_S = 10, 3
"""Each stretch of babble has other talkers."""
_CODEC_PASSBAND = 0.475 * CODEC_RATE
_CODEC_NOISE = 10 ** (-38 / 10)
"""G.711's steps grow with the signal, so that their noise stays about this share of its power."""


@kernel("void(float32[:, ::1], float32[::1], float32[:, ::1], int64, float32[::1], float32[:, ::1])")
def _mix(speech: Float32, gain: Float32, noise: Float32, first: int, level: Float32, out: Float32) -> None:
    """|gain speech + level noise|^2, of spectra as pairs of floats. The noise loops from its row `first`."""
    for t in range(len(out)):
        x, n, power = speech[t], noise[(first + t) % len(noise)], out[t]
        for k in range(len(power)):
            real = gain[k] * x[2 * k] + level[k] * n[2 * k]
            imaginary = gain[k] * x[2 * k + 1] + level[k] * n[2 * k + 1]
            power[k] = real * real + imaginary * imaginary


class Analysis:
    """How frames become spectra, with what follows from that for every copy."""

    def __init__(self, spectra: Callable[[Float32], Complex64], *, hz: Float64, emphasis: Float64) -> None:
        """`spectra` takes samples to (T, bins) at their own level, and raises each bin's power by
        `emphasis`."""
        self.hz, self.rate = hz, round(2 * hz[-1])
        self._spectra, self.emphasis = spectra, emphasis.astype(np.float32)
        self.noise = functools.cache(self._noise)
        self.passband = functools.cache(self._passband)

    def _noise(self, kind: Noise) -> Complex64:
        """Of noise with a power of 1."""
        length, rng = _STRETCH_S * self.rate, generator("noise", kind)
        stretches = (noise(kind, length, rate=self.rate, rng=rng) for _ in range(_NOISE_STRETCHES))
        return np.concatenate([self._spectra(own / np.float32(rms(own))) for own in stretches])

    def _passband(self, degradation: Degradation) -> Float32:
        require_band(degradation, rate=self.rate)
        gain = band(self.hz, low_hz=degradation.low_hz, high_hz=degradation.high_hz)
        narrows = degradation.codec and self.rate > CODEC_RATE
        return (gain * (self.hz <= _CODEC_PASSBAND) if narrows else gain).astype(np.float32)


class Spectra:
    """Of one piece's frames, (T, bins). `level` is the root mean square of its samples."""

    def __init__(self, values: Complex64, analysis: Analysis, *, level: float) -> None:
        self._pairs, self._analysis, self._level = values.view(np.float32), analysis, level
        self._density: Float32 | None = None

    def _keeping_the_level(self, gain: Float64) -> Float64:
        if self._density is None:
            squares = np.einsum("tk,tk->k", self._pairs, self._pairs)
            self._density = (squares[::2] + squares[1::2]) / self._analysis.emphasis
        return gain * np.sqrt(self._density.sum() / ((self._density @ gain**2) or 1))

    def degraded(self, degradation: Degradation, rng: np.random.Generator) -> Float32:
        """Power spectra (T, bins), with one draw of a degradation that has no reverberation."""
        analysis, passband = self._analysis, self._analysis.passband(degradation)
        power = np.empty((len(self._pairs), len(passband)), np.float32)
        gain, added, first, level = passband, self._pairs, 0, 0.0
        if (colour := draw_colour(analysis.hz, degradation, rng)) is not None:
            gain = (passband * self._keeping_the_level(colour)).astype(np.float32)
        if degradation.noise:
            added = analysis.noise(degradation.noise).view(np.float32)
            level, first = self._level * draw_noise_level(degradation, rng), int(rng.integers(len(added)))
        _mix(self._pairs, gain, added, first, passband * np.float32(level), power)
        if degradation.codec:
            inside = analysis.hz <= CODEC_RATE / 2
            rounding = analysis.emphasis[inside] * np.float32(_CODEC_NOISE / inside.sum())
            power[:, : len(rounding)] += np.outer(power @ (1 / analysis.emphasis), rounding)
        return power
