"""Samples stored one after another, as in most WAV and SPHERE files."""

import io
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from voxflow.audio.source import BLOCK, Block, Source, check_format

WIDTHS = {
    "PCM_U8": 1, "PCM_S8": 1, "ULAW": 1, "ALAW": 1,
    "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "PCM_64": 8, "FLOAT": 4, "DOUBLE": 8,
}  # fmt: skip
"""Bytes per sample, by libsndfile's name for the coding."""


def open_pcm(
    file: BinaryIO, *, offset: int, length: int, rate: int, channels: int, coding: str, big_endian: bool
) -> Source:
    """`length` samples per channel, from byte `offset`."""
    check_format(rate=rate, channels=channels)
    stride = WIDTHS[coding] * channels

    def convert(data: bytes) -> Block:
        # Opening libsndfile costs several times as much as reading a short 16-bit file.
        if coding == "PCM_16":
            samples = np.frombuffer(data, ">i2" if big_endian else "<i2")
            return samples.astype(np.int16, copy=False).reshape(-1, channels)
        if coding == "PCM_64":  # libsndfile has no such coding.
            samples = np.frombuffer(data, ">i8" if big_endian else "<i8")
            return (samples / 2**63).astype(np.float32).reshape(-1, channels)
        import soundfile

        endian = "BIG" if big_endian else "LITTLE"
        with soundfile.SoundFile(io.BytesIO(data), "r", rate, channels, coding, endian, "RAW") as raw:
            return raw.read(dtype="float32", always_2d=True)

    def decode(start: int, stop: int) -> Iterator[Block]:
        for first in range(start, stop, BLOCK):
            file.seek(offset + first * stride)
            wanted = min(BLOCK, stop - first) * stride
            data = file.read(wanted)
            if len(data) < wanted:
                return
            yield convert(data)

    return Source(rate, channels, length, decode, unscaled=coding in ("FLOAT", "DOUBLE"))
