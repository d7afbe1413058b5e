"""Naming and keying stored files. Asking for a file plans it, and all that it needs, once."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from voxflow.base.naming import file_name
from voxflow.config.features import FrontEnd
from voxflow.corpus import read_transcript
from voxflow.corpus.clips import Clip
from voxflow.pipeline.plan.inputs import Inputs
from voxflow.pipeline.plan.keys import CodeKeys, digest
from voxflow.pipeline.plan.tasks import (
    STAGES,
    FeatureTask,
    File,
    LabelSource,
    LabelTask,
    Material,
    ProfileTask,
    Selection,
    SubsetTask,
    Task,
    Treatment,
)


class Folder(NamedTuple):
    path: str
    key: str


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """A front end on clean or treated audio."""

    name: str
    folder: Folder
    front_end: FrontEnd
    treatment: Treatment | None


def folder(kind: str, name: str, *shared: object) -> Folder:
    """The folder of the files that have `shared` in common."""
    key = digest(kind, *shared)
    return Folder(f"{kind}/{file_name(name.lower())}-{key[:10]}", key)


class FilePlanner:
    """Labels, features, subsets and class profiles; and the tasks of every stage, by path."""

    def __init__(self, inputs: Inputs, code: CodeKeys) -> None:
        self.inputs, self.code = inputs, code
        self.tasks: dict[str, dict[str, Task]] = {stage: {} for stage in STAGES}
        self.rates = {clip.rate for clip in inputs.clips}
        self._sources = functools.cache(self._source)
        self.labels = functools.cache(self._labels)
        self.features = functools.cache(self._features)
        self.subset = functools.cache(self._subset)
        self.material = functools.cache(self._material)
        self._stem = functools.cache(lambda clip: f"{file_name(clip.speaker)}/{file_name(clip.name)}")

    def add(self, stage: str, task: Task) -> File:
        planned = self.tasks[stage].setdefault(task.file.path, task)
        if planned.file.key != task.file.key:
            raise AssertionError(f"two different files are planned at {task.file.path}")
        return task.file

    def source(self, front_end: FrontEnd, treatment: Treatment | None = None, *, prefix: str = "") -> Source:
        if treatment and not treatment.degradation.changed():
            treatment = treatment._replace(seed=0) if treatment.piece_s else None
        return self._sources(prefix + front_end.name, front_end, treatment)

    def _source(self, name: str, front_end: FrontEnd, treatment: Treatment | None) -> Source:
        shared = (
            name,
            self.inputs.identity,
            front_end.model_dump(),
            self.code.of("voxflow.pipeline.stages.features"),
        )
        if treatment is None:
            return Source(name, folder("features", name, shared), front_end, None)
        return Source(f"{name}-degraded", folder("degraded", name, shared, treatment), front_end, treatment)

    def _features(self, source: Source, clip: Clip) -> File:
        file = File(f"{source.folder.path}/{self._stem(clip)}.h5", digest(source.folder.key, clip.digest))
        cost_s = 0.001 + clip.duration_s * (0.001 if source.treatment else 0.0002)
        memory_mb = clip.duration_s * (0.8 if source.treatment else 0.1) * source.front_end.rate / 16000
        task = FeatureTask(file, clip.speaker, cost_s, memory_mb, clip, source.front_end, source.treatment)
        return self.add("extract_features", task)

    @functools.cached_property
    def _label_folder(self) -> Folder:
        from voxflow.align import require_aligner

        code = self.code.of("voxflow.pipeline.stages.labels")
        return folder("labels", "automatic", self.inputs.identity, require_aligner(), code)

    def _labels(self, clip: Clip) -> LabelSource:
        if self.inputs.settings.labels != "auto":
            return LabelSource(clip, None, self.inputs.settings)
        # A transcript says nothing about which of its words a cut stretch holds.
        transcript = read_transcript(clip.utterance) if clip.offset_s is None else None
        own = self._label_folder
        file = File(f"{own.path}/{self._stem(clip)}.h5", digest(own.key, clip.digest, transcript))
        task = LabelTask(
            file, clip.speaker, clip.duration_s / 20, 100 + clip.duration_s / 10, clip, transcript
        )
        return LabelSource(clip, self.add("label_phones", task), self.inputs.settings)

    def _label_key(self, clip: Clip) -> str | None:
        automatic = self.labels(clip).automatic
        return automatic.key if automatic else clip.label_digest

    def _subset_folder(self, source: Source) -> Folder:
        labels = self._label_folder.key if self.inputs.settings.labels == "auto" else "files"
        code = self.code.of("voxflow.pipeline.stages.subsets")
        return folder("subsets", source.name, source.folder.key, labels, self.inputs.classes, code)

    def _subset(self, source: Source, clips: tuple[Clip, ...]) -> File:
        """All of a speaker's frames by class, whatever the split. Only a split by time has its own file."""
        own, features = self._subset_folder(source), [self.features(source, clip) for clip in clips]
        cuts = [clip.name for clip in clips if clip.offset_s is not None]
        stem = file_name(clips[0].speaker) + (f"+cut-{digest(cuts)[:6]}" if cuts else "")
        file = File(f"{own.path}/{stem}.h5", digest(own.key, features, [self._label_key(c) for c in clips]))
        duration_s = sum(clip.duration_s for clip in clips)
        task = SubsetTask(
            file,
            clips[0].speaker,
            0.002 + 0.001 * len(clips),
            duration_s / 20,
            features,
            [self.labels(clip) for clip in clips],
            self.inputs.classes,
            source.front_end.rate,
        )
        return self.add("build_subsets", task)

    def profile(self, source: Source, clips: Sequence[Clip], clusters: list[int]) -> File:
        subset, code = self.subset(source, tuple(clips)), self.code.of("voxflow.pipeline.stages.profiles")
        own = folder("profiles", source.name, self._subset_folder(source).key, clusters, code)
        file = File(f"{own.path}/{subset.path.rpartition('/')[2]}", digest(own.key, subset.key))
        duration_s = sum(clip.duration_s for clip in clips)
        task = ProfileTask(file, clips[0].speaker, duration_s / 4000, duration_s / 20, subset, clusters)
        return self.add("profile_classes", task)

    def material_key(self, source: Source, selection: Selection) -> str:
        """What all speakers' materials have in common."""
        by_class = selection.phone_class != "all" or selection.equal_among
        return digest(self._subset_folder(source).key if by_class else source.folder.key, selection)

    def _material(
        self, source: Source, selection: Selection, clips: tuple[Clip, ...], everything: tuple[Clip, ...]
    ) -> Material:
        """`clips` of a speaker whose clips in the study are `everything`."""
        features = tuple(self.features(source, clip) for clip in clips)
        subset, labels = None, []
        if selection.phone_class != "all" or selection.equal_among:
            subset, labels = self.subset(source, everything), [self._label_key(clip) for clip in clips]
        names = tuple(clip.name for clip in clips)
        draw = [] if selection.seed is None else [names]  # They seed a random pick of frames.
        return Material(
            everything[0].speaker,
            names,
            features,
            subset,
            selection,
            digest([file.key for file in features], labels, *draw),
            sum(clip.duration_s for clip in clips),
        )
