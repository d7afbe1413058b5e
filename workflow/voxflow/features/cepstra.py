"""Filter-bank cepstra: MFCC and LFCC."""

import functools
from collections.abc import Iterable

import numpy as np

from voxflow.arrays import Float32
from voxflow.config.features import FrontEnd
from voxflow.features.filterbanks import filter_bank
from voxflow.features.spectrum import power_spectra

_LEAST_ENERGY = 1e-12


@functools.cache
def _matrices(front_end: FrontEnd) -> tuple[Float32, Float32]:
    """The filters (bins, L), and the DCT-II sqrt(2/L) cos((l + 1/2) pi n / L) in the log's base: (L, D)."""
    count = front_end.filters
    orders = np.arange(0 if front_end.c0 else 1, front_end.coefficients + 1)
    cosines = np.sqrt(np.where(orders, 2, 1) / count) * np.cos(
        np.outer(np.arange(count) + 0.5, orders) * np.pi / count
    )
    if front_end.log_base == "10":
        cosines /= np.log(10)
    return np.ascontiguousarray(filter_bank(front_end).T, np.float32), cosines.astype(np.float32)


def filter_bank_cepstra(batches: Iterable[Float32], front_end: FrontEnd) -> Float32:
    """Batches of windowed frames -> (T, D)."""
    filters, cosines = _matrices(front_end)
    energies = np.concatenate([power_spectra(frames) @ filters for frames in batches])
    if front_end.floor_db is not None:
        energies += np.float32(energies.mean(dtype=np.float64) * 10 ** (-front_end.floor_db / 10))
    return np.log(np.maximum(energies, _LEAST_ENERGY, out=energies), out=energies) @ cosines
