"""One chosen channel, or a mix in which a dead side adds no hiss and opposite phases do not cancel."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral

import numpy as np

from voxflow.audio.source import AudioError, Block, Source, check_format
from voxflow.audio.talkers import TalkerMeter
from voxflow.base.arrays import Bools, Float32, Float64

INT16_STEP = np.float32(2**-15)
DEAD_POWER = 0.01
OPPOSED_CORRELATION = -0.2
LOUDEST_FLOAT = 16.0
KEPT_BYTES = 16 << 20


def mono_blocks(
    source: Source, span_s: tuple[float, float] | None, channel: int | None
) -> Iterator[tuple[Block, Float32]]:
    """Each block as decoded, and as mono with full scale at 1: (N, channels), (N,).

    With a `channel`, counted from 1, both hold that alone, and the mono samples are muted where they would be
    the crosstalk of another channel's talker.
    """
    _check_channel(source, channel)
    if source.channels == 1 and not source.unscaled:
        for block in source.blocks(span_s):
            yield block, _as_float(block[:, 0])
        return
    # The result depends on the whole recording. A short one is kept in memory, a long one decoded twice.
    kept: list[Block] = []
    total_bytes = 0
    chosen = slice(channel - 1, channel) if channel else slice(source.channels)
    talkers = TalkerMeter(rate=source.rate, channels=source.channels)

    def first_pass() -> Iterator[Block]:
        nonlocal total_bytes
        for block in source.blocks(span_s):
            total_bytes += block.nbytes
            kept.append(block)
            if total_bytes > KEPT_BYTES:
                kept.clear()
            if channel:
                talkers.add(block)
            yield block[:, chosen]

    covariance, peak = _moments(first_pass(), channels=1 if channel else source.channels)
    weights = channel_weights(covariance) / (_full_scale(peak) if source.unscaled else 1)
    muted = talkers.crosstalk(channel) if channel else np.zeros(0, bool)
    start = 0
    for whole in kept or source.blocks(span_s):
        block, mono = np.ascontiguousarray(whole[:, chosen]), np.zeros(len(whole), np.float32)
        for own in np.flatnonzero(weights):
            mono += _as_float(block[:, own]) * np.float32(weights[own])
        if muted.any():
            mono *= _gains(muted, np.arange(start, start + len(mono)) / talkers.frame)
        start += len(mono)
        yield block, mono


def _check_channel(source: Source, channel: int | None) -> None:
    check_format(rate=source.rate, channels=source.channels)
    if channel is None:
        return
    if isinstance(channel, bool) or not isinstance(channel, Integral) or not 1 <= channel <= source.channels:
        held = "only one" if source.channels == 1 else source.channels
        raise AudioError(
            "no channel",
            f"The audio has no channel {channel!r}: it has {held}.",
            "Choose a channel that it has. Channels are counted from 1.",
        )


def _gains(muted: Bools, places: Float64) -> Float32:
    """0 in muted frames and a fade in the half frames beside them: (frames,), (N,) in frames -> (N,)."""
    first = min(max(int(places[0]) - 1, 0), len(muted) - 1)
    near = muted[first : int(places[-1]) + 2]
    return np.maximum(1 - 2 * np.interp(places - first - 0.5, np.arange(len(near)), near), 0).astype(
        np.float32
    )


def channel_weights(covariance: Float64) -> Float64:
    """The mean of the live channels, each in phase with the first: (channels, channels) -> (channels,)."""
    power = np.maximum(covariance.diagonal(), 0)
    live = power >= DEAD_POWER * power.max()
    first = live.argmax()
    opposed = covariance[first] < OPPOSED_CORRELATION * np.sqrt(power[first] * power)
    opposed[first] = False
    weights: Float64 = np.where(opposed, -1.0, 1.0) * live / live.sum()
    return weights


def _as_float(samples: Block) -> Float32:
    if samples.dtype == np.int16:
        floats = samples.astype(np.float32)
        floats *= INT16_STEP
        return floats
    return samples + np.float32(0)  # also turns -0 into 0, so that equal samples have equal bytes


def _moments(blocks: Iterable[Block], *, channels: int) -> tuple[Float64, float]:
    """The covariance of the channels, at no particular scale, and the largest magnitude."""
    count, peak = 0, 0.0
    sums, products = np.zeros(channels), np.zeros((channels, channels))
    for block in blocks:
        rows = np.array(block.T, dtype=np.float64, order="C")
        count += len(block)
        sums += rows.sum(axis=1)
        products += rows @ rows.T
        peak = max(peak, rows.max(), -rows.min())
    return products - np.outer(sums, sums) / count, peak


def _full_scale(peak: float) -> float:
    """1 for ordinary floats; otherwise the range of the narrowest integers that they can have come from."""
    if peak <= LOUDEST_FLOAT:
        return 1.0
    return next((2.0**bits for bits in (15, 23, 31) if peak <= 2**bits), 2.0 ** math.ceil(math.log2(peak)))
