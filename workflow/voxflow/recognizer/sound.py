"""A file, its bytes or an array that is given to a recognizer."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from voxflow.audio import (
    AudioError,
    from_array,
    measure_band,
    read_audio,
    read_short,
    resample,
    stream_audio,
    talker_channels,
)
from voxflow.audio.kept import in_24_bits
from voxflow.audio.source import empty
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.naming import natural_key
from voxflow.corpus.tree import Listings, scan

Location = str | os.PathLike[str]
Audio = Location | bytes | IO[bytes] | NDArray[Any]
"""A file's path, bytes or open object; or samples as (frames,) or (frames, channels), beside their rate."""
_MOST_KEPT_S = 60
"""A file up to this length is kept in memory, so that measuring its band costs no second decoding."""


def audio_in(audio: Audio | Iterable[Audio]) -> tuple[list[Audio], list[str]]:
    """One recording or several, with all those below a folder in its place; and notes on what was skipped."""
    one = isinstance(audio, str | os.PathLike | bytes | bytearray | np.ndarray) or hasattr(audio, "read")
    one = one or not isinstance(audio, Iterable)
    sources: Any = [audio] if one else audio
    recordings, notes = [], []
    for source in sources:
        if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
            recordings.append(source)
        elif (tree := scan(os.path.abspath(source), Listings())).recordings:
            inside = (os.path.relpath(own.path, os.path.abspath(source)) for own in tree.recordings)
            recordings += [os.path.join(source, own) for own in sorted(inside, key=natural_key)]
            notes += tree.notes
        else:
            raise VoxflowError(f"{source} holds no audio. Give the files, or the folder that has them.")
    return recordings, notes


@dataclass(frozen=True, slots=True)
class _Spooled(os.PathLike[str]):
    """A temporary file, which goes by the name of what was copied into it."""

    path: str
    name: str

    def __fspath__(self) -> str:
        return self.path


@contextmanager
def readable(audio: Audio, rate: int | None) -> Iterator[Location | NDArray[Any]]:
    """A path or an array. Decoders read a file more than once, so bytes go into a private temporary one."""
    if isinstance(audio, bytes | bytearray) or hasattr(audio, "read"):
        with tempfile.NamedTemporaryFile(prefix="voxflow-") as file:
            source: Any = io.BytesIO(audio) if isinstance(audio, bytes | bytearray) else audio
            try:
                shutil.copyfileobj(source, file)
            except TypeError, ValueError:
                raise VoxflowError("The file object gives no bytes. Open it in the mode `rb`.") from None
            file.flush()
            try:
                yield _Spooled(file.name, name_of(audio))
            except AudioError as error:
                raise error.at(name_of(audio) or "The bytes") from None
    elif not isinstance(audio, str | os.PathLike) and rate is None:
        raise VoxflowError("An array of samples needs its sample rate. Pass rate=..., in Hz.")
    else:
        yield audio


def name_of(audio: Audio) -> str:
    """Empty where it has none."""
    if isinstance(audio, _Spooled):
        return audio.name
    name = audio if isinstance(audio, str | os.PathLike) else getattr(audio, "name", "")
    return os.fspath(name) if isinstance(name, str | os.PathLike) else ""


def sides_of(audio: Location | NDArray[Any], *, rate: int | None, channel: int | None) -> list[int | None]:
    """The channels to answer for: the one that is asked for, or each of a call's, or None for the mix."""
    if channel is not None:
        return [channel]
    return [*talker_channels(audio, rate=rate)] or [None]


class Sound:
    """One channel, or the mix of all. Channels that hold different talkers are never mixed."""

    def __init__(
        self, audio: Location | NDArray[Any], *, rate: int | None, channel: int | None, name: str
    ) -> None:
        self.path = os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
        self.name = name
        self._samples: dict[int, Float32] = {}
        if channel is None and (apart := talker_channels(audio, rate=rate)):
            channels = " and ".join(map(str, apart))
            raise VoxflowError(
                f"{self} has different talkers on channels {channels}, as a telephone call has. "
                "Say which one is meant, with --channel N (in Python, channel=N)."
            )
        if self.path and (short := read_short(self.path, most_s=_MOST_KEPT_S, channel=channel)):
            (audio, rate), channel = short, None
        self._audio, self._rate, self._channel = audio, rate, channel
        self.content_rate = measure_band(audio, rate=rate, channel=channel).content_rate

    def __str__(self) -> str:
        return self.name or ("The audio" if self.path else "The array")

    def samples(self, rate: int) -> Float32:
        if rate not in self._samples:
            own = int(self._rate or 0)
            if isinstance(self._audio, str | os.PathLike):
                read = read_audio(self._audio, rate=rate, channel=self._channel)
            elif self.path:
                if not len(read := resample(self._audio, rate=own, to_rate=rate)):
                    raise empty().at(self.path)
            else:
                read = from_array(
                    self._audio, rate=own, to_rate=rate, name="the array", channel=self._channel
                )
            self._samples[rate] = in_24_bits(read)
        return self._samples[rate]

    def blocks(self, rate: int) -> Iterator[Float32]:
        """A long file is never in memory as a whole."""
        if isinstance(self._audio, str | os.PathLike):
            return stream_audio(self._audio, rate=rate, channel=self._channel)
        return iter([self.samples(rate)])


@contextmanager
def sound_of(audio: Audio, *, rate: int | None, channel: int | None) -> Iterator[Sound]:
    with readable(audio, rate) as source:
        yield Sound(source, rate=rate, channel=channel, name=name_of(audio))
