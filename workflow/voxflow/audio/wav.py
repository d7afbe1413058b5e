"""WAV files. The header is read here because decoders believe a wrong data size and say nothing."""

import re
import struct
from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

from voxflow.audio.ffmpeg import open_ffmpeg
from voxflow.audio.pcm import WIDTHS, open_pcm
from voxflow.audio.sndfile import open_sndfile
from voxflow.audio.source import MAX_PADDING_BYTES, AudioError, Source, damaged, empty, truncated

CODINGS = {
    (1, 1): "PCM_U8", (1, 2): "PCM_16", (1, 3): "PCM_24", (1, 4): "PCM_32", (1, 8): "PCM_64",
    (3, 4): "FLOAT", (3, 8): "DOUBLE", (6, 1): "ALAW", (7, 1): "ULAW",
}  # fmt: skip
"""By format tag and bytes per sample."""
BLOCK_CODED_TAGS = (0x02, 0x11, 0x31, 0x38, 0x40)  # ADPCM and GSM, which libsndfile reads
INTEGERS, FLOATS, EXTENSIBLE = 1, 3, 0xFFFE
MAX_CHUNKS = 1000
STRAY_S = 0.1
_CHUNK_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")


def open_wav(file: BinaryIO, *, head: bytes, size: int, stack: ExitStack) -> Source:
    order = ">" if head.startswith(b"RIFX") else "<"
    chunks, offset, declared = _read_header(file, order=order)
    try:
        tag, channels, rate, byte_rate, stride, bits = struct.unpack_from(order + "HHIIHH", chunks[b"fmt "])
        if tag == EXTENSIBLE:
            (tag,) = struct.unpack_from(order + "I", chunks[b"fmt "], 24)
        if b"ds64" in chunks:
            (declared,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
    except KeyError, struct.error:
        raise damaged("its WAV header does not say how the samples are stored") from None
    stored = _data_size(file, offset=offset, declared=declared, size=size, order=order, byte_rate=byte_rate)
    if not stored:
        raise empty()
    width = (bits + 7) // 8
    coding = CODINGS.get((tag, width))
    # A decoder would have to guess where in its bytes a sample lies, or what kind of number it is.
    is_padded = stride > width * channels > 0 and byte_rate == stride * rate
    if tag in (INTEGERS, FLOATS) and (is_padded or not coding):
        raise AudioError(
            "unreadable",
            f"WAV with {bits}-bit samples in frames of {stride} bytes is not supported.",
            "Export the recording as 16-bit or 32-bit WAV.",
        )
    if coding:
        length = stored // (WIDTHS[coding] * max(channels, 1))
        return open_pcm(
            file,
            offset=offset,
            length=length,
            rate=rate,
            channels=channels,
            coding=coding,
            big_endian=order == ">",
        )
    if tag not in BLOCK_CODED_TAGS:
        return open_ffmpeg(
            file, size=size, stack=stack, options={"ignore_length": str(int(stored != declared))}
        )
    if stored > declared:
        raise damaged(f"its header promises {declared:,} bytes of audio but {stored:,} follow")
    source = open_sndfile(file, size=size, stack=stack)
    # These codings fill up their last block, and `fact` holds the length without the filling.
    true_length = int.from_bytes(chunks.get(b"fact", b"")[:4], "big" if order == ">" else "little")
    if source.length and true_length and 0 < source.length - true_length < rate // 4:
        return replace(source, length=true_length)
    return source


def _read_header(file: BinaryIO, *, order: str) -> tuple[dict[bytes, bytes], int, int]:
    """The start of each chunk before the samples, and the samples' offset and declared size in bytes."""
    chunks: dict[bytes, bytes] = {}
    offset = 12
    for _ in range(MAX_CHUNKS):
        file.seek(offset)
        start = file.read(48)
        if len(start) < 8:
            raise truncated("it ends inside its WAV header")
        name, length = struct.unpack_from(order + "4sI", start)
        if name == b"data":
            return chunks, offset + 8, length
        chunks[name] = start[8 : 8 + length]
        offset += 8 + length
        # Chunks of odd length should be padded with a zero, but some writers leave it out.
        if length % 2:
            file.seek(offset)
            offset += not _CHUNK_NAME.fullmatch(file.read(4))
    raise damaged("its WAV header leads to no samples")


def _data_size(file: BinaryIO, *, offset: int, declared: int, size: int, order: str, byte_rate: int) -> int:
    """Bytes of audio. Programs that write to a pipe, or crash, leave a placeholder, zero or an old size."""
    present = size - offset
    if declared > present:
        placeholder = 0x7FFF0000 <= declared <= 0x80000000 or 0xFFFF0000 <= declared <= 0xFFFFFFFF
        if placeholder or declared in (size, size - 8):  # some writers give the file's size here
            return present
        raise truncated(f"its header promises {declared:,} bytes of audio but only {present:,} follow")
    extra = present - declared
    if not extra or (declared and extra < STRAY_S * byte_rate):
        return declared
    file.seek(offset + declared)
    tail = file.read(MAX_PADDING_BYTES)
    is_padding = len(tail) == extra and not tail.strip(b"\0")
    if is_padding or any(_is_metadata(tail[pad:], room=extra, order=order) for pad in {0, declared % 2}):
        return declared
    return present


def _is_metadata(tail: bytes, *, room: int, order: str) -> bool:
    if tail.startswith((b"ID3", b"TAG", b"APETAGEX", b"LIST")):
        return True
    return (
        len(tail) >= 8
        and bool(_CHUNK_NAME.match(tail))
        and struct.unpack_from(order + "I", tail, 4)[0] <= room
    )
