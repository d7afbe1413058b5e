"""The kind `lfcc`."""

import numpy as np

from voxflow.base.arrays import Float64
from voxflow.features.filterbanks import FilterBankCepstra


class Lfcc(FilterBankCepstra):
    """Linear-frequency cepstra."""

    adjective = "linear-frequency"

    def corners_hz(self) -> Float64:
        return np.linspace(*self.band_hz, self.filters + 2)
