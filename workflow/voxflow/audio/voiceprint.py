"""A sketch of a voice, made without a trained model: enough to doubt that recordings are one person's.

Each voiced frame is a point, made of its cepstrum and its pitch. One person's frames lie about as near to
those of another session as to their own. The mean cepstrum, which is mostly the microphone's, is taken away.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxflow.audio.spectra import powers, spectra
from voxflow.base.arrays import Float32

RATE = 8000
WINDOW = 512
HOP = 160
PITCH_HZ = (60, 440)
HARMONICS_HZ = 1500
VOICED_CORRELATION = 0.3
OCTAVE_WEIGHT = 4
LEAST_FRAMES = 60
MOST_FRAMES = 300


class Analysis(NamedTuple):
    band_hz: tuple[float, float]
    filters: int
    coefficients: int
    loud_power: float
    """Of the loud frames' power. Quieter frames are left out."""
    floor: float
    """Of each frame's strongest band."""


_ANY_MICROPHONE = Analysis((200, 3700), filters=32, coefficients=20, loud_power=0.01, floor=1e-4)


class Voiceprint(NamedTuple):
    points: Float32
    """(frames, coefficients + 1), in the order of time."""
    octave: float
    """Of the median pitch."""


def voiced_frames(samples: Float32, analysis: Analysis) -> Float32:
    """Of samples at `RATE`: each cepstrum, then its pitch in octaves. (N,) -> (frames, coefficients + 1)."""
    if len(samples) < WINDOW:
        return np.empty((0, analysis.coefficients + 1), np.float32)
    hz, filters, cosines = _transforms(analysis)
    power = powers(spectra(samples / np.abs(samples).max(initial=1e-30), length=WINDOW, hop=HOP))
    loudness = power @ filters.sum(axis=1)
    power = power[loudness > analysis.loud_power * np.percentile(loudness, 95)]
    correlation = np.fft.irfft(np.sqrt(power) * ((hz > PITCH_HZ[0]) & (hz < HARMONICS_HZ)))
    shortest, longest = (RATE // own for own in reversed(PITCH_HZ))
    periods = correlation[:, shortest : longest + 1]
    voiced = periods.max(axis=1) > VOICED_CORRELATION * correlation[:, 0]
    octaves = np.log2(RATE / (periods[voiced].argmax(axis=1) + shortest))
    bands = power[voiced] @ filters
    cepstra = np.log(bands + analysis.floor * bands.max(axis=1, keepdims=True)) @ cosines
    return np.column_stack([cepstra, octaves]).astype(np.float32)


def voiceprint(samples: Float32) -> Voiceprint | None:
    """Of mono samples at `RATE`; None if too little of them is voiced."""
    if len(frames := voiced_frames(samples, _ANY_MICROPHONE)) < LEAST_FRAMES:
        return None
    cepstra, octaves = frames[:, :-1], frames[:, -1]
    cepstra = (cepstra - cepstra.mean(axis=0)) / max(float(cepstra.std(axis=0).mean()), 1e-6)
    return Voiceprint(np.c_[cepstra, OCTAVE_WEIGHT * octaves], float(np.median(octaves)))


def voice_distance(first: Voiceprint, second: Voiceprint) -> float:
    """How much further each half lies from the other voice than from its own other half. Small if alike."""
    count = min(len(first.points), len(second.points), MOST_FRAMES) // 2 * 2
    (a, b), (c, d) = (np.split(thinned(own.points, count), 2) for own in (first, second))
    # Two people who read one text are nearer where the words are the same, so the further pairing counts.
    across = max(_gap(a, c) + _gap(b, d), _gap(a, d) + _gap(b, c))
    return (across - _gap(a, b) - _gap(c, d)) / 2


def thinned(points: Float32, count: int) -> Float32:
    return points[np.linspace(0, len(points) - 1, count).astype(int)]


def squared_distances(first: Float32, second: Float32) -> Float32:
    """Between all points: (N, D), (M, D) -> (N, M)."""
    squares: Float32 = np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T
    return squares


def log_nearest(squares: Float32) -> Float32:
    """The log of each row's least squared distance: (N, M) -> (N,)."""
    logs: Float32 = np.log(np.maximum(squares.min(axis=1), 1e-3))
    return logs


def _gap(first: Float32, second: Float32) -> float:
    """From each point to the nearest on the other side."""
    squares = squared_distances(first, second)
    return float(np.mean([log_nearest(squares), log_nearest(squares.T)]))


@functools.cache
def _transforms(analysis: Analysis) -> tuple[Float32, Float32, Float32]:
    """The bins' frequencies, triangular filters, and a cosine transform that evens out the coefficients."""
    hz, count = np.fft.rfftfreq(WINDOW, 1 / RATE), analysis.filters
    low, high = np.log1p(np.array(analysis.band_hz) / 1400)
    centres, step = np.linspace(low, high, count + 2, retstep=True)
    filters = np.maximum(1 - np.abs(np.log1p(hz / 1400)[:, None] - centres[1:-1]) / step, 0)
    orders = np.arange(1, analysis.coefficients + 1)
    cosines = np.cos(np.pi * (np.arange(count)[:, None] + 0.5) * orders / count) * np.sqrt(orders)
    return hz.astype(np.float32), filters.astype(np.float32), cosines.astype(np.float32)
