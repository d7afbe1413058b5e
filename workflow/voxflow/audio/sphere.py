"""NIST SPHERE files. The header is read here because decoders ignore its sample count."""

import re
from typing import BinaryIO

import numpy as np

from voxflow.audio.ffmpeg import open_shorten
from voxflow.audio.pcm import WIDTHS, open_pcm
from voxflow.audio.source import BLOCK, AudioError, Source, check_format, damaged, empty, truncated

CODINGS = {
    (b"pcm", 1): "PCM_S8", (b"pcm", 2): "PCM_16", (b"pcm", 3): "PCM_24", (b"pcm", 4): "PCM_32",
    (b"ulaw", 1): "ULAW", (b"mu-law", 1): "ULAW", (b"alaw", 1): "ALAW",
}  # fmt: skip
"""By `sample_coding` and `sample_n_bytes`."""
MAX_HEADER_BYTES = 1 << 20
SHORTEN_MAGIC = b"ajkg"
NEAR_FULL_SCALE = 30_000
_FIELD = re.compile(rb"\n(sample_\w+|channel_count) +-\w+ +(\S+)")


def open_sphere(file: BinaryIO, *, head: bytes, size: int) -> Source:
    if head.startswith(b"NIST_1A\r"):
        raise AudioError(
            "unreadable",
            "The file is damaged: it was copied as text, which changed its line endings and its samples.",
            "Copy or unpack it again in binary mode.",
        )
    try:
        offset = int(head[8:16])
        if not 16 < offset <= MAX_HEADER_BYTES:
            raise ValueError
        if offset > size:
            raise truncated("it ends inside its SPHERE header")
        file.seek(0)
        header = file.read(offset + len(SHORTEN_MAGIC))
        fields = dict(_FIELD.findall(header, 0, header.index(b"end_head")))
        named = fields.get(b"sample_coding", b"pcm").lower()
        kind = named.partition(b",")[0]
        rate = round(float(fields[b"sample_rate"]))
        channels = int(fields.get(b"channel_count", 1))
        width = int(fields.get(b"sample_n_bytes", 2 if kind == b"pcm" else 1))
        length = max(int(fields.get(b"sample_count", 0)), 0)
    except KeyError, ValueError, OverflowError:
        raise damaged("its SPHERE header cannot be read") from None
    check_format(rate=rate, channels=channels)
    coding = CODINGS.get((kind, width))
    order = fields.get(b"sample_byte_format", b"01")
    # The data says whether it is compressed: headers omit it, or keep saying so after unpacking.
    is_shorten = header[offset:] == SHORTEN_MAGIC
    if is_shorten and coding == "PCM_16":
        return open_shorten(file, offset=offset, length=length or None, rate=rate, channels=channels)
    if is_shorten or not coding or b"pack" in named + order:
        described = (named + b", byte format " + order).decode("latin-1")
        raise AudioError(
            "unreadable",
            f"The SPHERE coding {described!r} is not supported.",
            "Convert it with `sph2pipe -p -f wav`, or with NIST's `w_decode`.",
        )
    present = (size - offset) // (WIDTHS[coding] * channels)
    if present < length:
        raise truncated(f"its header promises {length:,} samples but only {present:,} follow")
    length = length or present
    if not length:
        raise empty()
    big_endian = order.startswith((b"1", b"2", b"3"))
    if coding == "PCM_16":
        file.seek(offset)
        big_endian ^= _is_swapped(
            file.read(2 * channels * min(length, BLOCK)), channels, big_endian=big_endian
        )
    return open_pcm(
        file, offset=offset, length=length, rate=rate, channels=channels, coding=coding, big_endian=big_endian
    )


def _is_swapped(data: bytes, channels: int, *, big_endian: bool) -> bool:
    """Whether the declared byte order gives full-scale noise where the other gives a smooth signal."""
    declared = np.frombuffer(data, ">i2" if big_endian else "<i2", len(data) // 2)
    if declared.max(initial=0) < NEAR_FULL_SCALE:
        return False
    # Clipped samples, and 8-bit audio stored in 16, also turn small when swapped.
    declared = declared.reshape(-1, channels).T.ravel()
    declared = declared[(declared > -32767) & (declared < 32767)]
    swapped = declared.byteswap()
    if swapped.min(initial=0) >= 0:
        return False
    as_declared, as_swapped = (np.abs(np.diff(x.astype(np.int64))).sum() for x in (declared, swapped))
    return bool(3 * as_swapped < as_declared)
