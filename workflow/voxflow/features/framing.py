"""Where the frames lie, and their pre-emphasised, windowed samples."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Bools, Complex64, Float32, Float64, Ints
from voxflow.base.jit import kernel
from voxflow.config.features import FrontEnd
from voxflow.features.silence import block_energies, live_stretches, loud_blocks, near_activity
from voxflow.features.spectrum import Batch, complex_spectra

_BATCH_SAMPLES = 1 << 18
"""A batch and its spectra stay in the processor's cache, and a long file takes no more memory."""
_WINDOWS: dict[str, Callable[[int], Any]] = {
    "hamming": np.hamming,
    "hann": np.hanning,
    "povey": lambda length: np.hanning(length) ** 0.85,
    "rectangular": np.ones,
}


class Framed(FrontEnd):
    """Front ends that cut the audio into short, windowed frames."""

    amplitude: Literal["peak", "energy", "none"] = "peak"
    """Scale each file to a peak of 1, to a mean filter energy of 1, or not at all."""
    silence: Literal["keep", "remove", "cut", "trim"] = "keep"
    """What happens to quiet blocks. `keep` keeps them, `remove` drops their frames, and `cut` cuts their
    samples out before framing. `trim` drops only frames that are over `trim_ms` from any sound."""
    trim_ms: float = Field(500, ge=0, le=10000)
    """The quiet that `trim` keeps before and after each sound."""
    silence_db: float = Field(30, gt=0)
    """A block is quiet when its energy lies this far under the reference."""
    silence_block_ms: float = Field(20, ge=1, le=1000)
    """Length of the non-overlapping, Hamming-weighted blocks."""
    silence_percentile: float = Field(100, gt=0, le=100)
    """The percentile of a file's block energies that is the reference for `silence_db`. With less than
    100, a single loud click does not become the reference."""
    preemphasis: float = Field(0.97, ge=0, le=1)
    """The pre-emphasis factor a in y[n] = x[n] - a x[n-1], which boosts high frequencies."""
    frame_ms: float = Field(32, ge=2, le=500)
    """Frame length."""
    window: Literal["hamming", "hann", "povey", "rectangular"] = "hamming"
    """The taper of each frame."""
    fft_size: int = Field(0, ge=0, le=2**17)
    """The smallest FFT size. The FFT is never shorter than the frame's next power of two."""

    @property
    def drops_silence(self) -> bool:
        return self.silence in ("remove", "cut")

    def effective(self) -> Self:
        quiet = ["silence_db", "silence_block_ms", "silence_percentile"]
        unused = quiet if self.silence == "keep" else []
        return self.without(unused if self.silence == "trim" else [*unused, "trim_ms"])

    def describe_steps(self) -> Iterator[str]:
        scaled = {"peak": ", scaled by its peak", "energy": ", scaled by its mean filter energy", "none": ""}
        yield f"audio at {self.rate} Hz{scaled[self.amplitude]}"
        if self.silence != "keep":
            how = {
                "cut": "cut out before framing",
                "remove": "dropped",
                "trim": f"or near the noise level dropped where over {self.trim_ms / 1000:g} s from speech",
            }[self.silence]
            blocks = f"{self.silence_block_ms:g} ms blocks {self.silence_db:g} dB or more"
            yield f"{blocks} under the reference {how}"
            if self.silence_percentile < 100:
                yield f"the reference at percentile {self.silence_percentile:g} of the blocks"
        yield f"pre-emphasis {self.preemphasis:g}"
        yield f"{self.frame_ms:g} ms {self.window.capitalize()} frames every {self.hop_ms:g} ms"
        if self.fft_size:
            yield f"an FFT of {fft_size(self)} points"


class PlacedFrames(NamedTuple):
    signal: Float32
    gain: float
    starts: Ints
    """(T,): in `signal`, which has lost its silence if that is cut."""
    positions: Ints
    """(T,): centres in the original audio."""
    kept: Bools
    """(T,): false for frames that silence removal drops."""


def samples_in(milliseconds: float, front_end: Framed) -> int:
    return round(milliseconds * front_end.rate / 1000)


def fft_size(front_end: Framed) -> int:
    return 1 << (max(samples_in(front_end.frame_ms, front_end), front_end.fft_size) - 1).bit_length()


