"""The kind `formants`: the resonances of an all-pole model that Burg's method fits to each frame."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.jit import kernel
from voxflow.config.features import Features
from voxflow.features.f0 import F0
from voxflow.features.tracks import Track

_EDGE_HZ = 50
"""A pole this near 0 or the ceiling only tilts the spectrum. Pre-emphasis starts here too."""
_BLOCK_S, _MARGIN_S = 10, 0.2


@kernel("void(float64[::1], int64[::1], float64[::1], float64[:, ::1])")
def _burg(signal: Float64, starts: Ints, window: Float64, out: Float64) -> None:
    """Each windowed frame's polynomial 1 + a[1] / z + ... + a[p] / z^p: (T, p + 1)."""
    forward, backward = np.empty(len(window)), np.empty(len(window))
    for t in range(len(starts)):
        a, frame = out[t], signal[starts[t] :]
        for n in range(len(window)):
            forward[n] = backward[n] = frame[n] * window[n]
        a[0] = 1
        for m in range(1, len(a)):
            ahead, cross, energy = forward[m:], 0.0, 1e-200
            for n in range(len(ahead)):
                cross += ahead[n] * backward[n]
                energy += ahead[n] * ahead[n] + backward[n] * backward[n]
            k = -2 * cross / energy
            for n in range(len(ahead)):
                ahead[n], backward[n] = ahead[n] + k * backward[n], backward[n] + k * ahead[n]
            for j in range(m // 2 + 1):
                a[j], a[m - j] = a[j] + k * a[m - j], a[m - j] + k * a[j]


@kernel("void(float64[:, ::1], complex128[:, ::1])")
def _refine_roots(polynomials: Float64, roots: Float64) -> None:
    """Aberth's iteration, which takes a tenth of the time of an eigenvalue solver."""
    for t in range(len(roots)):
        a, z = polynomials[t], roots[t]
        for _ in range(60):
            largest = 0.0
            for i in range(len(z)):
                value, slope, repulsion = 1 + 0j, 0j, 0j
                for j in range(len(z)):
                    value, slope = value * z[i] + a[j + 1], slope * z[i] + value
                    gap = z[i] - z[j]
                    repulsion += gap.conjugate() * (1 / (gap.real**2 + gap.imag**2 + 1e-100))
                divisor = slope - value * repulsion
                step = value * divisor.conjugate() * (1 / (divisor.real**2 + divisor.imag**2 + 1e-100))
                z[i] -= step
                largest = max(largest, step.real**2 + step.imag**2)
            if largest < 1e-12:
                break


def roots_of(polynomials: Float64) -> Float64:
    """(T, p + 1) with a leading 1 -> (T, p) complex."""
    order = polynomials.shape[1] - 1
    # Without symmetry about the real axis, a pair of guesses can become two real roots.
    roots = np.tile(0.9 * np.exp(2j * np.pi * (np.arange(order) + 0.4) / order), (len(polynomials), 1))
    _refine_roots(polynomials, roots)
    return roots


def _blocks(samples: Float32, centres: Ints, *, rate: int, to_rate: int) -> Iterator[tuple[Float64, Ints]]:
    """Stretches of the audio at `to_rate`, each with the centres of some of the frames.

    The spectrum is cut off square. A resampler's slope under the ceiling would draw poles to itself.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    unit, margin = rate // math.gcd(rate, to_rate), round(_MARGIN_S * rate)
    for own in np.split(centres, np.flatnonzero(np.diff(centres // (_BLOCK_S * rate))) + 1):
        first = own[0] - margin
        size = unit * next_fast_len(-(-(own[-1] + margin - first) // unit), real=True)
        padded, heard = np.zeros(size, np.float32), samples[max(first, 0) : first + size]
        padded[max(-first, 0) :][: len(heard)] = heard
        signal = irfft(rfft(padded), size * to_rate // rate).astype(np.float64)
        yield signal, np.round((own - first) * to_rate / rate).astype(np.int64)


class Formants(Track):
    """The lowest formants, found as in Praat's Burg analysis. A frame with too few of them is left out."""

    size_setting = "formants"

    formants: int = Field(3, ge=1, le=8)
    """The number of formants to keep, counted from F1."""
    bandwidths: bool = False
    """Append their bandwidths."""
    formant_ceiling_hz: int = Field(5500, ge=2000, le=12000)
    """Formants are sought under this. 5000 suits men, 5500 women and 8000 children."""
    resonances: int = Field(5, ge=2, le=12)
    """The number of pole pairs fitted under the ceiling. If the band ends lower, it gets fewer in
    proportion."""
    frame_ms: float = Field(25, ge=5, le=100)
    """The effective length of the Gaussian window, which is twice as long in all."""
    voiced_only: bool = False
    """Keep only the frames in which the front end `pitch` finds a voice."""

    @model_validator(mode="after")
    def _enough_resonances(self) -> Self:
        if self.formants > self.resonances:
            raise ValueError(
                f"{self.formants} formants need at least as many `resonances`. Raise that setting."
            )
        return self

    @property
    def width(self) -> int:
        return self.formants * (1 + self.bandwidths)

    @property
    def _top_hz(self) -> int:
        return min(self.formant_ceiling_hz, math.ceil(self.band_hz[1]))

    @property
    def _poles(self) -> int:
        return 2 * max(self.formants, math.ceil(self.resonances * self._top_hz / self.formant_ceiling_hz))

    def _measure(self, signal: Float64, centres: Ints) -> Float64:
        """Of audio at twice the ceiling: (T, width), with 0 for a formant that is not there."""
        rate = 2 * self._top_hz
        signal[1:] -= np.exp(-2 * np.pi * _EDGE_HZ / rate) * signal[:-1]
        half = max(self._poles, round(self.frame_ms * rate / 1000))
        window = np.exp(-12 * np.linspace(-1, 1, 2 * half + 2)[1:-1] ** 2) - np.exp(-12)
        polynomials = np.zeros((len(centres), self._poles + 1))
        _burg(signal, centres - half, window, polynomials)
        roots = roots_of(polynomials)
        hz = np.angle(roots) * rate / (2 * np.pi)
        hz[(hz < max(_EDGE_HZ, self.low_hz)) | (hz > self._top_hz - _EDGE_HZ)] = np.inf
        lowest = np.arange(len(hz))[:, None], hz.argsort(axis=1)[:, : self.formants]
        widths = -np.log(np.maximum(np.abs(roots[lowest]), 1e-9)) * rate / np.pi
        return np.nan_to_num(np.hstack([hz[lowest], widths])[:, : self.width], posinf=0)

    def extract(self, samples: Float32) -> Features:
        samples = np.require(samples, np.float32, ["C", "W"])
        voice = F0.model_validate(self.model_dump(include={"sample_rate", "hop_ms", "low_hz", "high_hz"}))
        frame_s = max(2 * self.frame_ms / 1000, voice.frame_s if self.voiced_only else 0)
        centres = self.centres(samples, frame_s=frame_s)
        if self.voiced_only:
            centres = centres[voice.track(samples, centres) > 0]
        if not len(centres):
            return self.features(np.empty((0, self.width)), centres)
        blocks = _blocks(samples, centres, rate=self.rate, to_rate=2 * self._top_hz)
        return self.features(np.concatenate([self._measure(*own) for own in blocks]), centres)

    def cost_s(self, seconds: float) -> float:
        return self.frames_in(seconds) * 1.5e-5 * (1 + self.voiced_only)

    def describe(self, sizes: str) -> str:
        widths = " and their bandwidths" if self.bandwidths else ""
        steps = [
            f"Burg's method with {self._poles} poles under {self._top_hz} Hz",
            f"pre-emphasis from {_EDGE_HZ} Hz",
            f"Gaussian frames of an effective {self.frame_ms:g} ms every {self.hop_ms:g} ms",
            *([f"only formants above {self.low_hz:g} Hz"] if self.low_hz > _EDGE_HZ else []),
            *(["only voiced frames"] if self.voiced_only else []),
        ]
        return (
            f"Features were the first {sizes} formants{widths} {self.describe_scale()} ({'; '.join(steps)})."
        )
