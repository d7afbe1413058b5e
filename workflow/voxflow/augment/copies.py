"""Degraded copies of a recording, for enrolment and for test conditions."""

import numpy as np

from voxflow.augment.degrade import degrade
from voxflow.base.arrays import Float32
from voxflow.config.degradation import Degradation

_WHOLE_PIECES = 1.7
"""A recording of up to this many piece lengths stays whole."""


def degraded_pieces(
    samples: Float32, *, rate: int, degradation: Degradation, piece_s: float | None, rng: np.random.Generator
) -> list[Float32]:
    """Equal pieces, each with its own draw of the degradation."""
    count = len(samples) / rate / piece_s if piece_s else 1
    pieces = np.array_split(samples, round(count) if count > _WHOLE_PIECES else 1)
    return [degrade(piece, rate=rate, degradation=degradation, rng=rng) for piece in pieces]
