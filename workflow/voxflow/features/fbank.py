"""The kind `fbank`: log mel filter banks as Kaldi computes them, which is what speaker encoders take."""

import functools
from typing import Literal

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Float32, Float64
from voxflow.config.features import Features
from voxflow.features.framing import (
    Framed,
    PlacedFrames,
    bin_frequencies,
    place_frames,
    samples_in,
    taper,
    windowed_batches,
)
from voxflow.features.spectrum import power_spectra

KALDI_LOW_HZ = 20
_LEAST_ENERGY = np.finfo(np.float32).eps


class Fbank(Framed):
    """Kaldi's log mel filter banks, without dither. Here `silence: keep` keeps digital silence too."""

    size_setting = "filters"

    amplitude: Literal["peak", "none"] = "none"
    """Scale each file to a peak of 1, or not at all."""
    frame_ms: float = Field(25, ge=2, le=500)
    """Frame length."""
    window: Literal["hamming", "hann", "povey", "rectangular"] = "povey"
    """The taper of each frame."""
    filters: int = Field(80, ge=2, le=256)
    """Triangular filters from 20 Hz to half the sample rate. Those outside the band stay empty."""
    full_scale: float = Field(1, gt=0)
    """The value of the loudest possible sample. Kaldi itself reads 16-bit files with 32768."""

    @property
    def width(self) -> int:
        return self.filters

    def _place(self, samples: Float32) -> PlacedFrames:
        placed, length = place_frames(samples, self), samples_in(self.frame_ms, self)
        if self.silence != "keep" or not len(placed.starts):
            return placed
        starts = np.arange(0, len(samples) - length + 1, samples_in(self.hop_ms, self))
        signal = np.require(samples, np.float32, ["C", "W"])
        return PlacedFrames(signal, placed.gain, starts, starts + length // 2, np.ones(len(starts), bool))

    def extract(self, samples: Float32) -> Features:
        signal, gain, starts, positions, kept = self._place(samples)
        placed = PlacedFrames(signal, gain * self.full_scale, starts[kept], positions[kept], kept[kept])
        energies, done = np.empty((len(placed.starts), self.filters), np.float32), 0
        window = taper(self.window, samples_in(self.frame_ms, self)) * np.float32(placed.gain)
        window *= 1 - self.preemphasis
        for batch in windowed_batches(placed, self):
            rows = slice(done, done + len(batch.frames))
            raw = np.lib.stride_tricks.sliding_window_view(signal, len(window))[placed.starts[rows]]
            # Kaldi takes each frame's mean out before pre-emphasis, which starts afresh in each frame.
            batch.frames[:, 0] = raw[:, 0] * window[0]
            batch.frames[:, : len(window)] -= raw.mean(axis=1, keepdims=True) * window
            np.matmul(power_spectra(batch.frames), _filters(self), out=energies[rows])
            done = rows.stop
        np.log(np.maximum(energies, _LEAST_ENERGY, out=energies), out=energies)
        return Features(energies, placed.positions)

    def describe_frames(self) -> str:
        band = "; only {:g} to {:g} Hz".format(*self.band_hz) if self.low_hz or self.high_hz else ""
        return "; ".join(self.describe_steps()) + band

    def describe(self, sizes: str) -> str:
        return f"Features were {sizes} log mel filter energies as in Kaldi ({self.describe_frames()})."


def _mels(hz: Float64) -> Float64:
    return 1127 * np.log1p(hz / 700)


@functools.cache
def _filters(front_end: Fbank) -> Float32:
    """Triangles that are straight on the mel scale: (bins, filters)."""
    hz, (low_hz, high_hz) = bin_frequencies(front_end), front_end.band_hz
    first, last = _mels(np.array([KALDI_LOW_HZ, front_end.rate / 2]))
    corners, step = np.linspace(first, last, front_end.filters + 2, retstep=True)
    weights = np.maximum(0, 1 - np.abs(_mels(hz)[:, None] - corners[1:-1]) / step)
    return (weights * ((low_hz <= hz) & (hz <= high_hz))[:, None]).astype(np.float32)
