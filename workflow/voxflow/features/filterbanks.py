"""Cepstra of triangular filters that are evenly spaced on some scale of frequency."""

import functools
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from voxflow.base.arrays import Bools, Float32, Float64
from voxflow.base.errors import VoxflowError
from voxflow.config.features import Features
from voxflow.features.cepstra import Cepstra
from voxflow.features.framing import PlacedFrames, bin_frequencies
from voxflow.features.spectrum import Batch

_LEAST_ENERGY = 1e-12
_GROUP = 16


class _Group(NamedTuple):
    """Neighbouring filters, which are 0 outside a few bins."""

    bins: slice
    weights: Float32
    """(bins, filters)"""


def _filtered(power: Float32, groups: Sequence[_Group]) -> Float32:
    return np.concatenate([power[:, bins] @ weights for bins, weights in groups], axis=1)


class FilterBankCepstra(Cepstra):
    """Cepstra of a bank of triangular filters."""

    filters: int = Field(24, ge=2, le=256)
    """The number of triangular filters."""
    filter_scale: Literal["peak", "area"] = "peak"
    """Each filter has a peak of 1, or weights that sum to 1."""
    log_base: Annotated[Literal["e", "10"], BeforeValidator(lambda base: base and str(base))] = "e"
    """Base of the logarithm of filter energies."""
    floor_db: float | None = Field(None, ge=0)
    """Add a floor this far under the file's mean filter energy, to mask weak noise."""

    @model_validator(mode="after")
    def _enough_filters(self) -> Self:
        if self.coefficients >= self.filters:
            raise ValueError(
                f"{self.filters} filters give at most {self.filters - 1} coefficients. "
                f"Set `filters` to {self.coefficients + 1} or more."
            )
        return self

    @abstractmethod
    def corners_hz(self) -> Float64:
        """Of the triangles, from one end of the band to the other: (filters + 2,)."""

    def cepstra(self, batches: Iterable[Batch], kept: Bools) -> Float32:
        groups, cosines = matrices(self)
        energies = np.concatenate([_filtered(batch.power, groups) for batch in batches])
        if self.floor_db is not None or self.amplitude == "energy":
            mean = max(
                float(np.einsum("tl->t", energies)[kept].mean(dtype=np.float64)) / self.filters, _LEAST_ENERGY
            )
            energies += 0 if self.floor_db is None else mean * 10 ** (-self.floor_db / 10)
            energies /= mean if self.amplitude == "energy" else 1
        return np.log(np.maximum(energies, _LEAST_ENERGY, out=energies), out=energies) @ cosines

    def of_power(self, power: Float32, placed: PlacedFrames) -> Features:
        """From the power spectra (T, bins) of the placed frames, which are all that the filters hear."""
        return self.of_batches([Batch(np.empty((len(power), 0), np.float32), power)], placed)

    def describe_spectrum(self, band: str) -> Iterator[str]:
        area = " of equal area" if self.filter_scale == "area" else ""
        yield f"{self.filters} triangular filters{area} {band}"
        yield f"logarithms to base {self.log_base}"
        if self.floor_db is not None:
            yield f"a spectral floor {self.floor_db:g} dB under the mean"


@functools.cache
def filter_bank(front_end: FilterBankCepstra) -> Float64:
    """Triangles, evaluated at the bins' true frequencies: (filters, bins)."""
    edges = front_end.corners_hz()
    left, centre, right = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    hz = bin_frequencies(front_end)
    bank = np.maximum(0, np.minimum((hz - left) / (centre - left), (right - hz) / (right - centre)))
    if not bank.any(axis=1).all():
        enough = 1 << int(front_end.rate / (right - left).min()).bit_length()
        raise VoxflowError(
            f"Some of the {front_end.filters} filters are so narrow that they fall between the spectrum's "
            f"points, which lie {hz[1]:.0f} Hz apart. Use fewer `filters`, or set `fft_size: {enough}`."
        )
    return bank if front_end.filter_scale == "peak" else bank / bank.sum(axis=1, keepdims=True)


@functools.cache
def matrices(front_end: FilterBankCepstra) -> tuple[list[_Group], Float32]:
    """The filters, and the DCT-II sqrt(2/L) cos((l + 1/2) pi n / L) in the log's base: (L, D)."""
    count = front_end.filters
    orders = np.arange(0 if front_end.c0 else 1, front_end.coefficients + 1)
    cosines = np.sqrt(np.where(orders, 2, 1) / count) * np.cos(
        np.outer(np.arange(count) + 0.5, orders) * np.pi / count
    )
    if front_end.log_base == "10":
        cosines /= np.log(10)
    groups = []
    for first in range(0, count, _GROUP):
        filters = filter_bank(front_end)[first : first + _GROUP]
        used = np.flatnonzero(filters.any(axis=0))
        bins = slice(used[0], used[-1] + 1)
        groups.append(_Group(bins, np.ascontiguousarray(filters[:, bins].T, np.float32)))
    return groups, cosines.astype(np.float32)
