"""Front ends: from samples to one vector per frame."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Bools, Float32, Ints
from voxflow.config.features import FrontEnd
from voxflow.features.cepstra import filter_bank_cepstra
from voxflow.features.dynamics import normalize, with_deltas
from voxflow.features.framing import place_frames, windowed_batches
from voxflow.features.lpc import prediction_cepstra
from voxflow.features.pitch import PitchTracker
from voxflow.features.spectrum import Batch

CEPSTRA: dict[str, Callable[[Iterable[Batch], FrontEnd, Bools], Float32]] = {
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
        return Features(np.empty((0, front_end.width), np.float32), np.empty(0, np.int64))
    batches, kept = windowed_batches(placed, front_end), slice(None) if placed.kept.all() else placed.kept
    tracker = PitchTracker(front_end)
    cepstra = CEPSTRA[front_end.kind](
        map(tracker.hear, batches) if front_end.pitch else batches, front_end, placed.kept
    )
    frames = with_deltas(cepstra, order=front_end.deltas, leading=front_end.delta_coefficients)[kept]
    frames = normalize(frames, mode=front_end.normalize, mean_share=front_end.mean_share)
    if front_end.pitch:
        frames = np.column_stack([frames, np.log(tracker.track().hz[kept])])
    return Features(frames, placed.positions[kept])
