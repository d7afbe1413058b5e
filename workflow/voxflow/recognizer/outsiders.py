"""Statistics of real voices from outside any bank: what strangers score, and models of some of them.

`benchmarks/build_outsiders.py` makes the shipped file. docs/reference/recognition.md credits its speakers.
"""

import functools
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import h5py
import numpy as np

from voxflow.base.arrays import Arrays, Float64
from voxflow.base.errors import VoxflowError

SECONDS = (0.3, 0.5, 1, 2, 4, 8)
RATES = np.geomspace(0.003, 1, 30)
"""Lower ones would rest on a handful of trials, so they are extrapolated."""
_SLOPE_POINTS = 10


def checked_rate(false_accept: float) -> float:
    if not 0 < false_accept <= 1:
        raise VoxflowError(
            f"The false-accept rate is a share, above 0 and at most 1, not {false_accept}. For 5%, give 0.05."
        )
    return false_accept


class Table(NamedTuple):
    """The leads that a share of strangers exceeds, in random banks of outsiders."""

    sizes: Sequence[int]
    leads: Float64
    """(bands, `SECONDS`, sizes, `RATES`)"""

    def threshold(self, *, band: int, seconds: float, size: int, rate: float) -> float:
        """Interpolated on log scales, and level beyond the shortest and longest duration."""
        by_size = _between(np.log(seconds), np.log(SECONDS), self.leads[band])
        leads, rates = _between(np.log(size), np.log(self.sizes), by_size), np.log(RATES)
        slope = (leads[_SLOPE_POINTS] - leads[0]) / (rates[_SLOPE_POINTS] - rates[0])
        return float(np.interp(np.log(rate), rates, leads) + slope * min(np.log(rate) - rates[0], 0))


def _between(x: float, known: Float64, values: Float64) -> Float64:
    """Along the first axis."""
    weights = [np.interp(x, known, own) for own in np.eye(len(known))]
    return np.tensordot(weights, values, 1)


@functools.cache
def shipped_outsiders() -> Arrays:
    with files("voxflow.recognizer").joinpath("outsiders.h5").open("rb") as stream, h5py.File(stream) as file:
        return {name: dataset[()] for name, dataset in file.items()}
