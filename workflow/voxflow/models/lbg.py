"""Codebooks by the splitting algorithm of Linde, Buzo and Gray (1980), for any size and with no chance."""

from collections.abc import Sequence

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.jit import kernel
from voxflow.models.quadratic import Design, Forms, expand, rough_mean

TOLERANCE = 0.002
_MOST_PASSES = 100
_ROUGH_PASSES = 2
"""For a codebook that will only be split again."""
_SPLIT_SPREADS = 0.8
"""The means of a Gaussian's halves lie this many standard deviations from its own."""


def nearness(codebooks: Float64) -> Forms:
    """|x - c|^2 = |x|^2 - (2 c.x - |c|^2). These give the bracket, for shifted codebooks (sets, M, D)."""
    return Forms(np.concatenate([2 * codebooks, -np.vecdot(codebooks, codebooks)[..., None]], axis=2))


@kernel("void(float32[:, ::1], float32[::1], int64[::1], float64[:, ::1])")
def _move(frames: Float32, winners: Float32, cells: Ints, moments: Float64) -> None:
    """Bring the cells' sums of expanded frames (T, K) up to date with the frames that changed cell."""
    moved, count = np.empty(len(frames), np.int64), 0
    for t in range(len(frames)):  # With a branch here, the whole takes five times as long.
        moved[count] = t
        count += int(winners[t]) != cells[t]
    for t in moved[:count]:
        new, old = int(winners[t]), cells[t]
        cells[t] = new
        for k in range(frames.shape[1]):
            moments[new, k] += frames[t, k]
            moments[old, k] -= frames[t, k]


class _Partition:
    """Frames, shifted to their mean, in cells; with each cell's count, sum and sum of squares."""

    def __init__(self, frames: Float32, *, size: int) -> None:
        self.shift = rough_mean(frames)
        padded, count = expand(frames, shift=self.shift, terms="diagonal")
        width, self._expanded = frames.shape[1], np.ascontiguousarray(padded[:, :count].T)
        self._design, self._norms = Design(padded[width:], count), padded[:width, :count].sum(axis=0)
        self.frames = self._expanded[:, width:-1]
        self.cells, self._moments = np.zeros(count, np.int64), np.zeros((size, len(padded)))
        self._moments[0] = padded[:, :count].sum(axis=1, dtype=np.float64)
        self.squares, self.sums, self.counts = (
            self._moments[:, :width],
            self._moments[:, width:-1],
            self._moments[:, -1:],
        )

    def assign(self, codebook: Float64) -> Float32:
        """Send each frame to its nearest shifted codeword; the squared distances (T,)."""
        winners, nearest = nearness(codebook[None]).winners(self._design)
        _move(self._expanded, winners, self.cells, self._moments)
        return self._norms - nearest

    def centroids(self, distances: Float32, *, size: int) -> tuple[Float64, bool]:
        """The cells' means, and whether no cell is empty. Empty ones restart on the worst-served frames."""
        counts, sums = self.counts[:size], self.sums[:size]
        if np.count_nonzero(counts) == size:
            return sums / counts, True
        codebook, empty = sums / np.maximum(counts, 1), counts[:, 0] == 0
        codebook[empty] = self.frames[np.argsort(-distances, kind="stable")[: empty.sum()]]
        return codebook, False


def _split(partition: _Partition, codebook: Float64, *, most: int) -> Float64:
    """Halve each cell across its widest coordinate; only the `most` cells with the largest error."""
    counts = np.maximum(partition.counts[: len(codebook)], 1)
    scatter = np.maximum(
        partition.squares[: len(codebook)] - partition.sums[: len(codebook)] ** 2 / counts, 0
    )
    worst = (-scatter.sum(axis=1)).argsort(kind="stable")[:most]
    widest = scatter[worst].argmax(axis=1)
    step = _SPLIT_SPREADS * np.sqrt(scatter[worst, widest] / counts[worst, 0])
    doubled = np.concatenate([codebook, codebook[worst]])
    doubled[worst, widest] -= step
    doubled[np.arange(len(codebook), len(doubled)), widest] += step
    return doubled


def lbg(frames: Float32, *, size: int, tolerance: float) -> Float32:
    """(T, D) -> (size, D), for T >= size. Doubles the codebook; a last step splits only the worst cells."""
    if size == 1:
        return frames.mean(axis=0, keepdims=True, dtype=np.float64).astype(np.float32)
    partition = _Partition(frames, size=size)
    codebook = partition.sums[:1] / len(frames)
    while len(codebook) < size:
        codebook = _split(partition, codebook, most=size - len(codebook))
        for _ in range(_ROUGH_PASSES if len(codebook) < size else 0):
            codebook, _ = partition.centroids(partition.assign(codebook), size=len(codebook))
    previous = np.inf
    for _ in range(_MOST_PASSES):
        distances = partition.assign(codebook)
        codebook, full = partition.centroids(distances, size=size)
        distortion = float(distances.sum())
        if full and previous - distortion <= tolerance * abs(distortion):
            break
        previous = distortion
    return (codebook + partition.shift).astype(np.float32)


def cluster_counts(groups: Sequence[Float32], *, size: int) -> Ints:
    """The (T, D) frames of each group in each cell of one codebook: (size, groups), largest cell first."""
    frames, counts = np.concatenate(groups), np.zeros((size, len(groups)), np.int64)
    if len(frames) >= size:
        partition = _Partition(frames, size=size)
        partition.assign(lbg(frames, size=size, tolerance=TOLERANCE).astype(np.float64) - partition.shift)
        np.add.at(counts, (partition.cells, np.repeat(np.arange(len(groups)), [*map(len, groups)])), 1)
    return counts[np.argsort(-counts.sum(axis=1), kind="stable")]
