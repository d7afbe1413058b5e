"""The kind `lpcc`: linear-prediction cepstra by the autocorrelation method."""

import functools
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from voxflow.base.arrays import Bools, Float32, Float64
from voxflow.base.jit import kernel
from voxflow.features.cepstra import Cepstra
from voxflow.features.framing import bin_frequencies, samples_in
from voxflow.features.spectrum import Batch

_LEAST_ERROR = 1e-10
"""A share of the frame's energy. Below it the recursion only amplifies rounding, so it stops."""


@kernel("void(float32[:, ::1], int64, float64[::1], float64[:, ::1])")
def _autocorrelate(frames: Float32, length: int, padded: Float64, out: Float64) -> None:
    # In float64, as the recursion magnifies errors by the spectrum's dynamic range. Four lags share a pass.
    for t in range(len(frames)):
        for n in range(length):
            padded[n] = frames[t, n]
        for lag in range(0, len(out), 4):
            shifted = padded[lag:]
            r0 = r1 = r2 = r3 = 0.0
            for n in range(length):
                r0 += padded[n] * shifted[n]
                r1 += padded[n] * shifted[n + 1]
                r2 += padded[n] * shifted[n + 2]
                r3 += padded[n] * shifted[n + 3]
            out[lag, t], out[lag + 1, t], out[lag + 2, t], out[lag + 3, t] = r0, r1, r2, r3


def autocorrelation(frames: Float32, *, length: int, order: int) -> Float64:
    """r[k] = sum x[n] x[n + k] over each frame's first `length` samples: (T, N) -> (order + 1, T)."""
    lags = np.empty((order + 4 - order % 4, len(frames)))
    _autocorrelate(frames, length, np.zeros(length + len(lags)), lags)
    return lags[: order + 1]


@functools.cache
def _band_cosines(front_end: Cepstra, order: int) -> Float64:
    """Selective linear prediction (Makhoul 1975): the band is stretched over 0..pi. (order + 1, bins)."""
    low, high = front_end.band_hz
    share = (bin_frequencies(front_end) - low) / (high - low)
    inside = (share >= 0) & (share <= 1)
    return np.cos(np.pi * np.outer(np.arange(order + 1), share)) * inside / max(1, inside.sum())


@kernel("void(float64[:, ::1], float64[:, ::1], float64[::1], float64[::1])")
def _levinson(r: Float64, a: Float64, error: Float64, reflection: Float64) -> None:
    frames = r.shape[1]
    for i in range(1, len(r)):
        for t in range(frames):
            reflection[t] = r[i, t]
        for j in range(1, i):
            for t in range(frames):
                reflection[t] -= a[j, t] * r[i - j, t]
        for t in range(frames):
            stable = error[t] > _LEAST_ERROR * r[0, t] and abs(reflection[t]) < error[t]
            reflection[t] = reflection[t] / error[t] if stable else 0.0
            a[i, t] = reflection[t]
            error[t] *= 1 - reflection[t] * reflection[t]
        for j in range(1, i // 2 + 1):
            for t in range(frames):
                low, high = a[j, t], a[i - j, t]
                a[j, t], a[i - j, t] = low - reflection[t] * high, high - reflection[t] * low


def levinson_durbin(r: Float64) -> tuple[Float64, Float64]:
    """All frames at once: r (p + 1, T) -> a (p + 1, T) with x[n] ~ sum a[k] x[n - k], and the error (T,)."""
    a, error = np.zeros_like(r), r[0].copy()
    _levinson(r, a, error, np.empty_like(error))
    return a, error


@kernel("void(float64[:, ::1], float64[:, ::1])")
def _cepstral_recursion(a: Float64, c: Float64) -> None:
    """c[n] = a[n] + sum (k / n) c[k] a[n - k], where a is 0 past its order."""
    for n in range(1, len(c)):
        if n < len(a):
            for t in range(c.shape[1]):
                c[n, t] = a[n, t]
        for k in range(max(1, n - len(a) + 1), n):
            for t in range(c.shape[1]):
                c[n, t] += k / n * c[k, t] * a[n - k, t]


class Lpcc(Cepstra):
    """Linear-prediction cepstra."""

    adjective = "linear-prediction"

    lpc_order: int | None = Field(None, ge=1, le=128)
    """Order of the predictor. By default, `coefficients`."""

    @model_validator(mode="after")
    def _scaled_without_filters(self) -> Self:
        if self.amplitude == "energy":
            raise ValueError("`amplitude: energy` needs filters. Use `peak` with LPCC.")
        return self

    def cepstra(self, batches: Iterable[Batch], kept: Bools) -> Float32:
        order = self.lpc_order or self.coefficients
        length = samples_in(self.frame_ms, self)
        parts = []
        for batch in batches:
            if self.low_hz or self.high_hz:
                r = _band_cosines(self, order) @ batch.power.T
            else:
                r = autocorrelation(batch.frames, length=length, order=order)
            a, error = levinson_durbin(r)
            cepstra = np.zeros((self.coefficients + 1, len(error)))
            cepstra[0] = np.log(np.maximum(error, 1e-20))
            _cepstral_recursion(a, cepstra)
            parts.append(cepstra[0 if self.c0 else 1 :].T.astype(np.float32, order="C"))
        return np.concatenate(parts)

    def describe_spectrum(self, band: str) -> Iterator[str]:
        order = f"order {self.lpc_order}" if self.lpc_order else "the same order"
        yield f"an autocorrelation predictor of {order}, {band}"
