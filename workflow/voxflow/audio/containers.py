"""Choosing the decoder by a file's first bytes. A second decoder is never tried: it would hide damage."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from voxflow.audio import framing
from voxflow.audio.ffmpeg import open_ffmpeg
from voxflow.audio.sndfile import open_sndfile
from voxflow.audio.source import AudioError, Source, truncated
from voxflow.audio.sphere import open_sphere
from voxflow.audio.wav import open_wav

HEAD_BYTES = 64
MP3_SEARCH_BYTES = 1 << 14
SNDFILE_MAGIC = (b"fLaC", b"FORM", b".snd", b"dns.", b"caff", b"riff")
FFMPEG_MAGIC = (b"#!AMR", b"\x30\x26\xb2\x75", b"wvpk", b"MAC ", b"\xff\xf1", b"\xff\xf9", b"RIFF")
IMPOSTORS = {
    b"version https://git-lfs": ("a Git LFS pointer", "Run `git lfs pull` to fetch the recording."),
    b"/annex/objects/": ("a git-annex pointer", "Run `git annex get` to fetch the recording."),
    b"\x00\x05\x16\x07": ("macOS metadata", "Use the file whose name does not start with `._`."),
    b"<": ("a web page or XML", "Download the recording again."),
    b"PK\x03\x04": ("a zip archive", "Unpack it first."),
}


@contextmanager
def open_audio(path: str | os.PathLike[str], *, whole: bool) -> Iterator[Source]:
    """Errors raised inside get the path. Unless `whole`, checks that read the entire file are left out."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
            raise AudioError("unreadable", f"This is {what}, not a file.", "Give the path of an audio file.")
        with open(path, "rb", buffering=4096) as file, ExitStack() as stack:
            yield _open_by_content(file, size=status.st_size, whole=whole, stack=stack)
    except AudioError as error:
        raise error.at(os.fspath(path)) from None
    except OSError as error:
        message = f"The file cannot be read ({error.strerror})."
        raise AudioError("unreadable", message, "Check its path and permissions.", os.fspath(path)) from None


def _open_by_content(file: BinaryIO, *, size: int, whole: bool, stack: ExitStack) -> Source:
    head = file.read(HEAD_BYTES)
    if head.startswith((b"RIFF", b"RIFX", b"RF64", b"BW64")) and head[8:12] != b"AVI ":
        return open_wav(file, head=head, size=size, stack=stack)
    if head.startswith(b"NIST_1A"):
        return open_sphere(file, head=head, size=size)
    if not head:
        raise AudioError("empty", "The file is empty (0 bytes).")
    offset = 0
    while tag_bytes := framing.id3_bytes(head):
        offset += tag_bytes
        file.seek(offset)
        if not (head := file.read(HEAD_BYTES)):
            raise truncated("it ends before its audio starts")
    if head.startswith(SNDFILE_MAGIC):
        return open_sndfile(file, size=size, stack=stack)
    if head.startswith(b"OggS"):
        # libsndfile stops after the first of several streams.
        single = framing.last_ogg_serial(file, size=size) == head[14:18]
        if whole:
            framing.check_ogg(file, offset=offset)
        if single and (b"\x01vorbis" in head or b"OpusHead" in head):
            return open_sndfile(file, size=size, stack=stack)
    elif head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide"):
        framing.check_mp4(file, size=size)
    elif head.startswith(b"\x1a\x45\xdf\xa3"):
        framing.check_matroska(file, size=size, thorough=whole)
    elif not head.startswith(FFMPEG_MAGIC):
        file.seek(offset)
        data = file.read(MP3_SEARCH_BYTES)
        at = framing.find_mp3(data)
        if at is None:
            raise _not_audio(head, name=os.fspath(file.name))
        framing.check_mp3(file, data[at:], offset=offset + at, size=size)
    return open_ffmpeg(file, size=size, stack=stack)


def _not_audio(head: bytes, *, name: str) -> AudioError:
    if name.lower().endswith((".raw", ".pcm")):
        return AudioError(
            "unreadable",
            "The file has no header, so its sample rate and coding are unknown.",
            "Convert it, for example with `sox -t raw -r 16000 -e signed -b 16 -c 1 IN.raw OUT.wav`.",
        )
    for magic, (what, remedy) in IMPOSTORS.items():
        if head.startswith(magic):
            return AudioError("unreadable", f"The file is {what}, not audio.", remedy)
    return AudioError(
        "unreadable",
        "The file is not audio in a known format.",
        "Export it as WAV, SPHERE, FLAC, Ogg, MP3, M4A or WebM.",
    )
