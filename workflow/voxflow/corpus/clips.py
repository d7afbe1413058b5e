"""The unit of audio that is trained on or tested: an audited utterance, or a stretch cut from one."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from voxflow.audio import read_audio
from voxflow.audio.kept import at_rate, in_24_bits
from voxflow.base.arrays import Float32
from voxflow.base.stamps import Stamp, unchanged
from voxflow.corpus.utterance import Utterance


@functools.lru_cache(maxsize=1)
def _decoded(
    path: str, span_s: tuple[float, float] | None, channel: int | None, audited: Stamp, rate: int
) -> Float32:
    """The stretches of one utterance are read one after the other."""
    with unchanged(path, audited):
        return in_24_bits(read_audio(path, rate=rate, span_s=span_s, channel=channel))


@dataclass(slots=True, eq=False)
class Clip:
    utterance: Utterance
    name: str
    digest: str
    """Of the decoded audio."""
    rate: int
    duration_s: float
    stamp: Stamp
    """The audio file's size and times when it was audited."""
    label_digest: str | None = None
    label_stamp: Stamp | None = None
    offset_s: float | None = None
    """Where a cut stretch starts in its utterance."""
    gaps_s: Sequence[Sequence[float]] = ()
    """Start and end of each run of digital silence."""
    upsampled_from: int | None = None
    """The rate that its content has, where that is below `rate`."""
    copy_group: int | None = None
    """The same for all clips that share some of their sound, in whatever form."""

    @property
    def content_rate(self) -> int:
        return self.upsampled_from or self.rate

    @property
    def speaker(self) -> str:
        return self.utterance.speaker

    @property
    def span_s(self) -> tuple[float, float] | None:
        """Start and end in the audio file; None for all of it."""
        if self.offset_s is None:
            return self.utterance.span_s
        start = self.offset_s + (self.utterance.span_s or (0.0,))[0]
        return start, start + self.duration_s

    @property
    def uncut_digest(self) -> str:
        """Of the utterance that this is, or was cut from."""
        return self.digest if self.offset_s is None else self.digest.partition(":")[0]

    def field(self, name: str) -> str:
        if name in ("speaker", "utterance"):
            return self.speaker if name == "speaker" else self.name
        return self.utterance.fields.get(name, "")

    def samples(self, rate: int) -> Float32:
        own, kept_rate = self.utterance, min(rate, self.rate)
        samples = _decoded(own.path, own.span_s, own.channel, self.stamp, kept_rate)
        if self.offset_s is not None:
            first, last = (round(s * kept_rate) for s in (self.offset_s, self.offset_s + self.duration_s))
            samples = samples[first:last]
        return at_rate(samples, rate=kept_rate, to_rate=rate)

    def _stretch(self, label: object, start_s: float, duration_s: float) -> Clip:
        gaps_s = [(a - start_s, b - start_s) for a, b in self.gaps_s if a - duration_s < start_s < b]
        return replace(
            self,
            name=f"{self.name}.part{label}",
            digest=f"{self.digest}:{label}",
            duration_s=duration_s,
            offset_s=(self.offset_s or 0) + start_s,
            gaps_s=gaps_s,
        )

    def cut(self, start_share: float, end_share: float) -> Clip:
        start, end = (round(share * self.duration_s * self.rate) for share in (start_share, end_share))
        return self._stretch(f"{start}-{end}", start / self.rate, (end - start) / self.rate)

    def parts(self, edges_s: Sequence[float]) -> list[Clip]:
        """What lies between the edges, unless that is digital silence."""
        parts = (self._stretch(k, start, end - start) for k, (start, end) in enumerate(pairwise(edges_s)))
        return [own for own in parts if not any(a <= 0 and b > own.duration_s - 0.04 for a, b in own.gaps_s)]


def by_speaker(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    found: dict[str, list[Clip]] = {}
    for clip in clips:
        found.setdefault(clip.speaker, []).append(clip)
    return found
