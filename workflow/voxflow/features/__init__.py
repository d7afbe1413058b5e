"""Front ends: from samples to one vector per frame."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from voxflow.arrays import Float32, Ints
from voxflow.config.features import FrontEnd
from voxflow.features.cepstra import filter_bank_cepstra
from voxflow.features.dynamics import normalize, with_deltas
from voxflow.features.framing import place_frames, windowed_batches
from voxflow.features.lpc import prediction_cepstra

CEPSTRA: dict[str, Callable[[Iterable[Float32], FrontEnd], Float32]] = {
    "mfcc": filter_bank_cepstra,
    "lfcc": filter_bank_cepstra,
    "lpcc": prediction_cepstra,
}


class Features(NamedTuple):
    frames: Float32
    """(T, D)"""
    positions: Ints
    """(T,): the sample at each frame's centre, counted in the audio as it was given."""


def extract(samples: Float32, front_end: FrontEnd) -> Features:
    """The features of mono `samples` at the front end's rate. Audio shorter than a frame gives none."""
    placed = place_frames(samples, front_end)
    if not placed.kept.any():
        width = (front_end.coefficients + front_end.c0) * (1 + front_end.deltas)
        return Features(np.empty((0, width), np.float32), np.empty(0, np.int64))
    cepstra = CEPSTRA[front_end.kind](windowed_batches(placed, front_end), front_end)
    frames = with_deltas(cepstra, order=front_end.deltas)
    if not placed.kept.all():
        frames = frames[placed.kept]
    return Features(normalize(frames, mode=front_end.normalize), placed.positions[placed.kept])
