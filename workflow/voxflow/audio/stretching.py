"""Which recordings hold the same audio at another speed, tempo or pitch.

In such a copy, one straight line maps all the times and one interval all the frequencies, far more exactly
than anyone repeats their own words.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from voxflow.audio.fingerprint import FRAME, STEPS_PER_DB, Fingerprint
from voxflow.audio.phrases import Contours, Phrases, alike_phrases
from voxflow.audio.spectra import mean_where
from voxflow.base.arrays import Bools, Float32, Ints

FLOOR_DB = 30
"""Below a track's loudest frame. What is quieter is flattened, as noise may have been added."""
LOUD_DB = 20
STEPS = np.arange(-80, 81, dtype=np.float32)
"""The frames that are compared, from a phrase's middle: 1.3 s either side."""
TRIES = 3
"""Phrases that are tried for one pair of tracks."""
FITS = 3
OUTLIER_DB = 4
COMPARED_AT_ONCE = 1 << 8
GLIDE_CENTS = 100
"""A larger step between two frames is a jump to another harmonic."""
FAR_CENTS = 50
DISTANCE_PER_DB = 0.1
MOST_DISTANCE = {8: 0.15, 12: 0.24, 20: 0.31, 30: 0.4, 45: 0.5, 60: 0.6, 100: 0.68}
"""By the number of loud frames compared.

The distance is the mean misfit of the harmonics, in `FAR_CENTS` and at most 1, plus `DISTANCE_PER_DB` times
that of the levels.
"""
MOST_CENTS = 750
LEAST_CHANGE_FRAMES = (20, 60)
LEAST_CENTS = (40, 8)
LEAST_STRETCH = (0.06, 0.005)
"""A copy that is changed less is left to the fingerprint's bits, which tell speech from a shared noise.

Two takes of one word can be nearly that close, so with few frames the change must be larger.
"""


def stretched_copies(fingerprints: Sequence[Fingerprint]) -> Iterator[Ints]:
    """Batches of (2, pairs) numbers of recordings."""
    contours = _join([b"".join(fingerprint[:1]) for fingerprint in fingerprints])
    for pairs in alike_phrases(contours):
        longest_first = np.lexsort([-pairs.length[0], *np.sort(pairs.track, axis=0)])
        tracks = np.sort(pairs.track[:, longest_first], axis=0)
        tried = np.ones(len(longest_first), bool)
        tried[TRIES:] = (tracks[:, TRIES:] != tracks[:, :-TRIES]).any(axis=0)
        chosen = longest_first[tried]
        for start in range(0, len(chosen), COMPARED_AT_ONCE):
            batch = pairs.at(chosen[start : start + COMPARED_AT_ONCE])
            yield batch.track[:, _are_copies(contours, batch)]


def _join(tracks: list[bytes]) -> Contours:
    frames = np.frombuffer(b"".join(tracks), FRAME)
    level_db = np.minimum(frames["contour_depth"], FLOOR_DB * STEPS_PER_DB) / np.float32(-STEPS_PER_DB)
    return Contours(level_db, frames["cents"].copy(), np.cumsum([0, *map(len, tracks)]) // FRAME.itemsize)


def _are_copies(contours: Contours, pairs: Phrases) -> Bools:
    """Whether the audio around each pair of phrases is the same, and changed: (2, pairs) -> (pairs,)."""
    middle = pairs.start + pairs.length / 2
    centre = middle.astype(np.intp)
    first, last = (contours.edges[pairs.track + k, None] - k - centre[..., None] for k in (0, 1))
    here = centre[0, :, None] + STEPS.astype(np.intp)
    level_db = contours.level_db.take(here, mode="clip")
    inside_here = (first[0] <= STEPS) & (last[0] >= STEPS)
    # The line that maps `STEPS` to frames from the second phrase's centre.
    stretch = pairs.length[1] / pairs.length[0]
    line = np.stack([middle[1] - centre[1] - (middle[0] - centre[0]) * stretch, stretch]).astype(np.float32)
    for fit in range(FITS + 1):
        steps = line[0, :, None] + line[1, :, None] * STEPS
        inside = inside_here & (first[1] <= steps) & (steps < last[1])
        whole = np.floor(steps)
        there, part = centre[1, :, None] + whole.astype(np.intp), steps - whole
        left, right = (contours.level_db.take(there + k, mode="clip") for k in (0, 1))
        other_db = left + part * (right - left)
        loud = inside & (np.maximum(level_db, other_db) >= -LOUD_DB)
        misfit_db = level_db - other_db
        misfit_db -= mean_where(misfit_db, loud)[:, None]
        if fit < FITS:
            line += _correction(np.gradient(level_db + other_db, axis=1) / 2 * inside, misfit_db)

    before, after = (contours.cents.take(there + k, mode="clip") for k in (0, 1))
    part = np.where(np.abs(after - before) < GLIDE_CENTS, part, np.round(part))
    shifts = before + part * (after - before) - contours.cents.take(here, mode="clip")
    count = loud.sum(axis=1)
    interval = np.take_along_axis(np.sort(np.where(loud, shifts, 1e4), axis=1), count[:, None] // 2, axis=1)
    misfit = np.minimum(np.abs(shifts - interval) / FAR_CENTS, 1) + DISTANCE_PER_DB * np.abs(misfit_db)
    agree = mean_where(misfit, loud) <= np.interp(count, list(MOST_DISTANCE), list(MOST_DISTANCE.values()), 0)
    cents = np.abs(interval[:, 0])
    is_shifted = cents >= np.interp(count, LEAST_CHANGE_FRAMES, LEAST_CENTS)
    is_stretched = np.abs(line[1] - 1) >= np.interp(count, LEAST_CHANGE_FRAMES, LEAST_STRETCH)
    return agree & (cents <= MOST_CENTS) & (is_shifted | is_stretched)


def _correction(slope_db: Float32, misfit_db: Float32) -> Float32:
    """A damped Gauss-Newton step for each line's offset and slope: 2 x (pairs, STEPS) -> (2, pairs)."""
    weight = 1 / np.square(1 + np.abs(misfit_db) / OUTLIER_DB)
    a, b, c = ((weight * slope_db * slope_db) @ STEPS**k for k in range(3))
    p, q = ((weight * slope_db * misfit_db) @ STEPS**k for k in range(2))
    a, c = a + 1, c + 100
    return np.divide([c * p - b * q, a * q - b * p], a * c - b * b, dtype=np.float32)
