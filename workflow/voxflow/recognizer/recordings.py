"""The enrolment audio that a bank keeps, so that it can learn again when its speakers change."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import xxhash

from voxflow.audio import survey
from voxflow.audio.kept import at_rate, full_scale
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.spool import Spool
from voxflow.corpus.clips import Clip
from voxflow.recognizer.sound import Audio, sound_of


@dataclass(frozen=True, slots=True)
class Recording:
    digest: str
    """Of the source's content, and which part of it this is."""
    source_rate: int
    content_rate: int
    duration_s: float
    scale: float
    flac: Callable[[], bytes]
    """The samples, divided by `scale`."""
    name: str = ""
    """Of its file, if it had one."""
    plain: Callable[[], tuple[Float32, int]] | None = None
    """The samples and their rate, where they are kept as they are too."""

    @property
    def source(self) -> str:
        return self.digest.partition(":")[0]

    def _decoded(self) -> tuple[Float32, int]:
        import soundfile

        if self.plain:
            return self.plain()
        samples, rate = soundfile.read(io.BytesIO(self.flac()), dtype="float32")
        return samples * np.float32(self.scale), rate

    def samples(self, rate: int) -> Float32:
        samples, kept_rate = self._decoded()
        return at_rate(samples, rate=kept_rate, to_rate=rate)

    def decoded_into(self, spool: Spool) -> Recording:
        """For audio that will be heard many times."""
        if self.plain:
            return self
        (samples, rate), step = self._decoded(), np.float32(self.scale / 2**15)
        steps = (samples / step).clip(-(2**15), 2**15 - 1).astype(np.int16)
        # Most audio has only 16 bits, and then takes half the room.
        values, factor = (steps, step) if np.array_equal(steps * step, samples) else (samples, np.float32(1))
        read, dtype = spool.keep(values.tobytes()), values.dtype
        return replace(
            self, plain=lambda: (np.multiply(np.frombuffer(read(), dtype), factor, dtype="f"), rate)
        )

    def parts(self, edges_s: Sequence[float]) -> list[Recording]:
        """What lies between the edges, unless that is digital silence."""
        samples, rate = self._decoded()
        parts = (samples[round(start_s * rate) : round(end_s * rate)] for start_s, end_s in pairwise(edges_s))
        return [
            _encoded(part, rate, f"{self.digest}:{k}", (self.source_rate, self.content_rate), self.name)
            for k, part in enumerate(parts)
            if part.any()
        ]

    def excerpt(self, spans_s: Sequence[tuple[float, float]]) -> Recording:
        """These stretches end to end."""
        samples, rate = self._decoded()
        joined = np.concatenate([samples[round(start * rate) : round(end * rate)] for start, end in spans_s])
        digest = xxhash.xxh3_128_hexdigest(joined.tobytes())
        return _encoded(joined, rate, digest, (self.source_rate, self.content_rate), self.name)


def _encoded(samples: Float32, rate: int, digest: str, rates: tuple[int, int], name: str) -> Recording:
    """`rates` are the source's and the content's."""
    import soundfile

    scale, buffer = full_scale(samples), io.BytesIO()
    soundfile.write(buffer, (samples / scale * 2**31).astype(np.int32), rate, "PCM_24", format="FLAC")
    return Recording(digest, *rates, len(samples) / rate, scale, buffer.getvalue, name)


def recording_of(audio: Audio, *, rate: int | None, channel: int | None, most_rate: int | None) -> Recording:
    """A file or an array, at no higher rate than the bank needs."""
    with sound_of(audio, rate=rate, channel=channel) as sound:
        facts = None if sound.path is None else survey(sound.path, channel=channel)
        source_rate = facts.rate if facts else int(rate or 0)
        kept_rate = min(source_rate, most_rate or source_rate)
        if not (samples := sound.samples(kept_rate)).any():
            raise VoxflowError(f"{sound} is silent. Enroll recordings of speech.")
    digest = facts.digest if facts else xxhash.xxh3_128_hexdigest(samples.tobytes())
    return _encoded(samples, kept_rate, digest, (source_rate, sound.content_rate), sound.name)


def recording_of_clip(clip: Clip, *, most_rate: int | None) -> Recording:
    kept_rate, own = min(clip.rate, most_rate or clip.rate), clip.utterance
    name = f"{own.path} from {own.span_s[0]:g} s" if own.span_s else own.path
    return _encoded(clip.samples(kept_rate), kept_rate, clip.digest, (clip.rate, clip.content_rate), name)
