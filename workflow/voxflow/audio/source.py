"""What every decoder yields, the limits that it must keep, and how it fails."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.base.errors import Problem, VoxflowError

MAX_DURATION_S = 4 * 3600
MIN_RATE, MAX_RATE = 2_000, 768_000
MAX_CHANNELS = 64
MAX_PADDING_BYTES = 1 << 16
"""Of zeros after the audio."""
BLOCK = 1 << 17
UNBOUNDED = 1 << 48
SPAN_OVERSHOOT_S = 0.5
RESTORE = "Copy or export the recording again."

Block = NDArray[Any]
"""(samples, channels), int16 or float32."""


class AudioError(VoxflowError):
    """Audio that cannot be used. Decoders raise it without a path, and their caller adds one."""

    def __init__(self, kind: str, message: str, remedy: str = RESTORE, path: str = "") -> None:
        super().__init__(kind, message, remedy, path)
        self.problem = Problem("error", kind, path, message, remedy)

    def __str__(self) -> str:
        return str(self.problem)

    def at(self, path: str) -> AudioError:
        return AudioError(self.problem.kind, self.problem.message, self.problem.remedy, path)


def truncated(evidence: str) -> AudioError:
    return AudioError("truncated", f"The file is truncated: {evidence}.")


def damaged(evidence: str) -> AudioError:
    return AudioError("unreadable", f"The file is damaged: {evidence}.")


def empty() -> AudioError:
    return AudioError("empty", "The audio is empty: it holds no samples.")


def check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise AudioError(
            "too long",
            f"The audio lasts more than the limit of {MAX_DURATION_S // 3600} hours.",
            "Cut it into shorter files.",
        )


def check_format(*, rate: float, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(
            "unreadable",
            f"The sample rate is {rate} Hz, outside {MIN_RATE:,} to {MAX_RATE:,} Hz.",
            "Correct the rate, or resample the recording.",
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(
            "unreadable",
            f"The audio has {channels} channels, outside 1 to {MAX_CHANNELS}.",
            "Export the channel that holds the speaker.",
        )


@dataclass(slots=True)
class Source:
    """An open recording."""

    rate: int
    channels: int
    length: int | None
    """Samples per channel that the header promises; None where only decoding tells."""
    decode: Callable[[int, int], Iterator[Block]]
    """Yields samples from start to stop, or to the end. Every block but the last holds BLOCK samples."""
    unscaled: bool = False
    """Stored as floats, which some programs write at the scale of integers."""

    def blocks(self, span_s: tuple[float, float] | None) -> Iterator[Block]:
        """Decode the span or everything, and check that all of it came, finite and within the limits."""
        check_format(rate=self.rate, channels=self.channels)
        start, stop = self._bounds(span_s)
        if self.length is not None or (span_s and math.isfinite(span_s[1])):
            check_duration((stop - start) / self.rate)
        count = 0
        for block in self.decode(start, stop) if start < stop else ():
            if block.dtype.kind == "f" and not np.isfinite(block).all():
                at_s = (start + count + np.isfinite(block).all(axis=1).argmin()) / self.rate
                raise AudioError(
                    "non-finite", f"The audio holds a non-finite sample (NaN or infinity) at {at_s:.2f} s."
                )
            count += len(block)
            check_duration(count / self.rate)
            yield block
        if self.length is not None and start + count < stop:
            raise truncated(
                f"its header promises {self.length:,} samples but it ends after {start + count:,}"
            )
        if span_s and (not count or (start + count) / self.rate + SPAN_OVERSHOOT_S < span_s[1] < math.inf):
            raise _bad_span(span_s, "does not lie within the audio")
        if not count:
            raise empty()

    def _bounds(self, span_s: tuple[float, float] | None) -> tuple[int, int]:
        end = UNBOUNDED if self.length is None else self.length
        if span_s is None:
            return 0, end
        if not 0 <= span_s[0] < span_s[1]:
            raise _bad_span(span_s, "is empty or starts before the audio")
        return round(min(span_s[0] * self.rate, end)), round(min(span_s[1] * self.rate, end))


def _bad_span(span_s: tuple[float, float], fault: str) -> AudioError:
    return AudioError(
        "bad segment",
        f"The segment from {span_s[0]:g} to {span_s[1]:g} s {fault}.",
        "Correct its times, which are in seconds.",
    )
