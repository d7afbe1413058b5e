"""Filter-bank cepstra: MFCC and LFCC."""

import functools
from collections.abc import Iterable

import numpy as np

from voxflow.base.arrays import Bools, Float32
from voxflow.config.features import FrontEnd
from voxflow.features.filterbanks import filter_bank
from voxflow.features.spectrum import Batch

_LEAST_ENERGY = 1e-12


@functools.cache
def matrices(front_end: FrontEnd) -> tuple[Float32, Float32]:
    """The filters (bins, L), and the DCT-II sqrt(2/L) cos((l + 1/2) pi n / L) in the log's base: (L, D)."""
    count = front_end.filters
    orders = np.arange(0 if front_end.c0 else 1, front_end.coefficients + 1)
    cosines = np.sqrt(np.where(orders, 2, 1) / count) * np.cos(
        np.outer(np.arange(count) + 0.5, orders) * np.pi / count
    )
    if front_end.log_base == "10":
        cosines /= np.log(10)
    return np.ascontiguousarray(filter_bank(front_end).T, np.float32), cosines.astype(np.float32)


def filter_bank_cepstra(batches: Iterable[Batch], front_end: FrontEnd, kept: Bools) -> Float32:
    """Batches of windowed frames -> (T, D). Levels are set by the frames that are `kept`."""
    filters, cosines = matrices(front_end)
    energies = np.concatenate([batch.power @ filters for batch in batches])
    if front_end.floor_db is not None or front_end.amplitude == "energy":
        mean = max(
            float(energies.sum(axis=1)[kept].mean(dtype=np.float64)) / front_end.filters, _LEAST_ENERGY
        )
        energies += 0 if front_end.floor_db is None else mean * 10 ** (-front_end.floor_db / 10)
        energies /= mean if front_end.amplitude == "energy" else 1
    return np.log(np.maximum(energies, _LEAST_ENERGY, out=energies), out=energies) @ cosines
