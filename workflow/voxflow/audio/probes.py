"""One fact of a survey on its own, for a file or an array."""

import os
from contextlib import AbstractContextManager

from numpy.typing import ArrayLike

from voxflow.audio.band import Band, BandMeter
from voxflow.audio.containers import open_audio
from voxflow.audio.mono import mono_blocks
from voxflow.audio.read import open_array
from voxflow.audio.source import Source, check_format
from voxflow.audio.talkers import TalkerMeter

Audio = str | os.PathLike[str] | ArrayLike


def measure_band(
    audio: Audio, *, rate: int | None = None, channel: int | None = None, name: str = "the array"
) -> Band:
    """The band that `survey` finds. An array needs its `rate`, and its errors give `name`."""
    with _opened(audio, rate=rate, name=name) as source:
        check_format(rate=source.rate, channels=source.channels)
        meter = BandMeter(source.rate)
        for _, mono in mono_blocks(source, None, channel):
            meter.add(mono)
    return meter.finish()


def talker_channels(audio: Audio, *, rate: int | None = None, name: str = "the array") -> list[int]:
    """The channels, counted from 1, that hold different talkers; none if the channels may be mixed.

    An array needs its `rate`, and its errors give `name`. Mono audio is not decoded.
    """
    with _opened(audio, rate=rate, name=name) as source:
        check_format(rate=source.rate, channels=source.channels)
        meter = TalkerMeter(rate=source.rate, channels=source.channels)
        for block in source.blocks(None) if source.channels > 1 else ():
            meter.add(block)
    return meter.finish()


def _opened(audio: Audio, *, rate: int | None, name: str) -> AbstractContextManager[Source]:
    if isinstance(audio, str | os.PathLike):
        return open_audio(audio, whole=True)
    return open_array(audio, rate=rate, name=name)
