"""FLAC, Ogg, AIFF and the other formats that libsndfile reads, and checks as it goes."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import BinaryIO

from voxflow.audio.ffmpeg import open_ffmpeg
from voxflow.audio.source import BLOCK, AudioError, Block, Source, truncated

UNKNOWN_LENGTH = 2**63 - 1
_SIZE_MISMATCH = re.compile(r"(?:SSND|data|riff|Data Size) *: (\d+) \(should be (\d+)\)")


def open_sndfile(file: BinaryIO, *, size: int, stack: ExitStack) -> Source:
    import soundfile

    def failure(error: soundfile.LibsndfileError) -> AudioError:
        reason = error.error_string.removeprefix("Error : ").rstrip(".")
        return AudioError("unreadable", f"The file is damaged or truncated ({reason}).")

    # A descriptor of its own: given a name, soundfile would judge the format by the suffix.
    try:
        sound = stack.enter_context(soundfile.SoundFile(os.open(file.name, os.O_RDONLY)))
    except soundfile.LibsndfileError as error:
        raise failure(error) from None
    if sound.frames == UNKNOWN_LENGTH:
        return open_ffmpeg(file, size=size, stack=stack)
    if sound.format not in ("FLAC", "OGG", "WAV"):
        for declared, present in _SIZE_MISMATCH.findall(sound.extra_info):
            if int(present) + 1 < int(declared) < 0x7F000000:
                raise truncated(
                    f"its header promises {int(declared):,} bytes but only {int(present):,} follow"
                )
    dtype = "int16" if sound.subtype == "PCM_16" else "float32"
    position = 0

    def decode(start: int, stop: int) -> Iterator[Block]:
        nonlocal sound, position
        try:
            if start != position and sound.seekable():
                position = sound.seek(start)
            elif start < position:
                sound, position = stack.enter_context(soundfile.SoundFile(os.open(file.name, os.O_RDONLY))), 0
            while position < stop:
                wanted = position >= start
                block = sound.read(min(BLOCK, (stop if wanted else start) - position), dtype, always_2d=True)
                if not len(block):
                    return
                position += len(block)
                if wanted:
                    yield block
        except soundfile.LibsndfileError as error:
            raise failure(error) from None

    return Source(
        sound.samplerate, sound.channels, sound.frames, decode, sound.subtype in ("FLOAT", "DOUBLE")
    )
