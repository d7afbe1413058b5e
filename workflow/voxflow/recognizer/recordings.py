"""The enrolment audio that a bank keeps, so that it can learn again when its speakers change."""

import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from voxflow.audio import from_array, read_audio, survey
from voxflow.audio.kept import at_rate, full_scale, in_24_bits
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.corpus.clips import Clip

Audio = str | os.PathLike[str] | NDArray[Any]
"""A file, or samples as (frames,) or (frames, channels), whose rate is then given beside them."""


@dataclass(frozen=True, slots=True)
class Recording:
    digest: str
    """Of the source's content, and which part of it this is."""
    source_rate: int
    duration_s: float
    scale: float
    flac: Callable[[], bytes]
    """The samples, divided by `scale`."""

    @property
    def source(self) -> str:
        return self.digest.partition(":")[0]

    def _decoded(self) -> tuple[Float32, int]:
        import soundfile

        samples, rate = soundfile.read(io.BytesIO(self.flac()), dtype="float32")
        return samples * np.float32(self.scale), rate

    def samples(self, rate: int) -> Float32:
        samples, kept_rate = self._decoded()
        return at_rate(samples, rate=kept_rate, to_rate=rate)

    def parts(self, edges_s: Sequence[float]) -> list["Recording"]:
        """What lies between the edges, unless that is digital silence."""
        samples, rate = self._decoded()
        parts = (samples[round(start_s * rate) : round(end_s * rate)] for start_s, end_s in pairwise(edges_s))
        return [
            _encoded(part, rate=rate, digest=f"{self.digest}:{k}", source_rate=self.source_rate)
            for k, part in enumerate(parts)
            if part.any()
        ]


def _is_file(audio: object, rate: int | None) -> bool:
    if isinstance(audio, str | os.PathLike):
        return True
    if rate is None:
        raise VoxflowError("An array of samples needs its sample rate. Pass rate=..., in Hz.")
    return False


def load(audio: Audio, *, rate: int | None, to_rate: int) -> Float32:
    """Mono samples at `to_rate`."""
    if _is_file(audio, rate):
        return in_24_bits(read_audio(str(audio), rate=to_rate))
    return in_24_bits(from_array(np.asarray(audio), rate=int(rate or 0), to_rate=to_rate, name="the array"))


def _encoded(samples: Float32, *, rate: int, digest: str, source_rate: int) -> Recording:
    import soundfile

    scale, buffer = full_scale(samples), io.BytesIO()
    soundfile.write(buffer, (samples / scale * 2**31).astype(np.int32), rate, "PCM_24", format="FLAC")
    return Recording(digest, source_rate, len(samples) / rate, scale, buffer.getvalue)


def recording_of(audio: Audio, *, rate: int | None, most_rate: int | None) -> Recording:
    """A file or an array, at no higher rate than the bank needs."""
    facts = survey(str(audio)) if _is_file(audio, rate) else None
    source_rate = facts.rate if facts else int(rate or 0)
    kept_rate = min(source_rate, most_rate or source_rate)
    samples = load(audio, rate=rate, to_rate=kept_rate)
    if not samples.any():
        raise VoxflowError(f"{audio if facts else 'The array'} is silent. Enroll recordings of speech.")
    digest = facts.digest if facts else xxhash.xxh3_128_hexdigest(samples.tobytes())
    return _encoded(samples, rate=kept_rate, digest=digest, source_rate=source_rate)


def recording_of_clip(clip: Clip, *, most_rate: int | None) -> Recording:
    kept_rate = min(clip.rate, most_rate or clip.rate)
    return _encoded(clip.samples(kept_rate), rate=kept_rate, digest=clip.digest, source_rate=clip.rate)
