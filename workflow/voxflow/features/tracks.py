"""What the front ends that follow a frequency through time have in common."""

from typing import Literal

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.config.features import Features, FrontEnd
from voxflow.features.silence import live_stretches


class Track(FrontEnd):
    """Front ends whose values are frequencies."""

    scale: Literal["hz", "log"] = "hz"
    """Give frequencies in Hz, or their natural logarithms."""

    def centres(self, samples: Float32, *, frame_s: float) -> Ints:
        """Of the whole frames that touch no digital silence, in samples.

        They lie at multiples of the hop, so that pitch and formants are measured at the same times.
        """
        peak = float(np.abs(samples).max(initial=0))
        half, hop = int(np.ceil(frame_s * self.rate / 2)), round(self.hop_ms * self.rate / 1000)
        stretches = live_stretches(samples, rate=self.rate, peak=peak).tolist() if peak else []
        runs = (np.arange(-(-(start + half) // hop) * hop, end - half + 1, hop) for start, end in stretches)
        return np.concatenate([np.empty(0, np.int64), *runs])

    def features(self, hz: Float64, centres: Ints) -> Features:
        """From (T, D) frequencies, without the frames in which one is 0."""
        found = (hz > 0).all(axis=1)
        values = np.log(hz[found]) if self.scale == "log" else hz[found]
        return Features(values.astype(np.float32), centres[found])

    def describe_scale(self) -> str:
        return "in Hz" if self.scale == "hz" else "as logarithms"
