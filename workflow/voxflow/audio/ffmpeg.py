"""MP3, M4A, WebM, shorten and streams of unknown length, through PyAV."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import tee
from typing import Any, BinaryIO

import numpy as np

from voxflow.audio.framing import mp3_frame_bytes
from voxflow.audio.source import (
    BLOCK,
    UNBOUNDED,
    AudioError,
    Block,
    Source,
    check_duration,
    damaged,
    empty,
    truncated,
)

DEMUXERS = "mp3,mov,matroska,flac,ogg,wav,aac,asf,amr,avi,wv,ape"
"""Playlists and scripts are left out: FFmpeg would open the files and addresses that they name."""
SEEKABLE = ("mp3", "mov", "matroska", "flac")
"""Formats whose times can be trusted after a seek."""
CHECKSUMMED = ("flac", "wavpack")
USUAL_DELAYS = {"mp3float": 1105, "mp2": 481, "aac": 1024}
"""The samples that LAME and FFmpeg put before the audio, by the name of the decoder."""
MISSTATED_MP3_DELAY = 576
"""FFmpeg 9.1 writes this into a Xing header, though its encoder's delay is the usual one."""
PREROLL_S = 0.5
SCAN_FROM_BYTES = 4 << 20
SHORTEN_PACKET_BYTES = 1024
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")


def open_ffmpeg(
    file: BinaryIO, *, size: int, stack: ExitStack, options: dict[str, str] | None = None
) -> Source:
    import av

    def open_stream() -> Any:
        file.seek(0)
        container = av.open(
            _Nameless(file), "r", container_options={"format_whitelist": DEMUXERS, **(options or {})}
        )
        stack.callback(container.close)
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise AudioError("unreadable", "The file has no audio track that can be decoded.")
        stream = container.streams.audio[0]
        stream.codec_context.thread_count = 1
        if stream.codec_context.name in CHECKSUMMED:
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        return stream

    # The header's rate and channels can differ from the decoder's, as with HE-AAC.
    try:
        stream = open_stream()
        packets, unread = tee(_packets(stream))
        first = next(_frames(packets), None)
    except av.FFmpegError as error:
        raise _failure(error) from None
    if first is None:
        raise empty()
    rate, channels = first.sample_rate, first.layout.nb_channels
    dropped_s = (first.time or 0.0) - float((next(unread).pts or 0) * stream.time_base)
    delay = _remaining_delay(stream.codec_context.name, dropped=round(dropped_s * rate))
    origin_s = (first.time or 0.0) + delay / rate

    def pieces(start: int, stop: int) -> Iterator[Block]:
        try:
            if size > SCAN_FROM_BYTES and stop == UNBOUNDED:
                _check_packet_durations(open_stream())
            stream = open_stream()
            declared = _declared_length(stream, rate=rate) - delay
            numbered = stream.container.format.name == "flac"
            moved = start > 2 * PREROLL_S * rate and _seek(stream, origin_s + start / rate - PREROLL_S)
            position = None if moved else -delay
            for frame in _frames(_packets(stream)):
                if (frame.sample_rate, frame.layout.nb_channels) != (rate, channels):
                    raise damaged("its sample rate or its channels change part of the way through")
                stated = round(((frame.time or 0) - origin_s) * rate)
                if position is None:
                    position = stated
                    if position > start:
                        raise damaged("its index does not lead to the segment")
                # FFmpeg steps over a broken FLAC frame, and only the next frame's number shows it.
                if numbered and stated != position:
                    raise damaged(f"frames are missing at {position / rate:.2f} s")
                end = position + frame.samples
                if end > start:
                    last = min(stop, declared if max(position, 0) < declared < end else end)
                    yield _samples(frame)[max(start - position, 0) : last - position]
                position = end
                if position >= stop:
                    return
        except av.FFmpegError as error:
            raise _failure(error) from None

    return Source(rate, channels, None, lambda start, stop: _in_blocks(pieces(start, stop)))


