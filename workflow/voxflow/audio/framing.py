"""Whether a compressed file is all there. Decoders return what is left of a cut one, with no error."""

import struct
from typing import BinaryIO

from voxflow.audio.source import truncated

MP3_RATES = (44100, 48000, 32000)
MPEG1_KBPS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
MP3_RUN = 6
MAX_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
EBML_SEGMENT, EBML_CLUSTER = 0x18538067, 0x1F43B675


def id3_bytes(head: bytes) -> int:
    """The size of the ID3v2 tag that starts here, or 0."""
    if not head.startswith(b"ID3") or len(head) < 10:
        return 0
    body = sum((byte & 0x7F) << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=True))
    return body + (20 if head[5] & 0x10 else 10)


def mp3_frame_bytes(head: bytes) -> int:
    """The size of the MPEG audio frame (layer II or III) that starts here, or 0."""
    if len(head) < 4 or head[0] != 0xFF or head[1] < 0xE0:
        return 0
    version, layer = head[1] >> 3 & 3, 4 - (head[1] >> 1 & 3)
    bitrate_index, rate_index, padding = head[2] >> 4, head[2] >> 2 & 3, head[2] >> 1 & 1
    if version == 1 or layer not in (2, 3) or bitrate_index in (0, 15) or rate_index == 3:
        return 0
    rate = MP3_RATES[rate_index] // {3: 1, 2: 2, 0: 4}[version]
    kbps = (MPEG1_KBPS[layer] if version == 3 else MPEG2_KBPS)[bitrate_index - 1]
    samples = 576 if layer == 3 and version != 3 else 1152
    return samples * 125 * kbps // rate + padding


def find_mp3(data: bytes) -> int | None:
    """Where a run of MPEG frames starts. Padding, or part of a frame from a radio stream, may come first."""
    at = data.find(b"\xff")
    while at >= 0:
        end = at
        alike = [bytes([byte & ~1 | crc]) for byte in data[at + 1 : at + 2] for crc in (0, 1)]
        for _ in range(MP3_RUN):
            length = mp3_frame_bytes(data[end : end + 4]) if data[end + 1 : end + 2] in alike else 0
            end += length
            if not length:
                break
        if length or (at == 0 < end and end + 4 > len(data)):
            return at
        at = data.find(b"\xff", at + 1)
    return None


def check_mp3(head: bytes, *, offset: int, size: int) -> None:
    """Compare the size in the Xing header, if the first frame (at `offset`) is one, with the file's."""
    at = max(head.find(b"Xing", 4, 42), head.find(b"Info", 4, 42))
    if at < 0 or len(head) < at + 16 or not head[at + 7] & 2:
        return
    (declared,) = struct.unpack_from(">I", head, at + (12 if head[at + 7] & 1 else 8))
    present = size - offset
    # Some encoders count the opening tag, or the 128 bytes of a closing one that may since have been removed.
    if declared > present + 128 and abs(declared - size) > 128:
        raise truncated(f"its header promises {declared:,} bytes of audio but only {present:,} follow")


def last_ogg_serial(file: BinaryIO, *, size: int) -> bytes:
    """Which stream the last page belongs to. That page must be whole, and be marked as the end."""
    file.seek(max(size - 2 * MAX_OGG_PAGE_BYTES, 0))
    tail = file.read()
    at = tail.rfind(b"OggS\0")
    if at >= 0 and len(tail) >= at + 27 and tail[at + 5] & 4:
        body = at + 27 + tail[at + 26]
        if body + sum(tail[at + 27 : body]) <= len(tail):
            return tail[at + 14 : at + 18]
    raise truncated("its Ogg stream has no last page")


def check_mp4(file: BinaryIO, *, size: int) -> None:
    offset = 0
    indexed = False
    while offset + 8 <= size:
        file.seek(offset)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        length = long_length if length == 1 else length
        indexed |= name == b"moov"
        if offset + length > size and name in (b"mdat", b"moov", b"moof"):
            raise truncated(f"its header promises {offset + length:,} bytes but it has {size:,}")
        if length < 8:
            break
        offset += length
    if not indexed:
        raise truncated("its index is missing, as when a recording is interrupted")


def check_matroska(file: BinaryIO, *, size: int, thorough: bool) -> None:
    """Browsers write no overall size. `thorough` then walks the blocks, to see that the last is whole."""
    offset = 0
    while offset < size:
        file.seek(offset)
        head = file.read(12)
        name_bytes = 9 - head[0].bit_length()
        if name_bytes > 4:
            return
        length_bytes = 9 - head[name_bytes].bit_length() if len(head) > name_bytes else 1
        name = int.from_bytes(head[:name_bytes])
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[name_bytes : name_bytes + length_bytes]) & unknown
        offset += name_bytes + length_bytes
        open_ended = length == unknown and name in (EBML_SEGMENT, EBML_CLUSTER)
        offset += 0 if open_ended else length
        if offset > size:
            raise truncated(f"its header promises {offset:,} bytes but it has {size:,}")
        if name == EBML_SEGMENT and not (open_ended and thorough):
            return
