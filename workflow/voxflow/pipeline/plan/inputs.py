"""The corpus as a run sees it: found, audited, and recognised again after a move."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxflow.base.atomic import PARTIAL_SUFFIX, write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.stamps import stamp
from voxflow.config.corpus import CorpusSettings
from voxflow.config.run import Config
from voxflow.corpus import read_corpus
from voxflow.corpus.audit import Audit, audit, summarize
from voxflow.corpus.clips import Clip
from voxflow.corpus.utterance import Corpus
from voxflow.labels.phones import default_classes
from voxflow.pipeline.plan.keys import CodeKeys, digest, read_json
from voxflow.pipeline.plan.tasks import ClassMap
from voxflow.pipeline.request import DEMO_NAMES
from voxflow.pipeline.results.published import remove_file
from voxflow.pipeline.results.workspace import Workspace

_SAMPLE = 32


@dataclass(slots=True)
class Inputs:
    settings: CorpusSettings
    corpus: Corpus
    audit: Audit
    clips: list[Clip]
    classes: ClassMap
    identity: str = ""
    """Which corpus this is, whatever its path and however it has been edited."""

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


def class_map(edits: Mapping[str, Sequence[str]], settings: CorpusSettings) -> ClassMap:
    """The built-in classes with the user's laid over them. A phone is in one class."""
    phone_set = "arpabet" if settings.labels == "auto" else settings.phone_set
    owners: dict[str, str] = {}
    for name, phones in edits.items():
        if name in ("all", "speech") or not name.replace("-", "_").isidentifier():
            raise VoxflowError(f"phone_classes: `{name}` cannot name a class. Use letters, digits, - and _.")
        for phone in (p.lower() if phone_set == "arpabet" else p for p in phones):
            if owners.setdefault(phone, name) != name:
                raise VoxflowError(f"phone_classes: `{phone}` is in {owners[phone]} and {name}. Keep one.")
    kept = {
        name: tuple(p for p in own if p not in owners) for name, own in default_classes(phone_set).items()
    }
    return kept | {name: tuple(phone for phone in owners if owners[phone] == name) for name in edits}


def _demo_folder(name: str, workspace: Workspace, code: CodeKeys) -> Path:
    """Synthesise a demo, unless all of it is there already."""
    folder, record = workspace.results / "corpora" / name, workspace.work / f"{name}.json"
    known = read_json(record)

    def state(files: list[str]) -> dict[str, object]:
        sizes = [stamp(folder / path)[0] for path in files]
        return {"code": code.of("voxflow.demo"), "files": files, "sizes": sizes}

    if known != state(known.get("files", [])):
        from voxflow.demo import DEMOS

        for path in [
            *(folder / name for name in known.get("files", ())),
            *folder.rglob(f"*{PARTIAL_SUFFIX}"),
        ]:
            remove_file(path, under=workspace.results)
        record.unlink(missing_ok=True)
        DEMOS[name](folder)
        made = (path for path in folder.rglob("*") if path.is_file())
        write_atomically(record, json.dumps(state([str(path.relative_to(folder)) for path in made])).encode())
    return folder


def _identity(corpus_path: str, clips: Sequence[Clip], workspace: Workspace) -> str:
    """A corpus is one seen before if it has its path, or most of a sample of its audio."""
    record = workspace.work / "corpora.json"
    known, digests = read_json(record), {clip.digest for clip in clips}
    sample = sorted(digests)[:_SAMPLE]
    same_path = [name for name, seen in known.items() if seen["path"] == corpus_path]
    same_audio = [
        name
        for name, seen in known.items()
        if 2 * len(digests.intersection(seen["sample"])) > len(seen["sample"])
    ]
    identity = [*same_path, *same_audio, digest(sample)][0]
    entry = {"path": corpus_path, "sample": sample}
    if sample and known.get(identity) != entry:
        write_atomically(record, json.dumps(known | {identity: entry}).encode())
    return identity


def audited(
    settings: CorpusSettings, classes: ClassMap, *, labels: bool, cache: Path | None, code: str
) -> Inputs:
    """Read and audit a corpus. The caller decides what its problems mean."""
    corpus = read_corpus(settings)
    phones = {phone for own in classes.values() for phone in own}
    labels = labels and settings.labels == "files"
    found = audit(corpus, settings, cache=cache, labels=labels, known_phones=phones, code_key=code)
    clips = []
    for utterance in found.utterances:
        facts, stamps = found.facts[utterance.id], found.stamps
        clips.append(
            Clip(
                utterance,
                utterance.name,
                facts.digest,
                facts.rate,
                facts.duration_s,
                stamps[utterance.path],
                found.label_digests.get(utterance.id),
                stamps.get(utterance.label_path or ""),
            )
        )
    return Inputs(settings, corpus, found, clips, classes)


def gather_inputs(
    config: Config, workspace: Workspace, code: CodeKeys, *, all_labels: bool = False
) -> Inputs:
    """The audited corpus of a config. Its labels are read if a study needs them, or with `all_labels`."""
    settings = config.corpus
    if settings.path in DEMO_NAMES:
        settings = settings.model_copy(update={"path": str(_demo_folder(settings.path, workspace, code))})
    labels = all_labels or any(
        study.class_profile or any(system.needs_labels for system in study.systems)
        for study in config.selected.values()
    )
    inputs = audited(
        settings,
        class_map(config.phone_classes, settings),
        labels=labels,
        cache=workspace.work / "audit.json",
        code=code.of("voxflow.audio", "voxflow.labels", "voxflow.corpus.audit"),
    )
    inputs.identity = _identity(settings.path, inputs.clips, workspace)
    return inputs