def open_shorten(file: BinaryIO, *, offset: int, length: int | None, rate: int, channels: int) -> Source:
    """16-bit shorten from byte `offset`. It has no index, so every span is decoded from the start."""
    import av

    def frames() -> Iterator[Any]:
        codec: Any = av.CodecContext.create("shorten", "r")
        codec.extradata = b"\1"  # tells the decoder not to expect a WAV header inside the stream
        codec.sample_rate = rate
        file.seek(offset)
        while data := file.read(SHORTEN_PACKET_BYTES):
            yield from codec.decode(av.Packet(data))
        yield from codec.decode(None)

    def pieces(start: int, stop: int) -> Iterator[Block]:
        position = 0
        try:
            for frame in frames():
                if frame.layout.nb_channels != channels:
                    raise damaged("its header and its shorten stream differ in their number of channels")
                if position + frame.samples > start:
                    yield _samples(frame)[max(start - position, 0) : stop - position]
                position += frame.samples
                if position >= stop:
                    return
        except av.FFmpegError as error:
            raise _failure(error) from None

    return Source(rate, channels, length, lambda start, stop: _in_blocks(pieces(start, stop)))


class _Nameless:
    """Hides the file's name, so that FFmpeg goes by content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._seek = file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._seek(offset, whence)
        except OSError:  # a damaged index; FFmpeg expects a code
            return -1


def _failure(error: Any) -> AudioError:
    return AudioError("unreadable", f"The file is damaged or truncated ({error.strerror}).")


def _seek(stream: Any, time_s: float) -> bool:
    """Whether the format could move to a packet at or before this time."""
    import av

    if not stream.container.format.name.startswith(SEEKABLE):
        return False
    try:
        stream.container.seek(int(time_s / stream.time_base), stream=stream)
    except av.FFmpegError:
        return False
    return True


def _check_packet_durations(stream: Any) -> None:
    """Refuse an overlong stream without decoding it. Headers may give no duration, or a guess."""
    ticks = 0
    tick_s = float(stream.time_base)
    for packet in stream.container.demux(stream):
        ticks += packet.duration or 0
        check_duration(ticks * tick_s)


def _packets(stream: Any) -> Iterator[Any]:
    is_mp3 = stream.container.format.name == "mp3"
    stray = False
    for packet in stream.container.demux(stream):
        if is_mp3 and packet.size:
            data = bytes(packet)
            if stray:
                raise damaged("something other than audio lies between its MP3 frames")
            expected = mp3_frame_bytes(data)
            if not expected:  # tags of joined files, or anything at the very end, do no harm
                stray = not data.startswith(TAGS)
                continue
            if len(data) < expected:
                raise truncated("it ends inside an MP3 frame")
        yield packet


def _frames(packets: Iterable[Any]) -> Iterator[Any]:
    for packet in packets:
        yield from packet.decode()


def _remaining_delay(codec: str, *, dropped: int) -> int:
    """FFmpeg drops only the delay that a file states. The rest would make every label early."""
    if not dropped or (codec, dropped) == ("mp3float", MISSTATED_MP3_DELAY):
        return USUAL_DELAYS.get(codec, 0) - dropped
    return 0


def _declared_length(stream: Any, *, rate: int) -> int:
    """The samples that an M4A index lists, without the filling of AAC's last frame; 0 for other files."""
    indexed = stream.container.format.name.startswith("mov") and stream.frames and stream.duration
    return round(stream.duration * stream.time_base * rate) if indexed else 0


def _samples(frame: Any) -> Block:
    channels = frame.layout.nb_channels
    is_64_bit = frame.format.name == "s64"  # PyAV makes no array of these.
    data = np.frombuffer(frame.planes[0], "i8", frame.samples * channels) if is_64_bit else frame.to_ndarray()
    block: Block = data.T if frame.format.is_planar else data.reshape(-1, channels)
    if block.dtype == np.uint8:
        return (block.astype(np.int16) - 128) << 8
    if block.dtype in (np.int32, np.int64):
        return block.astype(np.float32) / np.float32(np.iinfo(block.dtype).max)
    return block if block.dtype == np.int16 else block.astype(np.float32, copy=False)


def _in_blocks(pieces: Iterable[Block]) -> Iterator[Block]:
    held: list[Block] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        while count >= BLOCK:
            joined = np.concatenate(held)
            yield joined[:BLOCK]
            held, count = [joined[BLOCK:]], count - BLOCK
    if count:
        yield np.concatenate(held)
