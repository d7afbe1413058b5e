"""A corpus as a run sees it: read, audited, and with its phonetic classes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.audit import Audit, audit, summarize
from voxflow.corpus.clips import Clip
from voxflow.corpus.utterance import Corpus
from voxflow.labels.phones import default_classes
from voxflow.labels.symbols import with_phones, written_symbol

ClassMap = dict[str, tuple[str, ...]]


class LabelCounts(NamedTuple):
    """Recordings by how their automatic labels came about."""

    aligned: int = 0
    fell_back: int = 0
    """Recognised, though they have a transcript."""
    untranscribed: int = 0
    corrected: int = 0


@dataclass(slots=True)
class Inputs:
    settings: CorpusSettings
    corpus: Corpus
    audit: Audit
    clips: list[Clip]
    classes: ClassMap
    identity: str = ""
    """Which corpus this is, whatever its path and however it has been edited."""
    label_counts: LabelCounts | None = None
    """Known once automatic labels are made."""

    @property
    def labelled(self) -> bool:
        return self.settings.labels == "auto" or any(clip.label_digest for clip in self.clips)

    def describe(self, *, shown: int | None = 3) -> str:
        speakers, minutes = len({c.speaker for c in self.clips}), sum(c.duration_s for c in self.clips) / 60
        lines = [
            f"{self.settings.path}: {len(self.clips):,} recordings of {speakers:,} speakers, "
            f"{minutes:,.1f} min. Layout: {self.corpus.layout}.",
            *self.corpus.notes,
        ]
        warnings = [problem for problem in self.audit.problems if problem.severity == "warning"]
        for title, problems in (("Left out", self.audit.left_out), ("Warnings", warnings)):
            lines += [f"{title}:", *summarize(problems, shown=shown)] if problems else []
        return "\n".join(lines)


def class_map(
    edits: Mapping[str, Sequence[str]], settings: CorpusSettings, named: Iterable[str] = ()
) -> ClassMap:
    """The built-in classes with the user's laid over them. A phone is in one class.

    Phones that systems have `named` with their marks, such as `iː`, join the class that their labels fall in.
    """
    phone_set = "arpabet" if settings.labels == "auto" else settings.phone_set
    owners: dict[str, str] = {}
    for name, phones in edits.items():
        if name in ("all", "speech") or not name.replace("-", "_").isidentifier():
            raise VoxflowError(f"phone_classes: `{name}` cannot name a class. Use letters, digits, - and _.")
        for phone in (written_symbol(own, phone_set) for own in phones):
            if owners.setdefault(phone, name) != name:
                raise VoxflowError(f"phone_classes: `{phone}` is in {owners[phone]} and {name}. Keep one.")
    kept = {
        name: tuple(p for p in own if p not in owners) for name, own in default_classes(phone_set).items()
    }
    edited = {name: tuple(phone for phone in owners if owners[phone] == name) for name in edits}
    return with_phones(kept | edited, named, phone_set)


def clips_of(found: Audit) -> list[Clip]:
    clips, groups = [], {member: k for k, group in enumerate(found.copies) for member in group}
    for own in found.utterances:
        facts = found.facts[own.id]
        clip = Clip(own, own.name, facts.digest, facts.rate, facts.duration_s, found.stamps[own.path])
        clip.label_digest = found.label_digests.get(own.id)
        clip.label_stamp = found.stamps.get(own.label_path or "")
        clip.gaps_s, clip.copy_group = facts.gaps_s, groups.get(own.id)
        clip.upsampled_from = facts.content_rate if facts.content_rate < facts.rate else None
        clips.append(clip)
    return clips


def audited(
    settings: CorpusSettings,
    classes: ClassMap,
    *,
    labels: bool,
    cache: Path | None,
    code: str,
    used_rate: int,
) -> Inputs:
    """Read and audit a corpus. The caller decides what its problems mean."""
    corpus = read_corpus(settings)
    phones = {phone for own in classes.values() for phone in own}
    found = audit(
        corpus, settings, cache=cache, labels=labels, known_phones=phones, code_key=code, used_rate=used_rate
    )
    return Inputs(settings, corpus, found, clips_of(found), classes)
