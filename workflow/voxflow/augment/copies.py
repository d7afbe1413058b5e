"""Degraded copies of a recording, for enrolment and for test conditions."""

import numpy as np

from voxflow.augment.degrade import degrade
from voxflow.base.arrays import Float32
from voxflow.config.degradation import Degradation

_WHOLE_PIECES = 1.7
"""A recording of up to this many piece lengths stays whole."""


def pieces_of(samples: Float32, *, rate: int, piece_s: float | None) -> list[Float32]:
    count = len(samples) / rate / piece_s if piece_s else 1
    return np.array_split(samples, round(count)) if count > _WHOLE_PIECES else [samples]


def degraded_pieces(
    samples: Float32, *, rate: int, degradation: Degradation, piece_s: float | None, rng: np.random.Generator
) -> list[Float32]:
    """Equal pieces, each with its own draw of the degradation."""
    pieces = pieces_of(samples, rate=rate, piece_s=piece_s)
    return [degrade(piece, rate=rate, degradation=degradation, rng=rng) for piece in pieces]
