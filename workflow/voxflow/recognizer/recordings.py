"""The enrolment audio that a bank keeps, so that it can learn again when its speakers change."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from voxflow.audio import from_array, read_audio, resample, survey
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError

Audio = str | os.PathLike[str] | NDArray[Any]
"""A file, or samples as (frames,) or (frames, channels), whose rate is then given beside them."""

MOST_SPEAKER_S = 180
"""Of one speaker. More adds little accuracy, and every later enrolment would pay for it."""
_PART_S = 15
"""A long recording is kept in parts, so that an even sample of it can stay."""


@dataclass(frozen=True, slots=True)
class Recording:
    digest: str
    """Of the source's content, and which part of it this is."""
    source_rate: int
    seconds: float
    peak: float
    flac: Callable[[], bytes]
    """16-bit audio, scaled to a peak of 1."""

    @property
    def source(self) -> str:
        return self.digest.partition(":")[0]

    def samples(self, rate: int) -> Float32:
        import soundfile

        samples, own_rate = soundfile.read(io.BytesIO(self.flac()), dtype="float32")
        return resample(samples * np.float32(self.peak), rate=own_rate, to_rate=rate)


def _is_file(audio: object, rate: int | None) -> bool:
    if isinstance(audio, str | os.PathLike):
        return True
    if rate is None:
        raise VoxflowError("An array of samples needs its sample rate. Pass rate=..., in Hz.")
    return False


def load(
    audio: Audio, *, rate: int | None, to_rate: int, span_s: tuple[float, float] | None = None
) -> Float32:
    """Mono samples at `to_rate`."""
    if _is_file(audio, rate):
        return read_audio(str(audio), rate=to_rate, span_s=span_s)
    return from_array(np.asarray(audio), rate=int(rate or 0), to_rate=to_rate, name="the array")


def _part(samples: Float32, *, rate: int, digest: str, source_rate: int) -> Recording:
    import soundfile

    peak, buffer = float(np.abs(samples).max()), io.BytesIO()
    soundfile.write(buffer, np.round(samples * (32767 / peak)).astype(np.int16), rate, format="FLAC")
    return Recording(digest, source_rate, len(samples) / rate, peak, buffer.getvalue)


def recordings_of(
    audio: Audio, *, rate: int | None, most_rate: int | None, span_s: tuple[float, float] | None = None
) -> Iterator[Recording]:
    """A file's or an array's parts that hold sound, at no higher rate than the bank needs."""
    facts = survey(str(audio), span_s=span_s) if _is_file(audio, rate) else None
    source_rate = facts.rate if facts else int(rate or 0)
    kept_rate = min(source_rate, most_rate or source_rate)
    samples = load(audio, rate=rate, to_rate=kept_rate, span_s=span_s)
    if not samples.any():
        raise VoxflowError(f"{audio if facts else 'The array'} is silent. Enroll recordings of speech.")
    source = facts.digest if facts else xxhash.xxh3_128_hexdigest(samples.tobytes())
    for k, part in enumerate(np.array_split(samples, max(1, len(samples) // (_PART_S * kept_rate)))):
        if part.any():
            yield _part(part, rate=kept_rate, digest=f"{source}:{k}", source_rate=source_rate)


def within_limit(recordings: Iterable[Recording]) -> list[Recording]:
    """Each recording once, and an even sample of them where they last over `MOST_SPEAKER_S`."""
    distinct = list({recording.digest: recording for recording in recordings}.values())
    count = min(len(distinct), max(1, int(len(distinct) * MOST_SPEAKER_S / total_s(distinct))))
    return [distinct[k] for k in np.linspace(0, len(distinct) - 1, count).round().astype(int)]


def total_s(recordings: Sequence[Recording]) -> float:
    return sum(recording.seconds for recording in recordings)
