"""MP3, M4A, WebM, shorten and streams of unknown length, through PyAV."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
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
            _Nameless(file),
            "r",
            container_options={"format_whitelist": DEMUXERS, **(options or {})},
            metadata_errors="ignore",
        )
        stack.callback(container.close)
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise AudioError("unreadable", "The file has no audio track that can be decoded.")
        stream = container.streams.audio[0]
        stream.codec_context.thread_count = 1
        if stream.codec_context.name == "flac":
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        return stream

    # The header's rate and channels can differ from the decoder's, as with HE-AAC.
    try:
        first = next(_frames(open_stream()), None)
    except av.FFmpegError as error:
        raise _failure(error) from None
    if first is None:
        raise empty()
    rate, channels = first.sample_rate, first.layout.nb_channels
    origin_s = first.time or 0.0

    def pieces(start: int, stop: int) -> Iterator[Block]:
        try:
            if size > SCAN_FROM_BYTES and stop == UNBOUNDED:
                _check_packet_durations(open_stream())
            stream = open_stream()
            declared = _declared_length(stream, rate=rate)
            numbered = stream.container.format.name == "flac"
            moved = start > 2 * PREROLL_S * rate and _seek(stream, origin_s + start / rate - PREROLL_S)
            position = None if moved else 0
            for frame in _frames(stream):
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
                    last = min(stop, declared if position < declared < end else end)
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


def _frames(stream: Any) -> Iterator[Any]:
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
        yield from packet.decode()


def _declared_length(stream: Any, *, rate: int) -> int:
    """The samples that an M4A index lists, without the filling of AAC's last frame; 0 for other files."""
    indexed = stream.container.format.name.startswith("mov") and stream.frames and stream.duration
    return round(stream.duration * stream.time_base * rate) if indexed else 0


def _samples(frame: Any) -> Block:
    channels = frame.layout.nb_channels
    data = frame.to_ndarray()
    block: Block = data.T if frame.format.is_planar else data.reshape(-1, channels)
    if block.dtype == np.uint8:
        return (block.astype(np.int16) - 128) << 8
    if block.dtype == np.int32:
        return block.astype(np.float32) * np.float32(2**-31)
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
