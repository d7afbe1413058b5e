"""What is done along a file's frames: differences and normalisation."""

import numpy as np

from voxflow.base.arrays import Float32


def with_deltas(frames: Float32, *, order: int, leading: int | None = None) -> Float32:
    """Append d[t] = sum k (c[t + k] - c[t - k]) / 10 for k = 1, 2, of the `leading` columns of (T, D)."""
    parts = [frames]
    for _ in range(order):
        c = parts[-1][np.clip(np.arange(-2, len(frames) + 2), 0, len(frames) - 1), :leading]
        parts.append((c[3:-1] - c[1:-3] + 2 * (c[4:] - c[:-4])) / 10)
    return np.hstack(parts) if order else frames


def normalize(frames: Float32, *, mode: str, mean_share: float = 1) -> Float32:
    """Remove a share of the mean of (T, D) frames, and with `mean_variance` their spread."""
    if mode == "none":
        return frames
    centred = frames - (mean_share * frames.mean(axis=0, dtype=np.float64)).astype(np.float32)
    return centred if mode == "mean" else centred / np.maximum(centred.std(axis=0), np.float32(1e-6))
