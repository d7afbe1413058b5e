"""Seeded degradations, for enrolment copies and test conditions. None delays, so labels still fit."""

import math
from typing import Any

import numpy as np

from voxflow.base.arrays import Complex64, Float32, Float64, Floats
from voxflow.base.errors import VoxflowError
from voxflow.config.degradation import Codec, Degradation, Noise

BAND_ORDER = 8
TILT_FROM_HZ = 100.0
NOISE_FROM_HZ = 50.0
NOISE_DB_PER_OCTAVE = {"white": 0.0, "pink": -3.0103, "brown": -6.0206}
EQUALIZER_TERMS = 8
FILTER_TAIL_S = 0.1
BABBLE_TALKERS = 6
SYLLABLE_S = 0.25
FORMANT_RANGES_HZ = ((300, 800), (900, 2300), (2400, 3100), (3300, 4200))
CODEC_RATE = 8000
MU = 255.0
A = 87.6
_SUMMED = 1 << 16
"""A sum of this many squares stays precise in float32."""
_EQUALIZER_GRID = np.linspace(0, 1, 256)
_EQUALIZER_COSINES = np.cos(np.pi * np.outer(np.arange(1, EQUALIZER_TERMS + 1), _EQUALIZER_GRID))


def degrade(samples: Float32, *, rate: int, degradation: Degradation, rng: np.random.Generator) -> Float32:
    """Degrade mono samples: (N,) -> (N,), aligned in time. Silence stays silent."""
    d = degradation
    require_band(d, rate=rate)
    if not samples.any():
        return samples
    rt60_s = _draw(d.rt60_s, d.rt60_spread_s, rng)
    hz = _frequencies(len(samples), rate=rate, tail_s=rt60_s + FILTER_TAIL_S)
    response: Floats | Complex64 | None = draw_colour(hz, d, rng)
    if rt60_s:
        room = _spectrum(_room(rate=rate, rt60_s=rt60_s, direct_db=d.direct_db, rng=rng), len(hz))
        response = room if response is None else room * response
    if response is not None:
        samples = _at_level(_filter(samples, response), rms(samples))
    if d.noise:
        level = rms(samples) * draw_noise_level(d, rng)
        samples = samples + _at_level(noise(d.noise, len(samples), rate=rate, rng=rng), level)
    if d.low_hz or d.high_hz:
        hz = _frequencies(len(samples), rate=rate, tail_s=FILTER_TAIL_S)
        samples = _filter(samples, band(hz, low_hz=d.low_hz, high_hz=d.high_hz))
    return _through_codec(samples, rate=rate, codec=d.codec) if d.codec else samples


def require_band(degradation: Degradation, *, rate: int) -> None:
    if (low_hz := degradation.low_hz) and low_hz >= rate / 2:
        raise VoxflowError(
            f"low_hz: {low_hz:g} leaves nothing of audio at {rate} Hz. Set it below {rate / 2:g}."
        )


def _draw(centre: float, spread: float, rng: np.random.Generator) -> float:
    return rng.uniform(centre - spread, centre + spread) if spread else centre


def draw_colour(hz: Float64, degradation: Degradation, rng: np.random.Generator) -> Float64 | None:
    """The gain of the tilt and the equalizer, at no particular level. None if there is neither."""
    tilt = _draw(degradation.tilt_db_per_octave, degradation.tilt_spread_db_per_octave, rng)
    gain = _slope(hz, db_per_octave=tilt, from_hz=TILT_FROM_HZ) if tilt else None
    if not degradation.equalizer_db:
        return gain
    curve = _equalizer(hz, deviation_db=degradation.equalizer_db, rng=rng)
    return curve if gain is None else gain * curve


def draw_noise_level(degradation: Degradation, rng: np.random.Generator) -> float:
    """The noise's amplitude over the recording's."""
    return 10 ** (-_draw(degradation.snr_db, degradation.snr_spread_db, rng) / 20)


def rms(samples: Float32) -> float:
    blocks = (samples[first : first + _SUMMED] for first in range(0, len(samples), _SUMMED))
    return math.sqrt(sum(float(own @ own) for own in blocks) / max(len(samples), 1))


def _at_level(samples: Float32, level: float) -> Float32:
    return samples * np.float32(level / (rms(samples) or 1))


