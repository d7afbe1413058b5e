"""Keys of the studies' folders in the reports, which tell without a plan whether one is still current."""

from contextlib import suppress
from pathlib import Path

from voxflow.base.errors import VoxflowError
from voxflow.config.document import shipped, shipped_names
from voxflow.config.run import Config
from voxflow.config.study import Study
from voxflow.labels.archives import has_archive_suffix, phone_table_beside
from voxflow.pipeline.plan.backgrounds import Backgrounds
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.inputs import needs_labels
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.results.checksums import ContentCache, file_checksum
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.workspace import Workspace

_CODE = (
    *(f"voxflow.pipeline.plan.{name}" for name in ("files", "studies", "systems", "trial_lists", "pairs")),
    *(f"voxflow.pipeline.stages.{name}" for name in ("features", "labels", "subsets", "profiles")),
    *(f"voxflow.pipeline.stages.{name}" for name in ("models", "scores", "report")),
)


def reported_studies(config: Config, reports: Reports) -> dict[str, Study]:
    """The config's studies and the presets that have a folder in the reports, as they are defined now."""
    names = filter(reports.has_study, [*config.studies, *shipped_names("preset")])
    return {
        name: config.studies.get(name) or Study.model_validate(shipped("preset", name)["studies"][name])
        for name in names
    }


def _labels_key(files: FilePlanner, workspace: Workspace) -> str:
    """Label files count by their bytes, since only a run that needs them parses them."""
    clips, label_root = files.inputs.clips, files.inputs.settings.label_root
    if files.inputs.settings.labels == "auto":
        return digest([files.labels(clip).key for clip in clips])
    cache = ContentCache(workspace.caches / "checksums.json")
    paths = [clip.utterance.label_path for clip in clips]
    archives = (own for own in dict.fromkeys(paths) if own and (has_archive_suffix(own) or own == label_root))
    key = digest([path and cache.of(path) for path in (*paths, *map(phone_table_beside, archives))])
    cache.save()
    return key


def _pinned(files: FilePlanner, study: Study) -> list[object] | None:
    """The front ends with the content of their files; None where a file is gone."""
    with suppress(VoxflowError):
        return [files.supplied.pinned(own) for system in study.systems for own in system.front_ends()]
    return None


def _other_inputs(files: FilePlanner, backgrounds: Backgrounds, study: Study) -> list[object] | None:
    """The content of its trial list and its background; None where either is gone."""
    with suppress(VoxflowError):
        found: list[object] = [study.trials and file_checksum(Path(study.trials))]
        if background := backgrounds.of(study):
            found += [(own.speaker, own.name, own.digest, own.label_digest) for own in background.clips]
            found += [own.utterance.fields for own in background.clips] + [_pinned(background.files, study)]
        return found
    return None


def study_keys(
    files: FilePlanner, backgrounds: Backgrounds, config: Config, workspace: Workspace
) -> dict[str, str]:
    """Of the run's studies, and of the earlier ones whose folders would come out the same today."""
    reports, inputs = Reports(workspace), files.inputs
    studies = reported_studies(config, reports) | config.selected
    labels = _labels_key(files, workspace) if any(map(needs_labels, studies.values())) else None
    shared = digest(
        [(clip.speaker, clip.name, clip.digest, clip.utterance.fields) for clip in inputs.clips],
        (inputs.corpus.layout, inputs.corpus.synthetic),
        config.model_dump(exclude={"results", "shards", "studies", "run", "corpus", "report", "modules"}),
        config.corpus.model_dump(exclude={"path", "label_root", "skip_bad"}),
        config.report.model_dump(exclude={"title", "example"}),
        files.code.of(*_CODE, words=True),
    )
    keys = {}
    for name, study in sorted(studies.items()):
        kinds = {files.code.of_kind(kind, words=True) for system in study.systems for kind in system.kinds}
        key = digest(
            shared,
            study.model_dump(),
            sorted(kinds),
            _pinned(files, study),
            _other_inputs(files, backgrounds, study),
            labels if needs_labels(study) else None,
        )
        if name in config.run or key == reports.study_key(name):
            keys[name] = key
    return keys
