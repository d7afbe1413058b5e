"""What is done along a file's frames: differences and normalisation."""

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.base.jit import kernel


@kernel("void(float32[:, ::1], int64, int64, int64)")
def _regress(frames: Float32, source: int, target: int, count: int) -> None:
    """From `count` columns that start at `source`, into as many that start at `target`."""
    last = len(frames) - 1
    for t in range(len(frames)):
        before2, before, after, after2 = max(t - 2, 0), max(t - 1, 0), min(t + 1, last), min(t + 2, last)
        for k in range(count):
            near = frames[after, source + k] - frames[before, source + k]
            far = frames[after2, source + k] - frames[before2, source + k]
            frames[t, target + k] = (near + np.float32(2) * far) / np.float32(10)


def with_deltas(frames: Float32, *, order: int, leading: int | None = None) -> Float32:
    """Append d[t] = sum k (c[t + k] - c[t - k]) / 10 for k = 1, 2, of the `leading` columns of (T, D)."""
    if not order:
        return frames
    width, count = frames.shape[1], frames[:, :leading].shape[1]
    wider, starts = np.empty((len(frames), width + order * count), np.float32), [0, width, width + count]
    wider[:, :width] = frames
    for k in range(order):
        _regress(wider, starts[k], starts[k + 1], count)
    return wider


def normalize(frames: Float32, *, mode: str, mean_share: float = 1) -> Float32:
    """Remove a share of the mean of (T, D) frames, and with `mean_variance` their spread."""
    if mode == "none":
        return frames
    centred = frames - (mean_share * frames.mean(axis=0, dtype=np.float64)).astype(np.float32)
    if mode != "mean":
        centred /= np.maximum(centred.std(axis=0), np.float32(1e-6))
    return centred
