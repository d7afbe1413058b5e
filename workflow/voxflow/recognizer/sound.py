"""A file or an array that is given to a recognizer."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.audio import from_array, measure_band, read_audio, talker_channels
from voxflow.audio.kept import in_24_bits
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError

Audio = str | os.PathLike[str] | NDArray[Any]
"""A file, or samples as (frames,) or (frames, channels), whose rate is then given beside them."""


def is_file(audio: object, rate: int | None) -> bool:
    if isinstance(audio, str | os.PathLike):
        return True
    if rate is None:
        raise VoxflowError("An array of samples needs its sample rate. Pass rate=..., in Hz.")
    return False


class Sound:
    """One channel, or the mix of all. Channels that hold different talkers are never mixed."""

    def __init__(self, audio: Audio, *, rate: int | None, channel: int | None) -> None:
        self.path = str(audio) if is_file(audio, rate) else None
        self._audio, self._rate, self._channel = audio, rate, channel
        self._samples: dict[int, Float32] = {}
        if channel is None and (apart := talker_channels(audio, rate=rate)):
            channels = " and ".join(map(str, apart))
            raise VoxflowError(
                f"{self.path or 'The array'} has different talkers on channels {channels}, as a telephone "
                "call has. Say which one is meant, with --channel N (in Python, channel=N)."
            )
        self.content_rate = measure_band(audio, rate=rate, channel=channel).content_rate

    def samples(self, rate: int) -> Float32:
        if rate not in self._samples:
            if self.path is None:
                array, own = np.asarray(self._audio), int(self._rate or 0)
                read = from_array(array, rate=own, to_rate=rate, name="the array", channel=self._channel)
            else:
                read = read_audio(self.path, rate=rate, channel=self._channel)
            self._samples[rate] = in_24_bits(read)
        return self._samples[rate]
