"""A sketch of a voice, made without a trained model: enough to doubt that recordings are one person's.

Each voiced frame is a point, made of its cepstrum and its pitch. One person's frames lie about as near to
those of another session as to their own. The mean cepstrum, which is mostly the microphone's, is taken away.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxflow.audio.spectra import powers, spectra
from voxflow.base.arrays import Float32, Ints

RATE = 8000
WINDOW = 512
HOP = 160
FILTERS = 32
COEFFICIENTS = 20
BAND_HZ = (200, 3700)
PITCH_HZ = (60, 440)
HARMONICS_HZ = 1500
LOUD_POWER = 0.01
VOICED_CORRELATION = 0.3
OCTAVE_WEIGHT = 4
LEAST_FRAMES = 60
MOST_FRAMES = 300
PIECE_FRAMES = 30
NEIGHBOURS = 5
LEAST_PIECES = 4
LEAST_SHARE = 1 / 8
"""Of the pieces, on the smaller side of a `division`."""
LAG, SLACK = 8, 4
"""In frames: about a syllable, and how much longer or shorter another take of it may be."""
REPEATED_SHARE = 0.04
"""Of the frames, whose nearest neighbour stays so for `LAG`. Running speech has about 0.02."""
STEADY_SHARE = 0.3
"""Of the usual squared distance between frames. A held vowel moves less in `LAG`."""


class Voiceprint(NamedTuple):
    points: Float32
    """(frames, COEFFICIENTS + 1), in the order of time."""
    octave: float
    """Of the median pitch."""


def voiceprint(samples: Float32) -> Voiceprint | None:
    """Of mono samples at `RATE`; None if too little of them is voiced."""
    if len(samples) < WINDOW + LEAST_FRAMES * HOP:
        return None
    hz, filters, cosines = _transforms()
    power = powers(spectra(samples / np.abs(samples).max(initial=1e-30), length=WINDOW, hop=HOP))
    loudness = power @ filters.sum(axis=1)
    power = power[loudness > LOUD_POWER * np.percentile(loudness, 95)]
    correlation = np.fft.irfft(np.sqrt(power) * ((hz > PITCH_HZ[0]) & (hz < HARMONICS_HZ)))
    shortest, longest = (RATE // own for own in reversed(PITCH_HZ))
    periods = correlation[:, shortest : longest + 1]
    voiced = periods.max(axis=1) > VOICED_CORRELATION * correlation[:, 0]
    if voiced.sum() < LEAST_FRAMES:
        return None
    octaves = np.log2(RATE / (periods[voiced].argmax(axis=1) + shortest))
    bands = power[voiced] @ filters
    cepstra = np.log(bands + 1e-4 * bands.max(axis=1, keepdims=True)) @ cosines
    cepstra = (cepstra - cepstra.mean(axis=0)) / max(cepstra.std(axis=0).mean(), 1e-6)
    return Voiceprint(np.c_[cepstra, OCTAVE_WEIGHT * octaves].astype(np.float32), float(np.median(octaves)))


def voice_distance(first: Voiceprint, second: Voiceprint) -> float:
    """How much further each half lies from the other voice than from its own other half. Small if alike."""
    count = min(len(first.points), len(second.points), MOST_FRAMES) // 2 * 2
    (a, b), (c, d) = (
        np.split(own.points[np.linspace(0, len(own.points) - 1, count).astype(int)], 2)
        for own in (first, second)
    )
    # Two people who read one text are nearer where the words are the same, so the further pairing counts.
    across = max(_gap(a, c) + _gap(b, d), _gap(a, d) + _gap(b, c))
    return (across - _gap(a, b) - _gap(c, d)) / 2


def division(voice: Voiceprint) -> float:
    """How cleanly the speech falls into two parts whose frames find their likes only in their own part.

    It is 1 less the normalised cut of Shi and Malik (2000), in a graph of short pieces that are linked by
    their frames' nearest neighbours. One voice gives about 0.3, and two that share no sound give 1.
    Repeated words and held vowels fall apart whoever says them, so they give 0.
    """
    count = len(voice.points) // PIECE_FRAMES
    least = max(LEAST_PIECES, int(LEAST_SHARE * count))
    if count < 2 * least:
        return 0
    points, times = voice.points[: count * PIECE_FRAMES], np.arange(count * PIECE_FRAMES)
    squares = _squares(points, points)
    is_steady = np.median(squares.diagonal(LAG)) < STEADY_SHARE * squares.mean()
    for time in times:  # Frames are like those beside them, whoever speaks.
        squares[time, max(time - PIECE_FRAMES + 1, 0) : time + PIECE_FRAMES] = np.inf
    if is_steady or _repeats(squares.argmin(axis=1)):
        return 0
    nearest = np.argpartition(squares, NEIGHBOURS)[:, :NEIGHBOURS]
    links = np.zeros((count, count))
    np.add.at(links, (times[:, None] // PIECE_FRAMES, nearest // PIECE_FRAMES), 1)
    links += links.T
    scale = links.sum(axis=1) ** -0.5
    order = np.argsort(scale * np.linalg.eigh(links * np.outer(scale, scale))[1][:, -2])
    links = links[np.ix_(order, order)]
    cuts = (
        links[:k, k:].sum() * (1 / links[:k].sum() + 1 / links[k:].sum())
        for k in range(least, count - least + 1)
    )
    return float(1 - min(cuts))


def _repeats(nearest: Ints) -> bool:
    """Whether the frames' nearest neighbours often follow each other as the frames themselves do."""
    return bool(np.mean(np.abs(nearest[LAG:] - nearest[:-LAG] - LAG) <= SLACK) >= REPEATED_SHARE)


def _squares(first: Float32, second: Float32) -> Float32:
    """Of the distances between all points: (N, D), (M, D) -> (N, M)."""
    squares: Float32 = np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T
    return squares


def _gap(first: Float32, second: Float32) -> float:
    """The mean log of the squared distance from each point to the nearest on the other side."""
    squares = _squares(first, second)
    return float(np.log(np.maximum([squares.min(axis=0), squares.min(axis=1)], 1e-3)).mean())


@functools.cache
def _transforms() -> tuple[Float32, Float32, Float32]:
    """The bins' frequencies, triangular filters, and a cosine transform that evens out the coefficients."""
    hz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    low, high = np.log1p(np.array(BAND_HZ) / 1400)
    centres, step = np.linspace(low, high, FILTERS + 2, retstep=True)
    filters = np.maximum(1 - np.abs(np.log1p(hz / 1400)[:, None] - centres[1:-1]) / step, 0)
    orders = np.arange(1, COEFFICIENTS + 1)
    cosines = np.cos(np.pi * (np.arange(FILTERS)[:, None] + 0.5) * orders / FILTERS) * np.sqrt(orders)
    return hz.astype(np.float32), filters.astype(np.float32), cosines.astype(np.float32)
