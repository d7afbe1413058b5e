"""Samples as a bank keeps them. A study hears the same, so that both train the very same models."""

import math

import numpy as np

from voxflow.audio.read import resample
from voxflow.base.arrays import Float32


def full_scale(samples: Float32) -> float:
    """The power of two just above the peak."""
    return 2.0 ** math.frexp(max(samples.max(initial=0), -samples.min(initial=0)))[1]


def in_24_bits(samples: Float32) -> Float32:
    """What FLAC holds without loss. Audio that had 24 bits or fewer stays as it is."""
    step = np.float32(max(full_scale(samples) / 2**23, 1e-37))
    steps = samples / step
    return np.multiply(np.trunc(steps, out=steps), step, out=steps)


def at_rate(kept: Float32, *, rate: int, to_rate: int) -> Float32:
    return kept if rate == to_rate else in_24_bits(resample(kept, rate=rate, to_rate=to_rate))
