"""Files and arrays as mono float32 at a chosen rate."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from voxflow.audio.containers import open_audio
from voxflow.audio.mono import mono_blocks
from voxflow.audio.source import BLOCK, AudioError, Block, Source, empty
from voxflow.base.arrays import Float32


def read_audio(
    path: str | os.PathLike[str],
    *,
    rate: int,
    span_s: tuple[float, float] | None = None,
    channel: int | None = None,
) -> Float32:
    """The file, or a span of it, as (N,) samples at `rate`; full scale is 1. Silence is no error here.

    `channel` counts from 1. Without it the channels are mixed, whoever talks on them. With it, the
    turns of another channel's talker are muted if they can be heard.
    """
    with open_audio(path, whole=span_s is None) as source:
        return _collect(source, span_s, channel, to_rate=rate)


def read_short(
    path: str | os.PathLike[str], *, most_s: float, channel: int | None = None
) -> tuple[Float32, int] | None:
    """What `read_audio` gives at the file's own rate, and that rate. None if it may last over `most_s`."""
    with open_audio(path, whole=True) as source:
        left, pieces = most_s * source.rate, []
        # Mixing or choosing a channel reads all of a file, however long it turns out to be.
        if (source.length or 0) > left or (source.length is None and source.channels > 1):
            return None
        for _, mono in mono_blocks(source, None, channel):
            pieces.append(mono)
            if (left := left - len(mono)) < 0:
                return None
    return np.concatenate(pieces), source.rate


def stream_audio(path: str | os.PathLike[str], *, rate: int, channel: int | None = None) -> Iterator[Float32]:
    """What `read_audio` gives, a few seconds at a time."""
    with open_audio(path, whole=True) as source:
        yield from _pieces(source, None, channel, to_rate=rate)


def from_array(
    samples: ArrayLike, *, rate: int, to_rate: int, name: str, channel: int | None = None
) -> Float32:
    """Like `read_audio`, for numbers shaped (N,), (N, channels) or (channels, N). Errors give `name`."""
    with open_array(samples, rate=rate, name=name) as source:
        return _collect(source, None, channel, to_rate=to_rate)


@contextmanager
def open_array(samples: ArrayLike, *, rate: int | None, name: str) -> Iterator[Source]:
    """Errors raised inside get `name` in place of a path."""
    try:
        yield _array_source(samples, rate=rate)
    except AudioError as error:
        problem = error.problem
        remedy = problem.remedy if problem.kind == "no channel" else "Check the array and its rate."
        raise AudioError(problem.kind, problem.message, remedy, name) from None


def resample(samples: Float32, *, rate: int, to_rate: int) -> Float32:
    """(N,) -> (about N * to_rate / rate,), aligned in time. At the same rate the input itself is returned."""
    if rate == to_rate:
        return samples
    import soxr

    resampled: Float32 = soxr.resample(samples, rate, to_rate)
    return resampled


def _pieces(
    source: Source, span_s: tuple[float, float] | None, channel: int | None, *, to_rate: int
) -> Iterator[Float32]:
    pieces = (mono for _, mono in mono_blocks(source, span_s, channel))
    return pieces if source.rate == to_rate else _resampled(pieces, rate=source.rate, to_rate=to_rate)


def _collect(
    source: Source, span_s: tuple[float, float] | None, channel: int | None, *, to_rate: int
) -> Float32:
    pieces = _pieces(source, span_s, channel, to_rate=to_rate)
    first = next(pieces)
    # A bytearray grows in place, where joining a list of blocks would need the result's memory twice.
    joined = bytearray()
    for piece in pieces:
        if not joined:
            joined += first.data
        joined += piece.data
    samples = np.frombuffer(joined, np.float32) if joined else first
    if not len(samples):
        raise empty()
    return samples


def _resampled(pieces: Iterator[Float32], *, rate: int, to_rate: int) -> Iterator[Float32]:
    import soxr

    held = next(pieces)  # by now the rate has been checked
    stream = soxr.ResampleStream(rate, to_rate, 1)
    for piece in pieces:
        yield stream.resample_chunk(held)
        held = piece
    yield stream.resample_chunk(held, last=True)


def _array_source(samples: ArrayLike, *, rate: int | None) -> Source:
    if rate is None or not isinstance(rate, Real):
        raise AudioError("unreadable", f"The sample rate must be a number of Hz, not {rate!r}.")
    try:
        array = np.asarray(samples)
    except ValueError:
        raise AudioError("unreadable", "The channels differ in length.") from None
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise AudioError(
            "unreadable",
            f"Expected integers or floats in 1 or 2 dimensions, not {array.dtype} of shape {array.shape}.",
        )
    if not array.size:
        raise empty()
    array = array.reshape(len(array), -1)
    if array.shape[0] < array.shape[1]:
        array = array.T
    kind, bits = array.dtype.kind, 8 * array.dtype.itemsize
    # Wide integers often hold 16-bit values, as a list does, so their scale is judged like that of floats.
    narrow = kind != "f" and bits <= 16

    def decode(start: int, stop: int) -> Iterator[Block]:
        for first in range(start, stop, BLOCK):
            block = array[first : first + BLOCK]
            if kind == "u":
                block = block - 2.0 ** (bits - 1)
            with np.errstate(over="ignore"):
                floats = block.astype(np.float32)
            yield floats * np.float32(2.0 ** (1 - bits)) if narrow else floats

    return Source(rate, array.shape[1], len(array), decode, unscaled=not narrow)
