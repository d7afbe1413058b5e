import numpy as np

from voxflow.features import Features, FrontEnd


class Bands(FrontEnd):
    """The log energy of blocks in equal bands."""

    size_setting = "bands"

    bands: int = 8

    @property
    def width(self):
        return self.bands

    def extract(self, samples):
        hop = round(self.hop_ms * self.rate / 1000)
        blocks = samples[: len(samples) // hop * hop].reshape(-1, hop)
        power = np.abs(np.fft.rfft(blocks * np.hanning(hop))) ** 2
        energies = [own.sum(axis=1) for own in np.array_split(power, self.bands, axis=1)]
        return Features(np.log(np.column_stack(energies) + 1e-9), np.arange(len(blocks)) * hop + hop // 2)

    def describe(self, sizes):
        return f"Each {self.hop_ms:g} ms block gave its log energy in {sizes} equal bands."
