"""Whether one speaker's short recordings are one word at several speeds, tempos or pitches.

A word has too few frames for the contours of a fingerprint, so its whole spectrogram is compared. Time is
read relative to the word's own middle and spread, which undoes a change of tempo or padding. Frequency is on
a scale of cents, along which a change of pitch only slides the picture. The mean spectrum and each frame's
level are taken away, since any two takes share them.
"""

import functools
from collections.abc import Iterator

import numpy as np

from voxflow.base.arrays import Float32, Ints

RATE = 8000
WINDOW = 640
FRAMES = 16
SPREADS = 3
"""The frames reach this many standard deviations of the word's amplitude over time to either side."""
QUIET_SHARE = 0.15
"""Of the highest amplitude. What is quieter may be noise, and does not count towards that."""
LOWEST_HZ = 150
STEP_CENTS = 25
STEPS = 216
MOST_SHIFT = 20
"""In steps: 5 semitones."""
FLOORS_DB = (60, 30)
"""Below the loudest point. The deep picture has more detail, and the shallow one bears added noise."""
LEAST_CORRELATIONS = ({0: 0.88, 1: 0.94, 3: 0.94, 4: 0.84}, {3: 0.97, 4: 0.91})
"""For each floor, by the steps of the shift.

A practised speaker repeats a word closely, at nearly the same pitch. Only a small change of speed gives a
copy so small a shift, and it leaves the picture as it was. Takes at clearly different pitches are less alike,
as a speaker's formants stay in place.
"""
CANDIDATES = 6
AT_ONCE = 256

_PADDED = 1024


def portrait(samples: Float32) -> Float32:
    """Of mono samples at `RATE`: (N,) -> (floors, FRAMES, STEPS)."""
    centred = samples - samples.mean()
    centred /= np.abs(centred).max(initial=1e-30)
    sums = np.cumsum(np.pad(np.square(centred, dtype=float), WINDOW // 2))
    envelope = np.sqrt(sums[WINDOW:] - sums[:-WINDOW])
    weights = np.maximum(envelope - QUIET_SHARE * envelope.max(), 1e-30)
    places = np.arange(len(samples))
    middle = np.average(places, weights=weights)
    spread = np.average((places - middle) ** 2, weights=weights) ** 0.5
    centres = middle + spread * np.linspace(-SPREADS, SPREADS, FRAMES)
    padded = np.pad(centred, WINDOW // 2)
    frames = padded.take(centres.astype(np.intp)[:, None] + np.arange(WINDOW), mode="clip")
    window, scale = _transforms()
    power = np.square(np.abs(np.fft.rfft(frames * window, _PADDED, norm="ortho"))) @ scale
    floors = np.float32(10) ** (np.array(FLOORS_DB, np.float32)[:, None, None] / -10)
    levels: Float32 = np.log(power / power.max(initial=1e-30) + floors)
    levels -= levels.mean(axis=1, keepdims=True)
    levels -= levels.mean(axis=2, keepdims=True)
    return levels


def same_words(portraits: Float32) -> Iterator[tuple[int, int]]:
    """Pairs of numbers of recordings that are copies, from (recordings, floors, FRAMES, STEPS)."""
    shifts = np.abs(np.arange(-MOST_SHIFT, MOST_SHIFT + 1))
    for pictures, least in zip(portraits.swapaxes(0, 1), LEAST_CORRELATIONS, strict=True):
        bars = np.interp(shifts, [*least], [*least.values()])
        pairs = _candidates(pictures)
        for start in range(0, len(pairs), AT_ONCE):
            batch = pairs[start : start + AT_ONCE]
            alike = _correlations(*pictures[batch.T]) >= bars
            yield from batch[alike.any(axis=1)].tolist()


def _candidates(pictures: Float32) -> Ints:
    """Each picture with those whose frames resemble each other in the same way, whatever the pitch."""
    shapes = (pictures @ pictures.swapaxes(1, 2))[:, *np.triu_indices(FRAMES)]
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-20
    count = min(CANDIDATES + 1, len(shapes))
    nearest = np.concatenate(
        [
            np.argpartition(shapes[start : start + AT_ONCE] @ -shapes.T, count - 1)[:, :count].copy()
            for start in range(0, len(shapes), AT_ONCE)
        ]
    )
    pairs = np.sort(np.c_[np.repeat(np.arange(len(shapes)), count), nearest.ravel()], axis=1)
    return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)


def _correlations(first: Float32, second: Float32) -> Float32:
    """Of the parts that overlap at each shift: 2 x (pairs, FRAMES, STEPS) -> (pairs, shifts)."""
    energies = np.square(first).sum(axis=1), np.square(second).sum(axis=1)
    found = []
    for shift in range(-MOST_SHIFT, MOST_SHIFT + 1):
        here, there = (slice(max(own, 0), STEPS + min(own, 0)) for own in (shift, -shift))
        norms = np.sqrt(energies[0][:, here].sum(axis=1) * energies[1][:, there].sum(axis=1))
        found.append(np.einsum("pts,pts->p", first[..., here], second[..., there]) / (norms + 1e-20))
    return np.stack(found, axis=1)


@functools.cache
def _transforms() -> tuple[Float32, Float32]:
    """The window, and what reads a spectrum at each step. It tilts, so that the hum does not lead."""
    hz = LOWEST_HZ * 2 ** (np.arange(STEPS) * STEP_CENTS / 1200)
    nearness = 1 - np.abs(np.arange(_PADDED // 2 + 1)[:, None] - hz * _PADDED / RATE)
    return np.hanning(WINDOW).astype(np.float32), (np.maximum(nearness, 0) * hz).astype(np.float32)
