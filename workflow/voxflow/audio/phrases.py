"""Stretches of sound whose contours have one shape, found without comparing all pairs.

A phrase runs from one onset to a later one. Read at a fixed number of points, its loudness and its strongest
harmonic rise and fall in the same way however fast or high it is played. Sorting phrases by that shape brings
a phrase beside its copy.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxflow.base.arrays import Float32, Float64, Ints

ONSET_DB = 4
ONSET_REACH = 5
"""An onset rises by about `ONSET_DB` in three frames, and fastest within this many frames either side."""
ONSETS_APART = (2, 3)
WHOLE_EDGES_DB = (8, 14, 20)
"""A track may have too few onsets, so its first and last frames within each of these bound a phrase too."""
LEAST_FRAMES = 8
POINTS = 16
GAPS = (1, 2, 3, 5)
"""Between the points that a shape compares: a bit for each gap, point and contour."""
SHAPE_BITS = 2 * POINTS * len(GAPS)
SHAPE_ERRORS = 26
NEIGHBOURS = 2
MOST_STRETCH = 1.45
ROUGH_CENTS = 30
"""Most points of two phrases must be one interval apart, to within this."""
AT_ONCE = 1 << 14

_POINT_SHARES = ((np.arange(POINTS) + 0.5) / POINTS)[:, None]
_BIT_ORDER = np.arange(SHAPE_BITS) * 37 % SHAPE_BITS
"""Spreads each sort's leading bits over the whole phrase."""


class Contours(NamedTuple):
    """Those of all tracks, end to end. A position is an index into their frames."""

    level_db: Float32
    """(frames,), as `cents`. 0 at each track's loudest."""
    cents: NDArray[np.int16]
    edges: Ints
    """(tracks + 1,) positions."""


class Phrases(NamedTuple):
    """All of one shape: (phrases,), or (2, pairs)."""

    start: Float64
    """A position, which may lie between frames."""
    length: Float64
    track: Ints

    def at(self, chosen: Ints | slice) -> Phrases:
        return Phrases(self.start[..., chosen], self.length[..., chosen], self.track[..., chosen])


def alike_phrases(contours: Contours) -> Iterator[Phrases]:
    """Pairs from two tracks that may be one phrase."""
    for phrases in (_between_onsets(contours), _whole_tracks(contours)):
        if count := len(phrases.track):
            parts = (phrases.at(slice(start, start + AT_ONCE)) for start in range(0, count, AT_ONCE))
            shapes = np.concatenate([_shapes(contours, part) for part in parts])
            found = [_plausible(contours, phrases, pairs) for pairs in _neighbours(shapes)]
            first, second = np.sort(np.concatenate(found, axis=1), axis=0)
            yield phrases.at(np.stack(np.divmod(np.unique(first * count + second), count)))


def _between_onsets(contours: Contours) -> Phrases:
    level = contours.level_db
    rise = np.zeros_like(level)
    rise[2:-2] = (level[4:] - level[:-4] + level[3:-1] - level[1:-3]) / 2
    at = np.flatnonzero(rise >= ONSET_DB)
    for step in range(1, ONSET_REACH + 1):
        own = rise[at]
        at = at[(own > rise.take(at - step, mode="clip")) & (own >= rise.take(at + step, mode="clip"))]
    before, own, after = rise[at - 1], rise[at], rise[at + 1]
    onsets = at + (after - before) / (2 * (2 * own - before - after))
    track = np.searchsorted(contours.edges, at, side="right") - 1
    firsts = [np.flatnonzero(track[apart:] == track[:-apart]) for apart in ONSETS_APART]
    first = np.concatenate(firsts)
    last = first + np.repeat(ONSETS_APART, [len(own) for own in firsts])
    return Phrases(onsets[first], onsets[last] - onsets[first], track[first])


def _whole_tracks(contours: Contours) -> Phrases:
    found = []
    for edge_db in WHOLE_EDGES_DB:
        loud = np.flatnonzero(contours.level_db >= -edge_db)
        bounds = np.searchsorted(loud, contours.edges)
        track = np.flatnonzero(np.diff(bounds) >= LEAST_FRAMES)
        start, end = loud[bounds[track]], loud[bounds[track + 1] - 1]
        found.append((start, end - start, track))
    return Phrases(*map(np.concatenate, zip(*found, strict=True)))


def _points(phrases: Phrases) -> Ints:
    """(POINTS, phrases) positions."""
    return (phrases.start + 0.5 + _POINT_SHARES * phrases.length).astype(np.intp)


def _shapes(contours: Contours, phrases: Phrases) -> NDArray[np.uint16]:
    """(phrases, SHAPE_BITS / 16)."""
    points = _points(phrases)
    read = contours.level_db[points], contours.cents[points]
    bits = np.concatenate([own > np.roll(own, gap, axis=0) for gap in GAPS for own in read])
    return np.packbits(bits[_BIT_ORDER].T).view(np.uint16).reshape(len(phrases.track), -1)


def _neighbours(shapes: NDArray[np.uint16]) -> Iterator[Ints]:
    """The (2, pairs) of like shapes that lie close in a sort. Each 16 bits lead one sort."""
    keys, wide = np.empty((len(shapes), 2), "<u4"), shapes.view(np.uint64)
    for lead in range(shapes.shape[1]):
        keys[:, 0] = np.arange(len(shapes))
        keys[:, 1] = shapes[:, lead].astype(np.uint32) << 16 | shapes[:, lead - 1]
        keys.view("<u8").sort(axis=0)
        order = keys[:, 0].astype(np.intp)
        ordered = wide.take(order, axis=0)
        for step in range(1, NEIGHBOURS + 1):
            errors = np.bitwise_count(ordered[step:] ^ ordered[:-step])
            alike = np.flatnonzero(errors[:, 0] + errors[:, 1] <= SHAPE_ERRORS)
            for batch in np.array_split(alike, len(alike) // AT_ONCE + 1):
                yield order[np.stack([batch, batch + step])]


def _plausible(contours: Contours, phrases: Phrases, pairs: Ints) -> Ints:
    """(2, pairs) -> (2, fewer)."""
    track, length = phrases.track[pairs], phrases.length[pairs]
    pairs = pairs[:, (track[0] != track[1]) & (length.max(axis=0) < MOST_STRETCH * length.min(axis=0))]
    first, second = (contours.cents[_points(phrases.at(own))] for own in pairs)
    shifts = np.sort(first - second, axis=0)
    return pairs[:, (shifts[POINTS // 2 :] - shifts[: POINTS // 2]).min(axis=0) <= ROUGH_CENTS]
