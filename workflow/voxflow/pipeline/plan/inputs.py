"""Finding a config's corpus: making a demo, and recognising a corpus again after a move."""

from collections.abc import Sequence
from pathlib import Path

from voxflow.base.atomic import PARTIAL_SUFFIX
from voxflow.base.records import read_json, write_json
from voxflow.base.stamps import stamp
from voxflow.config.run import Config
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs, audited, class_map
from voxflow.pipeline.plan.keys import CodeKeys, digest
from voxflow.pipeline.request import DEMO_NAMES
from voxflow.pipeline.results.published import remove_file
from voxflow.pipeline.results.workspace import Workspace

_SAMPLE = 32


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
        write_json(record, state([str(path.relative_to(folder)) for path in made]))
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
        write_json(record, known | {identity: entry})
    return identity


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
    systems = [system for study in config.selected.values() for system in study.systems]
    named = [name for system in systems for name in system.phone_names]
    inputs = audited(
        settings,
        class_map(config.phone_classes, settings, named),
        labels=labels,
        cache=workspace.work / "audit.json",
        code=code.of("voxflow.corpus.audit", words=True),
    )
    inputs.identity = _identity(settings.path, inputs.clips, workspace)
    return inputs
