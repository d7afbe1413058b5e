"""Which frames belong to which phone and class, and how many of them a system may use."""

from collections.abc import Sequence

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints


def label_frames(centres_s: Float64, *, starts_s: Float64, ends_s: Float64) -> Ints:
    """The half-open interval that holds each frame's centre, or -1: (T,)."""
    interval = np.searchsorted(starts_s, centres_s, side="right") - 1
    return np.where(centres_s < np.append(ends_s, -np.inf)[interval], interval, -1)


def keep_at_most(count: int, *, of: int, rng: np.random.Generator | None) -> Ints:
    """Indices, in order, of the first `count` frames, or of `count` drawn at random."""
    if rng is None or count >= of:
        return np.arange(min(count, of))
    return np.sort(rng.permutation(of)[:count])


def class_variance(frames: Float32) -> float:
    """The mean squared distance of (T, D) frames to their mean; NaN for fewer than two."""
    return float(frames.var(axis=0, dtype=np.float64).sum()) if len(frames) > 1 else np.nan


def speech_classes(classes: Sequence[str]) -> list[str]:
    return [name for name in classes if name != "silence"]
