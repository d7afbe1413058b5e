"""The kind `pitch`: the fundamental frequency by autocorrelation and a best path (Boersma 1993)."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.jit import kernel
from voxflow.config.features import Features
from voxflow.features.spectrum import power_spectra
from voxflow.features.tracks import Track

_PERIODS = 3
"""Of the lowest pitch, in a frame."""
_CANDIDATES = 8
"""For each frame. The first stands for no voice."""
_SILENCE = 0.03
"""A frame whose peak is under this share of the recording's leans towards no voice."""
_OCTAVE_CREDIT, _OCTAVE_JUMP_COST, _VOICING_CHANGE_COST = 0.01, 0.35, 0.14
"""The paper's weights, at Praat's values. The last two are for steps of 10 ms."""
_BATCH_SAMPLES = 1 << 18


@kernel("void(float32[:, ::1], float64, float64, float64[:, ::1], float64[:, ::1])")
def _strongest_peaks(r: Float32, shortest: float, credit: float, lags: Float64, strengths: Float64) -> None:
    """Each peak of (T, lags) is refined by a parabola, and replaces the weakest candidate but the first."""
    for t in range(len(r)):
        for k in range(max(2, int(shortest)), r.shape[1] - 1):
            before, top, after = r[t, k - 1], r[t, k], r[t, k + 1]
            if top > 0 and top > before and top >= after:
                shift = 0.5 * (after - before) / (2 * top - before - after)
                height, lag = top + 0.25 * (after - before) * shift, k + shift
                strength = min(height, 1 / height) - credit * np.log2(lag / shortest)
                weakest = 1
                for c in range(2, lags.shape[1]):
                    if strengths[t, c] < strengths[t, weakest]:
                        weakest = c
                if lag >= shortest and strength > strengths[t, weakest]:
                    lags[t, weakest], strengths[t, weakest] = lag, strength


@kernel("void(float64[:, ::1], float64[:, ::1], float64, float64, int64[:, ::1], int64[::1])")
def _best_path(octaves: Float64, totals: Float64, jump: float, change: float, back: Ints, path: Ints) -> None:
    """Viterbi's search. `totals` holds the candidates' strengths, and gains those of the paths to them."""
    frames, count = totals.shape
    for t in range(1, frames):
        for c in range(count):
            best = -1e30
            for b in range(count):
                cost = jump * abs(octaves[t, c] - octaves[t - 1, b]) if b and c else change if b or c else 0.0
                if totals[t - 1, b] - cost > best:
                    best, back[t, c] = totals[t - 1, b] - cost, b
            totals[t, c] += best
    for c in range(count):
        if totals[frames - 1, c] > totals[frames - 1, path[frames - 1]]:
            path[frames - 1] = c
    for t in range(frames - 1, 0, -1):
        path[t - 1] = back[t, path[t]]


class F0(Track):
    """The fundamental frequency of voiced frames. The others are left out."""

    pitch_floor_hz: float = Field(75, ge=30, le=500)
    """The lowest pitch. A frame is three of its periods long."""
    pitch_ceiling_hz: float = Field(600, ge=60, le=1500)
    """The highest pitch."""
    voicing_threshold: float = Field(0.45, gt=0, lt=1)
    """A frame whose autocorrelation is above this tends to count as voiced."""

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.pitch_ceiling_hz <= self.pitch_floor_hz:
            raise ValueError("`pitch_ceiling_hz` must lie above `pitch_floor_hz`.")
        return self

    @property
    def width(self) -> int:
        return 1

    @property
    def frame_s(self) -> float:
        return _PERIODS / self.pitch_floor_hz

    def _candidates(self, samples: Float32, centres: Ints) -> tuple[Float64, Float64]:
        """Periods in samples and their strengths, both (T, candidates)."""
        from scipy.fft import irfft, next_fast_len

        period = self.rate / self.pitch_floor_hz
        half, longest = int(_PERIODS * period / 2), int(period) + 2
        size = next_fast_len(2 * half + longest, real=True)
        window = np.hanning(2 * half + 2)[1:-1].astype(np.float32)
        of_window = np.correlate(window, window, "full")[2 * half - 1 :][:longest] / (window @ window)
        hz, (low_hz, high_hz) = np.fft.rfftfreq(size, 1 / self.rate), self.band_hz
        band = ((low_hz <= hz) & (hz <= high_hz)).astype(np.float32)
        mean = samples.mean(dtype=np.float64)
        peak = np.float32(max(samples.max() - mean, mean - samples.min()))
        lags, strengths = np.ones((len(centres), _CANDIDATES)), np.full((len(centres), _CANDIDATES), -10.0)
        every, step = np.lib.stride_tricks.sliding_window_view(samples, 2 * half), _BATCH_SAMPLES // size
        for rows in (slice(first, first + step) for first in range(0, len(centres), step)):
            frames = every[centres[rows] - half] / peak
            padded = np.zeros((len(frames), size), np.float32)
            padded[:, : 2 * half] = (frames - frames.mean(axis=1, keepdims=True)) * window
            r = irfft(power_spectra(padded) * band, size)[:, :longest]
            r = r / (np.maximum(r[:, :1], np.float32(1e-20)) * of_window)
            _strongest_peaks(
                r, self.rate / self.pitch_ceiling_hz, _OCTAVE_CREDIT, lags[rows], strengths[rows]
            )
            level = np.abs(padded[:, half - longest // 2 : half + longest // 2]).max(axis=1)
            quietness = np.maximum(0, 2 - level * (1 + self.voicing_threshold) / _SILENCE)
            strengths[rows, 0] = self.voicing_threshold + quietness
        return lags, strengths

    def track(self, samples: Float32, centres: Ints) -> Float64:
        """In Hz, and 0 without voice: (T,)."""
        if not len(centres):
            return np.empty(0)
        lags, strengths = self._candidates(samples, centres)
        path, weight = np.zeros(len(lags), np.int64), 10 / self.hop_ms
        costs = weight * _OCTAVE_JUMP_COST, weight * _VOICING_CHANGE_COST
        _best_path(np.log2(lags), strengths, *costs, np.zeros(lags.shape, np.int64), path)
        return np.where(path, self.rate / lags[np.arange(len(path)), path], 0)

    def extract(self, samples: Float32) -> Features:
        samples = np.require(samples, np.float32, ["C", "W"])
        centres = self.centres(samples, frame_s=self.frame_s)
        return self.features(self.track(samples, centres)[:, None], centres)

    def cost_s(self, seconds: float) -> float:
        return self.frames_in(seconds) * 1.5e-5

    def describe(self, sizes: str) -> str:
        pitches = f"{self.pitch_floor_hz:g} to {self.pitch_ceiling_hz:g} Hz"
        band = "; only {:g} to {:g} Hz".format(*self.band_hz) if self.low_hz or self.high_hz else ""
        return (
            f"The feature was the pitch of voiced frames {self.describe_scale()}, by the autocorrelation "
            f"method of Boersma, 1993 (audio at {self.rate} Hz; {pitches}; "
            f"a frame every {self.hop_ms:g} ms; a voicing threshold of {self.voicing_threshold:g}{band})."
        )
