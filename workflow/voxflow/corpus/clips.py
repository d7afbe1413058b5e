"""The unit of audio that is trained on or tested: an audited utterance, or a stretch cut from one."""

from dataclasses import dataclass, replace

from voxflow.base.stamps import Stamp
from voxflow.corpus.utterance import Utterance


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
        return self.digest if self.offset_s is None else self.digest.rpartition(":")[0]

    def field(self, name: str) -> str:
        if name in ("speaker", "utterance"):
            return self.speaker if name == "speaker" else self.name
        return self.utterance.fields.get(name, "")

    def cut(self, start_share: float, end_share: float) -> "Clip":
        start, end = (round(share * self.duration_s * self.rate) for share in (start_share, end_share))
        return replace(
            self,
            name=f"{self.name}.part{start}-{end}",
            digest=f"{self.digest}:{start}-{end}",
            duration_s=(end - start) / self.rate,
            offset_s=start / self.rate,
        )
