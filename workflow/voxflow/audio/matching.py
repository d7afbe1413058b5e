"""Which recordings share audio, from their fingerprints, without comparing all pairs.

Sorting every loud frame by its bits puts a frame beside its copy if their leading bits came through
unchanged. Each of several sorts lets other bits lead. Two neighbours whose surroundings also agree say how
two tracks might line up, and the seconds around them decide. `stretching` adds the copies whose bits were
scrambled.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from voxflow.audio.fingerprint import BITS, FRAME, IGNORED, STEPS_PER_DB, Bits, Fingerprint
from voxflow.audio.groups import Groups
from voxflow.audio.spectra import mean_where
from voxflow.audio.stretching import stretched_copies
from voxflow.base.arrays import Bools, Float32, Floats, Ints
from voxflow.base.machine import parallel

SORTS = 8
LOUD_DB = 30
"""Only frames within this of their recording's loudest are evidence. Pauses are not."""
CONTEXT = (-2, 2, -5, 5)
CONTEXT_ERRORS = 0.25
"""Steps in frames from a candidate, and the share of their bits that may differ. A second look goes wider."""
WIDER_CONTEXT = (-24, -18, -12, -8, 8, 12, 18, 24)
WIDER_ERRORS = 0.33
REACH = 96
"""Frames compared either side of a candidate: 1.5 s."""
SORTED_AT_ONCE = 1 << 16
COMPARED_AT_ONCE = 1 << 10
MOST_SIDE_BY_SIDE_BYTES = 40_000_000
"""Of fingerprints. With more, the two searches take turns, so that their memory does not add up."""

MOST_DISTANCE = {3: 0.05, 5: 0.1, 8: 0.16, 20: 0.21, 40: 0.28, 80: 0.36, 160: 0.39}
"""By the number of frames compared, as two takes can agree well for a syllable.

The distance is the share of bits that differ, plus `DISTANCE_PER_DB` times the mean misfit of the levels.
"""
DISTANCE_PER_DB = 0.03
LEAST_FRAMES = 30
"""A shorter match counts only if it covers half of a recording's loud frames."""
LOUDEST_DB = 10
LOUDEST_ERRORS = 0.33
"""The share of bits that may differ within `LOUDEST_DB` of either side's loudest compared frame."""
EVEN_DB = 1.5
BACKGROUND_DB = 5
PEAK_MISMATCH_DB = 15


@dataclass(frozen=True, slots=True)
class _Tracks:
    """All tracks end to end. A position is an index into their frames."""

    bits: Bits
    depth: NDArray[np.uint8]
    context: NDArray[np.uint64]
    """(frames, 2): the bits at the steps of `CONTEXT`, side by side so that one look fetches them."""
    number: Ints
    """(frames,), as `bits` and `depth`: the track that each frame belongs to."""
    edges: Ints
    """(tracks + 1,) positions."""
    owner: Ints
    """(tracks,) numbers of the recordings."""
    peak: Ints
    """(tracks,) positions of the loudest frames."""
    loud_frames: Ints
    """(tracks,)."""


def shared_audio(fingerprints: Sequence[Fingerprint]) -> list[list[int]]:
    """Sorted groups of the numbers of recordings that share audio, directly or through others."""
    if sum(map(bool, fingerprints)) < 2:
        return []
    groups = Groups(len(fingerprints))
    side_by_side = sum(map(len, chain(*fingerprints))) <= MOST_SIDE_BY_SIDE_BYTES
    with parallel() as in_threads:
        stretched = stretched_copies(fingerprints)
        if side_by_side:
            stretched = chain.from_iterable(in_threads(list, [stretched]))
        for pairs in chain(_plain_copies(fingerprints, groups.of), stretched):
            groups.join(pairs.T)
    return groups.shared()


