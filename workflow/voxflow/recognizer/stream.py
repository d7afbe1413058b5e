"""Audio that arrives in chunks, and its turns as they end."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.audio import AudioError
from voxflow.audio.source import check_format
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import Mapper, parallel
from voxflow.recognizer.answers import Identification, Turn

Identify = Callable[[Float32], Identification]
MOST_TALKERS = 50
"""Beyond this, the one who has been silent longest is forgotten, so that memory stays bounded."""


class Follower(ABC):
    """Takes a recording one step at a time, and keeps only what it still needs."""

    step_s: float

    def __init__(self, identify: Identify, *, rate: int) -> None:
        self.identify, self.rate = identify, rate

    @abstractmethod
    def push(self, step: Float32) -> Iterator[Turn]:
        """The turns that are now known to have ended. Only the last step may be short."""

    def push_all(self, steps: Iterable[Float32], mapper: Mapper) -> Iterator[Turn]:
        """The same for several steps, on which a follower may work side by side with the mapper."""
        return (turn for step in steps for turn in self.push(step))

    @abstractmethod
    def finish(self) -> Iterator[Turn]: ...


def _floats(chunk: bytes | NDArray[Any]) -> Float32:
    samples = np.frombuffer(chunk, "<i2") if isinstance(chunk, bytes) else np.asarray(chunk)
    if samples.ndim == 2 and samples.shape[1] == 1:
        samples = samples[:, 0]
    if samples.ndim != 1 or not (samples.dtype.kind == "f" or samples.dtype in (np.int16, np.int32)):
        raise VoxflowError(
            f"A chunk is one channel of floats or of 16- or 32-bit integers, not {samples.dtype} of shape "
            f"{samples.shape}. Give each channel a stream of its own."
        )
    if not np.isfinite(samples).all():
        raise VoxflowError("The chunk holds a sample that is NaN or infinite, and was not taken.")
    scale = 1 if samples.dtype.kind == "f" else 2.0 ** (1 - 8 * samples.dtype.itemsize)
    return (samples * scale).astype(np.float32)


class Stream:
    """Who speaks when, while the audio is still coming. How it is cut into chunks changes nothing."""

    def __init__(self, follower: Follower, *, rate: int) -> None:
        import soxr

        try:
            check_format(rate=rate, channels=1)
        except AudioError as error:
            raise error.at("The stream") from None
        self._follower, self._step = follower, round(follower.step_s * follower.rate)
        self._resampler = None if rate == follower.rate else soxr.ResampleStream(rate, follower.rate, 1)
        self._waiting, self._odd_byte, self._closed = np.empty(0, np.float32), b"", False
        self.heard_s = 0.0

    def _take(self, samples: Float32, *, last: bool) -> list[Turn]:
        if self._closed:
            raise VoxflowError("The stream is closed. Start another with `Recognizer.stream`.")
        self._closed = last
        samples = self._resampler.resample_chunk(samples, last=last) if self._resampler else samples
        samples = np.concatenate([self._waiting, samples])
        end = len(samples) if last else len(samples) // self._step * self._step
        steps = (samples[start : start + self._step].copy() for start in range(0, end, self._step))
        with parallel() as mapper:
            turns = [*self._follower.push_all(steps, mapper)]
            turns += self._follower.finish() if last else []
        self._waiting, self.heard_s = samples[end:].copy(), self.heard_s + end / self._follower.rate
        return turns

    def feed(self, chunk: bytes | NDArray[Any]) -> list[Turn]:
        """Takes mono samples, or raw 16-bit ones as bytes. Returns the turns that have ended since."""
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(chunk)
            chunk, self._odd_byte = data[: len(data) // 2 * 2], data[len(data) // 2 * 2 :]
        return self._take(_floats(chunk), last=False)

    def close(self) -> list[Turn]:
        """The last turns."""
        return [] if self._closed else self._take(np.empty(0, np.float32), last=True)
