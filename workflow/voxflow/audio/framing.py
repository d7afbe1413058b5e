"""Whether a compressed file is all there. Decoders return what is left of a cut one, with no error."""

import struct
import zlib
from typing import BinaryIO

from voxflow.audio.source import MAX_PADDING_BYTES, damaged, truncated

MP3_RATES = (44100, 48000, 32000)
MPEG1_KBPS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
MP3_RUN = 6
MAX_MP3_FRAME_BYTES = 1729
OGG_LAST = 4
"""The flag of a stream's last page."""
MAX_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
EBML_SEGMENT, EBML_CLUSTER = 0x18538067, 0x1F43B675

_OGG_HEADER = struct.Struct("<5sBqII4sB")
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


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


def check_mp3(file: BinaryIO, head: bytes, *, offset: int, size: int) -> None:
    """Compare the size in the Xing header, if the first frame (at `offset`) is one, with the file's."""
    at = max(head.find(b"Xing", 4, 42), head.find(b"Info", 4, 42))
    if at < 0 or len(head) < at + 16 or not head[at + 7] & 2:
        _check_filled(file, end=size, most_zeros=MAX_PADDING_BYTES)
        return
    (declared,) = struct.unpack_from(">I", head, at + (12 if head[at + 7] & 1 else 8))
    present = size - offset
    # Some encoders count the opening tag, or the 128 bytes of a closing one that may since have been removed.
    if declared > present + 128 and abs(declared - size) > 128:
        raise truncated(f"its header promises {declared:,} bytes of audio but only {present:,} follow")
    _check_filled(file, end=min(offset + declared, size), most_zeros=2 * MAX_MP3_FRAME_BYTES)


def _check_filled(file: BinaryIO, *, end: int, most_zeros: int) -> None:
    """A download that makes room for the whole file first leaves zeros where it was interrupted."""
    file.seek(max(end - most_zeros, 0))
    if file.read(most_zeros) == bytes(most_zeros):
        raise truncated("it ends in zeros, as when a download is interrupted")


def last_ogg_serial(file: BinaryIO, *, size: int) -> bytes:
    """Which stream the last page belongs to. That page must be whole, and be marked as the end."""
    file.seek(max(size - 2 * MAX_OGG_PAGE_BYTES, 0))
    tail = file.read()
    at = tail.rfind(b"OggS\0")
    if at >= 0 and len(tail) >= at + 27 and tail[at + 5] & OGG_LAST:
        body = at + 27 + tail[at + 26]
        if body + sum(tail[at + 27 : body]) <= len(tail):
            return tail[at + 14 : at + 18]
    raise truncated("its Ogg stream has no last page")


def check_ogg(file: BinaryIO, *, offset: int) -> None:
    """Every page's checksum and number. Decoders step over a bad page, and join what is either side."""
    file.seek(offset)
    expected: dict[int, int] = {}
    flags = 0
    while len(head := file.read(_OGG_HEADER.size)) == _OGG_HEADER.size:
        if flags & OGG_LAST and not head.startswith(b"OggS"):
            return  # Tags may follow a stream.
        _, flags, granule, serial, number, checksum, segments = _OGG_HEADER.unpack(head)
        sizes = file.read(segments)
        page = head[:22] + bytes(4) + head[26:] + sizes + file.read(sum(sizes))
        if not head.startswith(b"OggS") or _ogg_checksum(page) != checksum:
            raise damaged(f"the Ogg page at byte {offset:,} fails its checksum")
        if expected.get(serial, number) != number:
            raise damaged(f"Ogg pages are missing at byte {offset:,}")
        # A recording of a broadcast has the stream's headers, and then joins it at any page.
        if granule > 0 or serial in expected:
            expected[serial] = number + 1
        if flags & OGG_LAST:
            expected.pop(serial, None)
        offset += len(page)


def _ogg_checksum(page: bytes) -> bytes:
    """It is zlib's CRC with the bits in the other order, and without the inversions."""
    mirrored = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4).translate(_REVERSED_BITS)


def check_mp4(file: BinaryIO, *, size: int) -> None:
    offset = 0
    indexed = fragmented = False
    while offset + 8 <= size:
        file.seek(offset)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        length = long_length if length == 1 else length
        if fragmented and not name.isalnum():
            raise damaged(f"its fragments break off at byte {offset:,}")
        indexed |= name == b"moov"
        fragmented |= name == b"moof"
        if offset + length > size and name in (b"mdat", b"moov", b"moof"):
            raise truncated(f"its header promises {offset + length:,} bytes but it has {size:,}")
        if length < 8:
            break
        offset += length
    if not indexed:
        raise truncated("its index is missing, as when a recording is interrupted")


def check_matroska(file: BinaryIO, *, size: int, thorough: bool) -> None:
    """`thorough` walks the blocks, as FFmpeg steps over broken ones and browsers write no overall size."""
    offset, end = 0, size
    while offset < end:
        file.seek(offset)
        head = file.read(12)
        name_bytes = 9 - head[0].bit_length()
        if name_bytes > 4:
            raise damaged(f"its blocks break off at byte {offset:,}")
        length_bytes = 9 - head[name_bytes].bit_length() if len(head) > name_bytes else 1
        name = int.from_bytes(head[:name_bytes])
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[name_bytes : name_bytes + length_bytes]) & unknown
        offset += name_bytes + length_bytes
        open_ended = length == unknown and name in (EBML_SEGMENT, EBML_CLUSTER)
        stop = offset if open_ended else offset + length
        if stop > size:
            raise truncated(f"its header promises {stop:,} bytes but it has {size:,}")
        if name == EBML_SEGMENT:
            if not thorough:
                return
            end = size if open_ended else stop
        elif name != EBML_CLUSTER:
            offset = stop