@functools.cache
def framing_of(front_end: Framed) -> Framed:
    """Without the settings that act after the FFT, so that it is equal for front ends with equal spectra."""
    later = type(front_end).model_fields.keys() - Framed.model_fields.keys()
    return front_end.without([*later, "low_hz", "high_hz"])


def bin_frequencies(front_end: Framed) -> Float64:
    """In Hz: (FFT size / 2 + 1,)."""
    size = fft_size(front_end)
    return np.arange(size // 2 + 1, dtype=np.float64) * front_end.rate / size


def emphasis(front_end: Framed) -> Float64:
    """The factor by which pre-emphasis raises each bin's power. It is never quite 0."""
    a, angles = front_end.preemphasis, 2 * np.pi * bin_frequencies(front_end) / front_end.rate
    return np.maximum(1 + a * a - 2 * a * np.cos(angles), 1e-6)


def place_frames(samples: Float32, front_end: Framed) -> PlacedFrames:
    """Lay whole frames over the audio, starting afresh after digital silence, which no frame touches."""
    length, hop = samples_in(front_end.frame_ms, front_end), samples_in(front_end.hop_ms, front_end)
    samples = np.require(samples, np.float32, ["C", "W"])
    peak = float(max(samples.max(initial=0), -samples.min(initial=0)))
    stretches = live_stretches(samples, rate=front_end.rate, peak=peak)
    first, last = (stretches[0, 0], stretches[-1, 1]) if len(stretches) else (0, 0)
    signal, stretches = samples[first:last], stretches - first

    block = samples_in(front_end.silence_block_ms, front_end)
    if front_end.silence != "keep":
        energies = block_energies(signal, block=block)
        loud = loud_blocks(energies, below_db=front_end.silence_db, percentile=front_end.silence_percentile)
        if front_end.silence == "trim":
            loud = near_activity(energies, loud, reach=round(front_end.trim_ms / front_end.silence_block_ms))
    if front_end.silence == "cut":
        signal = signal[: len(loud) * block].reshape(-1, block)[loud].ravel()
        stretches = live_stretches(signal, rate=front_end.rate, peak=peak)

    runs = [np.arange(start, end - length + 1, hop) for start, end in stretches.tolist()]
    starts = np.concatenate(runs) if runs else np.empty(0, np.int64)
    centres, kept = starts + length // 2, np.ones(len(starts), bool)
    if front_end.silence == "cut":
        centres = np.flatnonzero(loud)[centres // block] * block + centres % block
    elif front_end.silence != "keep":
        kept = np.append(loud, False)[centres // block]
    gain = 1 / peak if front_end.amplitude != "none" and peak else 1.0
    return PlacedFrames(signal, gain, starts, centres + first, kept)


@kernel("void(float32[::1], int64[::1], float32[::1], float32, float32[:, ::1])")
def _window_frames(signal: Float32, starts: Ints, window: Float32, preemphasis: float, out: Float32) -> None:
    for t in range(len(starts)):
        start = starts[t]
        before = signal[start - 1] if start else np.float32(0)
        out[t, 0] = (signal[start] - preemphasis * before) * window[0]
        now, previous, taper, row = signal[start + 1 :], signal[start:], window[1:], out[t, 1:]
        for n in range(len(taper)):
            row[n] = (now[n] - preemphasis * previous[n]) * taper[n]


@functools.cache
def taper(kind: str, length: int) -> Float32:
    return _WINDOWS[kind](length).astype(np.float32)


def windowed_batches(placed: PlacedFrames, front_end: Framed) -> Iterator[Batch]:
    """Batches of frames, zero-padded to (frames, FFT size). Each overwrites the one before."""
    window = taper(front_end.window, samples_in(front_end.frame_ms, front_end)) * np.float32(placed.gain)
    size = fft_size(front_end)
    batch = np.zeros((max(1, min(_BATCH_SAMPLES // size, len(placed.starts))), size), np.float32)
    for first in range(0, len(placed.starts), len(batch)):
        starts = placed.starts[first : first + len(batch)]
        _window_frames(placed.signal, starts, window, front_end.preemphasis, batch)
        yield Batch(batch[: len(starts)])


def frame_spectra(placed: PlacedFrames, front_end: Framed) -> Complex64:
    """Of all frames at once, so only for short audio: (T, bins)."""
    parts = [complex_spectra(batch.frames) for batch in windowed_batches(placed, front_end)]
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([np.empty((0, fft_size(front_end) // 2 + 1), np.complex64), *parts])
