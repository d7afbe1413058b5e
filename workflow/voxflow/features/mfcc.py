"""The kind `mfcc`."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Float64
from voxflow.features.filterbanks import FilterBankCepstra


class Mfcc(FilterBankCepstra):
    """Mel-frequency cepstra."""

    adjective = "mel-frequency"

    mel_break_hz: float = Field(700, gt=0)
    """The constant b in the mel scale, log(1 + f / b). A higher value gives high frequencies more filters."""

    def mels(self, hz: Float64) -> Float64:
        return 2595 * np.log10(1 + hz / self.mel_break_hz)

    def corners_hz(self) -> Float64:
        first, last = self.mels(np.array(self.band_hz))
        return self.mel_break_hz * (10 ** (np.linspace(first, last, self.filters + 2) / 2595) - 1)

    def describe_spectrum(self, band: str) -> Iterator[str]:
        bend = f", on a mel scale that bends at {self.mel_break_hz:g} Hz"
        return super().describe_spectrum(band + bend if "mel_break_hz" in self.changed() else band)
