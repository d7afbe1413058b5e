"""Codebooks by the splitting algorithm of Linde, Buzo and Gray (1980), for any size and with no chance."""

import numpy as np

from voxflow.arrays import Float32, Float64, Ints
from voxflow.jit import kernel

_MOST_PASSES = 100
_SPLIT_SHARE = 0.05
"""A split moves the two codewords apart by this share of their cell's spread."""
_BLOCK = 256


@kernel("void(float32[:, :, ::1], float32[:, ::1], int32[:, ::1], float32[:, ::1], float32[::1])")
def _assign(blocks: Float32, codebook: Float32, cells: Ints, distances: Float32, squares: Float32) -> None:
    """Each frame's nearest codeword. Frames lie in (blocks, D, frames) with D a multiple of 4."""
    for b in range(blocks.shape[0]):
        x, cell, best = blocks[b], cells[b], distances[b]
        for t in range(len(best)):
            best[t] = 3e38
        for m in range(len(codebook)):
            for t in range(len(best)):
                squares[t] = 0
            for d in range(0, x.shape[0], 4):
                x0, x1, x2, x3 = x[d], x[d + 1], x[d + 2], x[d + 3]
                c0, c1, c2, c3 = codebook[m, d], codebook[m, d + 1], codebook[m, d + 2], codebook[m, d + 3]
                for t in range(len(best)):
                    e0, e1, e2, e3 = x0[t] - c0, x1[t] - c1, x2[t] - c2, x3[t] - c3
                    squares[t] += e0 * e0 + e1 * e1 + e2 * e2 + e3 * e3
            for t in range(len(best)):
                square, least, own = squares[t], best[t], cell[t]
                cell[t] = np.int32(m) if square < least else own
                best[t] = square if square < least else least


@kernel("void(float32[:, ::1], int32[::1], int32[::1], float64[::1], float64[:, ::1], float64[:, ::1])")
def _move(
    frames: Float32, cells: Ints, before: Ints, counts: Float64, sums: Float64, squares: Float64
) -> None:
    """Bring the cells' moments up to date with the frames that changed cell."""
    for t in range(len(frames)):
        new, old = cells[t], before[t]
        if new != old:
            before[t] = new
            counts[new] += 1
            counts[old] -= 1
            for d in range(frames.shape[1]):
                x = np.float64(frames[t, d])
                sums[new, d] += x
                sums[old, d] -= x
                squares[new, d] += x * x
                squares[old, d] -= x * x


class _Cells:
    """A partition of frames, with each cell's count, sum and sum of squares."""

    def __init__(self, frames: Float32, *, size: int) -> None:
        self.frames = np.require(frames, np.float32, ["C", "W"])
        count, width = frames.shape
        padded = np.zeros((count + -count % _BLOCK, width + -width % 4), np.float32)
        padded[:count, :width] = frames
        self.blocks = np.ascontiguousarray(padded.reshape(-1, _BLOCK, padded.shape[1]).transpose(0, 2, 1))
        self.codebook = np.zeros((size, padded.shape[1]), np.float32)
        self._cells = np.zeros((len(self.blocks), _BLOCK), np.int32)
        self._distances = np.empty(self._cells.shape, np.float32)
        self._scratch = np.empty(_BLOCK, np.float32)
        self.cells, self.distances = self._cells.ravel()[:count], self._distances.ravel()[:count]
        self._before = np.full(count, size, np.int32)  # Frames come from one spare cell past the last.
        self.counts = np.zeros(size + 1)
        self.sums, self.squares = np.zeros((size + 1, width)), np.zeros((size + 1, width))

    def assign(self, size: int) -> float:
        """Send each frame to the nearest of the first `size` codewords; the total squared distance."""
        _assign(self.blocks, self.codebook[:size], self._cells, self._distances, self._scratch)
        _move(self.frames, self.cells, self._before, self.counts, self.sums, self.squares)
        return float(self.distances.sum())


def _refine(cells: _Cells, *, size: int, tolerance: float) -> None:
    codebook, counts = cells.codebook[:size, : cells.frames.shape[1]], cells.counts[:size]
    previous = np.inf
    for _ in range(_MOST_PASSES):
        distortion = cells.assign(size)
        codebook[:] = cells.sums[:size] / np.maximum(counts, 1)[:, None]
        if not counts.all():
            empty = counts == 0  # These start again on the frames that are served worst.
            codebook[empty] = cells.frames[np.argsort(-cells.distances, kind="stable")[: empty.sum()]]
        elif size == 1 or previous - distortion <= tolerance * distortion:
            return
        previous = distortion


def lbg(frames: Float32, *, size: int, tolerance: float) -> Float32:
    """(T, D) -> (size, D), for T >= size. Doubles the codebook; a last step splits only the worst cells."""
    cells = _Cells(frames, size=size)
    codebook, used = cells.codebook[:, : frames.shape[1]], 1
    _refine(cells, size=used, tolerance=tolerance)
    while used < size:
        counts = np.maximum(cells.counts[:used, None], 1)
        scatter = np.maximum(cells.squares[:used] - cells.sums[:used] ** 2 / counts, 0)
        worst = np.argsort(-scatter.sum(axis=1), kind="stable")[: size - used]
        step = _SPLIT_SHARE * np.sqrt(scatter / counts)[worst]
        codebook[used : used + len(worst)] = codebook[worst] + step
        codebook[worst] -= step
        used += len(worst)
        _refine(cells, size=used, tolerance=tolerance)
    return codebook.copy()


def nearest_codewords(frames: Float32, codebook: Float32) -> Ints:
    """(T, D), (M, D) -> (T,)."""
    cells = _Cells(frames, size=len(codebook))
    cells.codebook[:, : frames.shape[1]] = codebook
    cells.assign(len(codebook))
    return cells.cells