def _frequencies(length: int, *, rate: int, tail_s: float) -> Float64:
    """Bins in Hz of a quick, even FFT size, with room so that a filter's tail does not wrap round."""
    needed = length + int(tail_s * rate) + 1
    step = 1 << max(needed.bit_length() - 4, 1)
    return np.fft.rfftfreq(-(-needed // step) * step, 1 / rate).astype(np.float64, copy=False)


def _spectrum(samples: Floats, bins: int) -> Complex64:
    from scipy.fft import rfft

    spectrum: Any = rfft(samples.astype(np.float32, copy=False), 2 * (bins - 1))
    return spectrum


def _filter(samples: Float32, response: Floats | Complex64) -> Float32:
    """Apply a response given at `_frequencies`. A real one has no phase, and so no delay."""
    from scipy.fft import irfft

    spectrum = _spectrum(samples, len(response))
    spectrum *= response
    filtered: Any = irfft(spectrum)
    return filtered[: len(samples)]


def _slope(hz: Float64, *, db_per_octave: float, from_hz: float) -> Float64:
    gain: Float64 = np.maximum(hz / from_hz, 1) ** (db_per_octave / (20 * np.log10(2)))
    return gain


def band(hz: Float64, *, low_hz: float | None, high_hz: float | None) -> Float64:
    """The magnitude of a Butterworth high-pass and low-pass in series."""
    below = ((low_hz or 0) / np.maximum(hz, 1e-3)) ** (2 * BAND_ORDER)
    above = (hz / (high_hz or np.inf)) ** (2 * BAND_ORDER)
    gain: Float64 = 1 / np.sqrt((1 + below) * (1 + above))
    return gain


def _equalizer(hz: Float64, *, deviation_db: float, rng: np.random.Generator) -> Float64:
    """A sum of slow cosines along the mel scale, with random heights."""
    mel = np.log1p(hz / 700)
    heights = rng.standard_normal(EQUALIZER_TERMS) * deviation_db * np.sqrt(2 / EQUALIZER_TERMS)
    gain: Float64 = np.interp(mel / mel[-1], _EQUALIZER_GRID, 10 ** (heights @ _EQUALIZER_COSINES / 20))
    return gain


def _room(*, rate: int, rt60_s: float, direct_db: float, rng: np.random.Generator) -> Float64:
    """An impulse response: the direct sound at time 0, then exponentially decaying noise (Polack's model)."""
    length = max(int(rt60_s * rate), 1)
    echo = rng.standard_normal(length) * np.exp(np.arange(length) * (-3 * math.log(10) / length))
    return np.concatenate([[1.0], echo * 10 ** (-direct_db / 20) / np.linalg.norm(echo)])


def noise(kind: Noise, length: int, *, rate: int, rng: np.random.Generator) -> Float32:
    """Noise at no particular level: (length,)."""
    if kind == "babble":
        return np.sum(
            [_talker(length, rate=rate, rng=rng) for _ in range(BABBLE_TALKERS)], axis=0, dtype=np.float32
        )
    if kind == "white":
        return rng.standard_normal(length, dtype=np.float32)
    # Without a lower limit, most of brown noise's power would be an inaudible drift that grows with the file.
    hz = _frequencies(length, rate=rate, tail_s=0)
    gain = _slope(hz, db_per_octave=NOISE_DB_PER_OCTAVE[kind], from_hz=NOISE_FROM_HZ)
    spectrum = rng.standard_normal(2 * len(hz), dtype=np.float32).view(np.complex64)
    spectrum *= gain * (hz >= NOISE_FROM_HZ)
    return np.fft.irfft(spectrum)[:length].astype(np.float32)


def _talker(length: int, *, rate: int, rng: np.random.Generator) -> Float32:
    """A synthetic voice at unit level. A syllable is a gliding sawtooth through random formants."""
    size = 1 << round(np.log2(SYLLABLE_S * rate))
    count = length // size + 2
    time = np.linspace(0, 1, size, dtype=np.float32)
    start_hz, end_hz = (rng.uniform(90, 240) * rng.uniform(0.85, 1.15, (2, count, 1))).astype(np.float32)
    cycles = (start_hz + (end_hz - start_hz) * time / 2) * time * (size / rate)
    source = cycles - np.floor(cycles) - 0.5 + 0.02 * rng.standard_normal((count, size), dtype=np.float32)
    spectra = np.fft.rfft(source * np.sin(np.pi * time), norm="ortho")
    hz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    gain = np.full(spectra.shape, 0.1, dtype=np.float32)
    for low_hz, high_hz in FORMANT_RANGES_HZ:
        centre_hz = rng.uniform(low_hz, high_hz, (count, 1)).astype(np.float32)
        gain += 1 / (1 + ((hz - centre_hz) / 70) ** 2)
    syllables = np.fft.irfft(spectra * gain) * rng.uniform(0.3, 1, (count, 1)).astype(np.float32)
    start = rng.integers(size)
    return _at_level(syllables.ravel()[start : start + length].astype(np.float32), 1)


def _through_codec(samples: Float32, *, rate: int, codec: Codec) -> Float32:
    """Down to 8 kHz, to a sign and 7 companded bits, and back. The peak is full scale: no clipping."""
    import soxr

    # The padding makes up for the samples that two roundings of the length can lose.
    narrow = soxr.resample(np.pad(samples, (0, rate // 100)), rate, CODEC_RATE)
    peak = np.abs(narrow).max() or 1
    codes = np.arange(128) / 127
    if codec == "mulaw":
        levels = np.expm1(codes * np.log1p(MU)) / MU
    else:
        scaled = codes * (1 + np.log(A))
        levels = np.where(scaled < 1, scaled, np.exp(scaled - 1)) / A
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, np.abs(narrow) / peak)
    decoded = (np.sign(narrow) * levels[nearest] * peak).astype(np.float32)
    restored: Float32 = soxr.resample(decoded, CODEC_RATE, rate)[: len(samples)]
    return restored
