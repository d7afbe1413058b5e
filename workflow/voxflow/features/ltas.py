"""The kind `ltas`: the long-term average spectrum."""

import functools
from typing import Literal, Self

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Float32
from voxflow.config.features import Features
from voxflow.features.embedder import Embedder
from voxflow.features.framing import Framed, bin_frequencies, place_frames, windowed_batches

_LEAST_POWER = 1e-12


class Ltas(Embedder, Framed):
    """The mean power of a trial's frames in equal bands, in dB over the mean of those levels."""

    size_setting = "bands"

    bands: int = Field(64, ge=2, le=1024)
    """The number of bands, which all have the same width in Hz."""
    average: bool = True
    """Average over the trial's frames. If false, each frame gives its own levels, as it always does for a
    model of frames such as `gmm`."""
    amplitude: Literal["peak", "none"] = "peak"
    """Scale each file to a peak of 1, or not at all."""
    preemphasis: float = Field(0, ge=0, le=1)
    """The pre-emphasis factor a in y[n] = x[n] - a x[n-1], which boosts high frequencies."""
    window: Literal["hamming", "hann", "povey", "rectangular"] = "hann"
    """The taper of each frame."""

    @property
    def embeds(self) -> bool:
        return self.average

    @property
    def width(self) -> int:
        return self.bands

    @property
    def framer(self) -> Self:
        return self.model_copy(update={"average": False}).without(["piece_s", "window_s"])

    def for_frame_models(self) -> Self:
        return self.framer

    def embed_piece(self, frames: Float32) -> Float32:
        levels = 10 * np.log10(np.mean(10 ** (frames / 10), axis=0))
        return levels - levels.mean()

    def extract(self, samples: Float32) -> Features:
        if self.average:
            return super().extract(samples)
        placed = place_frames(samples, self)
        powers = [batch.power @ _bands(self) for batch in windowed_batches(placed, self)]
        power = np.concatenate([np.empty((0, self.bands), np.float32), *powers])[placed.kept]
        return Features(10 * np.log10(np.maximum(power, _LEAST_POWER)), placed.positions[placed.kept])

    def cost_s(self, seconds: float) -> float:
        return seconds * 0.0005

    def describe(self, sizes: str) -> str:
        bands = "{} equal bands from {:g} to {:g} Hz".format(sizes, *self.band_hz)
        what = (
            f"A trial's vector was its long-term average spectrum: the mean power in {bands}, in dB over the "
            "mean level"
            if self.average
            else f"Features were each frame's levels in dB in {bands}, without a long-term average"
        )
        return f"{what} ({'; '.join(self.describe_steps())})."


@functools.cache
def _bands(front_end: Ltas) -> Float32:
    """The share of each band that each bin covers: (bins, bands)."""
    hz, edges = bin_frequencies(front_end), np.linspace(*front_end.band_hz, front_end.bands + 1)
    lows, highs = hz[:, None] - hz[1] / 2, hz[:, None] + hz[1] / 2
    overlaps = np.maximum(np.minimum(highs, edges[1:]) - np.maximum(lows, edges[:-1]), 0)
    return (overlaps / np.diff(edges)).astype(np.float32)