def _plain_copies(fingerprints: Sequence[Fingerprint], group: Ints) -> Iterator[Ints]:
    """Batches of (2, pairs) numbers of recordings. Those that are in one `group` by then are skipped."""
    tracks = _join(fingerprints)
    loud = np.flatnonzero(tracks.depth <= LOUD_DB * STEPS_PER_DB).astype(np.uint32)
    for turn in range(0, BITS, BITS // SORTS):
        for here, there in _candidates(tracks, loud, turn=turn):
            owners = tracks.owner[tracks.number[np.stack([here, there])]]
            apart = np.flatnonzero(group[owners[0]] != group[owners[1]])
            yield owners[:, apart[_are_copies(tracks, here[apart], there[apart])]]


def _join(fingerprints: Sequence[Fingerprint]) -> _Tracks:
    tracks = [track for fingerprint in fingerprints for track in fingerprint]
    frames = np.frombuffer(b"".join(tracks), FRAME)
    edges = np.cumsum([0, *map(len, tracks)]) // FRAME.itemsize
    depth, reach = frames["depth"].copy(), max(CONTEXT)
    padded = np.pad(frames["bits"], reach, mode="edge")
    context = np.stack([padded[reach + step :][: len(frames)] for step in CONTEXT], axis=1)
    return _Tracks(
        bits=padded[reach:-reach],
        depth=depth,
        context=context.view(np.uint64),
        number=np.repeat(np.arange(len(tracks), dtype=np.int32), np.diff(edges)),
        edges=edges,
        owner=np.repeat(np.arange(len(fingerprints)), [len(fingerprint) for fingerprint in fingerprints]),
        peak=np.array([start + depth[start:stop].argmin() for start, stop in pairwise(edges.tolist())]),
        loud_frames=np.add.reduceat(depth <= LOUD_DB * STEPS_PER_DB, edges[:-1], dtype=np.int32),
    )


def _candidates(tracks: _Tracks, loud: Ints, *, turn: int) -> Iterator[tuple[Ints, Ints]]:
    """Batches of pairs of positions that may be one moment, from the sort in which bit `turn` leads."""
    keys = np.empty((len(loud), 2), "<u4")
    for rows in (slice(start, start + SORTED_AT_ONCE) for start in range(0, len(loud), SORTED_AT_ONCE)):
        bits = tracks.bits[loud[rows]]
        keys[rows, 0], keys[rows, 1] = loud[rows], bits << turn | bits >> (BITS - turn)
    keys.view("<u8").sort(axis=0)
    found: list[Ints] = [np.zeros((2, 0), np.intp)]
    for start in range(0, len(keys) - 1, SORTED_AT_ONCE):
        order, turned = keys[start : start + SORTED_AT_ONCE + 1].T
        found.append(_promising(tracks, _alike_neighbours(tracks, order.astype(np.intp), turned)))
    here, there = np.sort(np.concatenate(found, axis=1), axis=0)
    # One pair stands for all that line the same stretch up in the same way.
    _, kept = np.unique((there - here) * len(tracks.bits) + here // REACH, return_index=True)
    for start in range(0, len(kept), COMPARED_AT_ONCE):
        batch = kept[start : start + COMPARED_AT_ONCE]
        yield here[batch], there[batch]


def _promising(tracks: _Tracks, pairs: Ints) -> Ints:
    """The pairs from two recordings that also agree further out: (2, pairs) -> (2, fewer)."""
    owners = tracks.owner[tracks.number[pairs]]
    pairs = pairs[:, owners[0] != owners[1]]
    own = tracks.number[pairs]
    positions = pairs[..., None] + np.array(WIDER_CONTEXT)
    bits = tracks.bits.take(positions, mode="clip")
    loud = tracks.depth.take(positions, mode="clip").max(axis=0) <= LOUD_DB * STEPS_PER_DB
    errors = mean_where(
        np.bitwise_count(bits[0] ^ bits[1]), loud & _within(tracks, own[..., None], positions)
    )
    return pairs[:, errors <= WIDER_ERRORS * BITS]


def _alike_neighbours(tracks: _Tracks, order: Ints, bits: Bits) -> Ints:
    """The neighbours in `order` whose surrounding frames agree too: 2 x (positions,) -> (2, pairs)."""
    around = tracks.context.take(order, axis=0)
    errors = np.bitwise_count(around[1:] ^ around[:-1])
    is_alike = errors[:, 0] + errors[:, 1] <= CONTEXT_ERRORS * BITS * len(CONTEXT)
    # A very short track has no surroundings, so an equal frame is enough there.
    if tracks.loud_frames.min() < LEAST_FRAMES:
        equal = np.flatnonzero(bits[1:] == bits[:-1])
        shorter = np.minimum(*(tracks.loud_frames[tracks.number[order[equal + side]]] for side in (0, 1)))
        is_alike[equal[shorter < LEAST_FRAMES]] = True
    alike = np.flatnonzero(is_alike)
    return np.stack([order[alike], order[alike + 1]])


def _are_copies(tracks: _Tracks, here: Ints, there: Ints) -> Bools:
    """Whether the audio around each pair of positions is the same: (pairs,), (pairs,) -> (pairs,)."""
    centres = np.stack([here, there])
    own = tracks.number[centres]
    positions = centres[..., None] + np.arange(-REACH, REACH + 1)
    inside = _within(tracks, own[..., None], positions)
    bits = tracks.bits.take(positions, mode="clip")
    errors = np.bitwise_count(bits[0] ^ bits[1]) / np.float32(BITS)
    depth = tracks.depth.take(positions, mode="clip")
    depth[:, ~inside | (depth.max(axis=0) == IGNORED)] = IGNORED
    depth_db = np.divide(depth, STEPS_PER_DB, dtype=np.float32)

    loud = depth_db.max(axis=0) <= LOUD_DB
    count = loud.sum(axis=1)
    enough = count >= np.clip(tracks.loud_frames[own].min(axis=0) / 2, min(MOST_DISTANCE), LEAST_FRAMES)
    gain_db = mean_where(depth_db[0] - depth_db[1], loud)
    misfit_db = np.abs(depth_db[0] - depth_db[1] - gain_db[:, None])
    distance = mean_where(errors + DISTANCE_PER_DB * misfit_db, loud)
    agree = distance <= np.interp(count, list(MOST_DISTANCE), list(MOST_DISTANCE.values()))
    is_foreground = (count < LEAST_FRAMES) | _is_foreground(depth_db, errors, loud)
    return enough & agree & is_foreground & _peaks_fit(tracks, centres, own, gain_db)


def _is_foreground(depth_db: Float32, errors: Float32, loud: Bools) -> Bools:
    """Whether more agrees than a noise mixed into both: (2, pairs, T), 2 x (pairs, T) -> (pairs,)."""
    loudest = depth_db <= depth_db.min(axis=2, keepdims=True) + LOUDEST_DB
    loudest_agree = mean_where(errors, loudest).max(axis=0) <= LOUDEST_ERRORS
    usual_db = mean_where(depth_db, loud)
    spread_db = mean_where(np.abs(depth_db - usual_db[..., None]), loud)
    # A held vowel is as even as a noise, but is the loudest thing in its recording.
    return loudest_agree & ((spread_db.min(axis=0) >= EVEN_DB) | (usual_db.max(axis=0) <= BACKGROUND_DB))


def _peaks_fit(tracks: _Tracks, centres: Ints, own: Ints, gain_db: Floats) -> Bools:
    """Whether each track's loudest frame is in the other at that gain, where the other reaches so far.

    The two sides of a call hold each other's crosstalk, but at a gain that turns round with the talker.
    """
    positions = centres + (tracks.peak[own] - centres)[:, None]  # (whose peak, track, pairs)
    depth = tracks.depth.take(positions, mode="clip")
    mismatch_db = np.abs((depth[:, 0].astype(np.float32) - depth[:, 1]) / STEPS_PER_DB - gain_db)
    comparable = _within(tracks, own[:, None], positions.swapaxes(0, 1)) & (depth != IGNORED).all(axis=1)
    return ~(comparable & (mismatch_db > PEAK_MISMATCH_DB)).any(axis=0)


def _within(tracks: _Tracks, own: Ints, positions: Ints) -> Bools:
    """Whether both positions of a pair lie in their own tracks: (2, ...), (2, ...) -> (...)."""
    inside = (tracks.edges[own] <= positions) & (positions < tracks.edges[own + 1])
    return inside[0] & inside[1]
