"""What all cepstral front ends do with their cepstra: differences, normalisation and pitch."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Bools, Float32
from voxflow.config.features import Features
from voxflow.features.dynamics import normalize, with_deltas
from voxflow.features.framing import Framed, PlacedFrames, place_frames, windowed_batches
from voxflow.features.pitch import PitchTracker
from voxflow.features.spectrum import Batch


class Cepstra(Framed):
    """Front ends whose frames are cepstra."""

    size_setting = "coefficients"
    adjective: ClassVar[str]

    coefficients: int = Field(12, ge=1, le=128)
    """The number of cepstral coefficients to keep, counted from c1."""
    c0: bool = False
    """Also keep c0, the frame's log energy."""
    deltas: int = Field(0, ge=0, le=2)
    """Append first (1) or first and second (2) differences, by regression over five frames."""
    delta_coefficients: int | None = Field(None, ge=1)
    """Take differences of only this many leading coefficients."""
    pitch: bool = False
    """Append the log of the pitch. Use frames of 40 ms or more with it."""
    normalize: Literal["none", "mean", "mean_variance"] = "none"
    """Remove each file's cepstral mean, or its mean and variance."""
    mean_share: float = Field(1, gt=0, le=1)
    """The share of the mean that is removed. The mean reflects the speaker as well as the channel."""

    @abstractmethod
    def cepstra(self, batches: Iterable[Batch], kept: Bools) -> Float32:
        """Batches of windowed frames -> (T, D). Levels are set by the frames that are `kept`."""

    @abstractmethod
    def describe_spectrum(self, band: str) -> Iterator[str]: ...

    @property
    def width(self) -> int:
        cepstra = self.coefficients + self.c0
        return cepstra + self.deltas * min(cepstra, self.delta_coefficients or cepstra) + self.pitch

    def extract(self, samples: Float32) -> Features:
        placed = place_frames(samples, self)
        return self.of_batches(windowed_batches(placed, self), placed)

    def of_batches(self, batches: Iterable[Batch], placed: PlacedFrames) -> Features:
        if not placed.kept.any():
            return Features(np.empty((0, self.width), np.float32), np.empty(0, np.int64))
        kept, tracker = slice(None) if placed.kept.all() else placed.kept, PitchTracker(self)
        cepstra = self.cepstra(map(tracker.hear, batches) if self.pitch else batches, placed.kept)
        frames = with_deltas(cepstra, order=self.deltas, leading=self.delta_coefficients)[kept]
        frames = normalize(frames, mode=self.normalize, mean_share=self.mean_share)
        if self.pitch:
            frames = np.column_stack([frames, np.log(tracker.track().hz[kept])])
        return Features(frames, placed.positions[kept])

    def effective(self) -> Self:
        unused = {"delta_coefficients": not self.deltas, "mean_share": self.normalize == "none"}
        return super().effective().without([name for name in unused if unused[name]])

    def describe(self, sizes: str) -> str:
        low, high = self.band_hz
        steps = [*self.describe_steps(), *self.describe_spectrum(f"from {low:g} to {high:g} Hz")]
        if self.deltas:
            of = f" of the leading {self.delta_coefficients} coefficients" if self.delta_coefficients else ""
            steps.append(f"{('first', 'first and second')[self.deltas - 1]} differences{of}")
        if self.normalize != "none":
            share = f"{100 * self.mean_share:g}% of " if self.mean_share < 1 else ""
            variance = "" if self.normalize == "mean" else " and its variance normalised"
            steps.append(f"{share}each file's mean removed{variance}")
        if self.pitch:
            steps.append("the log of the pitch appended")
        c0 = " and c0" if self.c0 else ""
        return f"{self.kind.upper()} features were {sizes} {self.adjective} cepstra{c0} ({'; '.join(steps)})."
