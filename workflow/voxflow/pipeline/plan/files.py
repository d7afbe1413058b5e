"""Naming and keying stored files. Asking for a file plans it, and all that it needs, once."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.base.store import File
from voxflow.config.features import FrontEnd
from voxflow.config.system import System
from voxflow.corpus import read_transcript
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.features.files import Files, Supplied
from voxflow.pipeline.plan.corrections import match_corrections
from voxflow.pipeline.plan.keys import CodeKeys, digest
from voxflow.pipeline.plan.supplies import Supplies, require_possible
from voxflow.pipeline.plan.tasks import FeatureTask, LabelTask, ProfileTask, SubsetTask, SuppliedTask, Task
from voxflow.pipeline.results.frames import Copies, StoredSpeech
from voxflow.pipeline.results.index import STAGES
from voxflow.pipeline.results.labels import Correction, LabelSource
from voxflow.system.hearing import Treatment
from voxflow.system.steps import Selection, View

_ENCODER_MB = 250


class Folder(NamedTuple):
    path: str
    key: str


@dataclass(frozen=True, slots=True, eq=False)
class FeatureSet:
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

    def __init__(self, inputs: Inputs, code: CodeKeys, results: str, grids: Mapping[str, Correction]) -> None:
        """`grids` are the corrected TextGrids in the results folder."""
        self.inputs, self.code, self.results, self._grids = inputs, code, results, grids
        self.tasks: dict[str, dict[str, Task]] = {stage: {} for stage in STAGES}
        self._phones = frozenset(phone for own in inputs.classes.values() for phone in own)
        self.supplied = Supplies(inputs, code.caches)
        self._feature_sets = functools.cache(self._feature_set)
        self.labels = functools.cache(self._labels)
        self.features = functools.cache(self._features)
        self.subset = functools.cache(self._subset)
        self.speech = functools.cache(self._speech)
        self._stem = functools.cache(lambda clip: f"{file_name(clip.speaker)}/{file_name(clip.name)}")

    def add(self, stage: str, task: Task) -> File:
        planned = self.tasks[stage].setdefault(task.file.path, task)
        if planned.file.key != task.file.key:
            raise AssertionError(f"two different files are planned at {task.file.path}")
        return task.file

    def file(self, own: Folder, name: str, *inputs: object) -> File:
        """In a folder, or without a `name` in its place. `inputs` are what is particular to the file."""
        return File(
            self.results, f"{own.path}/{name}.h5" if name else f"{own.path}.h5", digest(own.key, *inputs)
        )

    def resolved(self, system: System, rates: Collection[int]) -> System:
        """With its front ends located, fitted to these sample rates, and checked against its models."""
        system = system.with_front_ends(lambda own: self.supplied.located(own).for_rates(rates))
        try:
            system.check_models()
        except ValueError as error:
            raise VoxflowError(str(error)) from None
        return system

    def supplies(self, front_end: FrontEnd, clip: Clip) -> bool:
        """Whether a located front end has features for a clip. Faulty ones count, and stop the run later."""
        return not isinstance(front_end, Files) or self.supplied.source(front_end).has(clip)

    def _feature_set(self, view: View) -> FeatureSet:
        front_end, treatment = view.front_end, view.treatment
        name = f"picker-{front_end.name}" if view.for_picker else front_end.name
        code = (
            self.code.of("voxflow.pipeline.stages.features", "voxflow.corpus.clips"),
            self.code.of_kind(front_end),
        )
        shared = name, self.inputs.identity, front_end.keyed(), code
        if isinstance(front_end, Files):
            own = folder("features", name, shared, self.supplied.identity(front_end))
            return FeatureSet(name, own, front_end, None)
        if treatment is None:
            return FeatureSet(name, folder("features", name, shared), front_end, None)
        return FeatureSet(
            f"{name}-degraded", folder("degraded", name, shared, treatment), front_end, treatment
        )

    def feature_set(self, view: View) -> FeatureSet:
        if not view.front_end.hears_audio:
            require_possible(view)
        return self._feature_sets(View(view.stored_front_end, view.treatment, for_picker=view.for_picker))

    def _supplied_features(self, own: Folder, front_end: Files, clip: Clip) -> File:
        source = self.supplied.source(front_end)
        array = source.supplied(front_end, clip)
        file = self.file(own, self._stem(clip), clip.digest, isinstance(array, Supplied) and array.checksum)
        utterance_s = source.whole(clip).duration_s
        memory_mb = 0 if front_end.embeds else front_end.frames_in(utterance_s) * front_end.width * 16e-6
        task = SuppliedTask(file, clip.speaker, 0.001, memory_mb, clip, front_end, array, utterance_s)
        return self.add("extract_features", task)

    def _features(self, source: FeatureSet, clip: Clip) -> File:
        if isinstance(source.front_end, Files):
            return self._supplied_features(source.folder, source.front_end, clip)
        file = self.file(source.folder, self._stem(clip), clip.digest)
        cost_s = (
            0.001
            + source.front_end.cost_s(clip.duration_s)
            + (clip.duration_s / 1250 if source.treatment else 0)
        )
        memory_mb = clip.duration_s * (0.8 if source.treatment else 0.1) * source.front_end.rate / 16000
        memory_mb += _ENCODER_MB if source.front_end.embeds else 0
        task = FeatureTask(file, clip.speaker, cost_s, memory_mb, clip, source.front_end, source.treatment)
        return self.add("extract_features", task)

    @functools.cached_property
    def _label_folder(self) -> Folder:
        from voxflow.align import require_aligner

        code = self.code.of("voxflow.pipeline.stages.labels")
        return folder("labels", "automatic", self.inputs.identity, require_aligner(), code)

    @functools.cached_property
    def corrections(self) -> dict[Clip, Correction]:
        if not self._grids:
            return {}
        clips = {self._stem(clip): clip for clip in self.inputs.clips}
        return match_corrections(self._grids, clips, current_folder=self._label_folder.path)

    @functools.cached_property
    def _uncut(self) -> dict[tuple[str, str], Clip]:
        return {clip.utterance.id: clip for clip in self.inputs.clips}

    def _labels(self, clip: Clip) -> LabelSource:
        settings = self.inputs.settings
        if settings.labels != "auto":
            return LabelSource(clip, None, settings, self._phones)
        if clip.offset_s is not None:  # Only the whole utterance fits its transcript.
            return self.labels(self._uncut[clip.utterance.id])._replace(clip=clip)
        transcript = read_transcript(clip.utterance, encoding=settings.encoding)
        file = self.file(self._label_folder, self._stem(clip), clip.digest, transcript)
        task = LabelTask(
            file, clip.speaker, clip.duration_s / 20, 100 + clip.duration_s / 10, clip, transcript
        )
        self.add("label_phones", task)
        return LabelSource(clip, file, settings, self._phones, self.corrections.get(clip), bool(transcript))

    def _subset_folder(self, source: FeatureSet) -> Folder:
        labels = self._label_folder.key if self.inputs.settings.labels == "auto" else "files"
        code = self.code.of("voxflow.pipeline.stages.subsets")
        return folder("subsets", source.name, source.folder.key, labels, self.inputs.classes, code)

    def _subset(self, source: FeatureSet, clips: tuple[Clip, ...]) -> File:
        """All of a speaker's frames by class, whatever the split. Only cut clips have a file of their own."""
        own, features = self._subset_folder(source), [self.features(source, clip) for clip in clips]
        stem = file_name(clips[0].speaker)
        if any(clip.offset_s is not None for clip in clips):
            stem += f"+cut-{digest([clip.name for clip in clips])[:6]}"
        file = self.file(
            own, stem, [(each.path, each.key) for each in features], [self.labels(clip).key for clip in clips]
        )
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

    def profile(self, source: FeatureSet, clips: Sequence[Clip], clusters: list[int]) -> File:
        require_possible(View(source.front_end, selection=Selection("speech")))
        subset, code = self.subset(source, tuple(clips)), self.code.of("voxflow.pipeline.stages.profiles")
        own = folder("profiles", source.name, self._subset_folder(source).key, clusters, code)
        file = self.file(own, subset.path.rpartition("/")[2].removesuffix(".h5"), subset.key)
        duration_s = sum(clip.duration_s for clip in clips)
        task = ProfileTask(file, clips[0].speaker, duration_s / 4000, duration_s / 20, subset, clusters)
        return self.add("profile_classes", task)

    def view_key(self, view: View) -> str:
        """What all speakers' speech in a view has in common."""
        source = self.feature_set(view)
        own = self._subset_folder(source) if view.selection.needs_labels else source.folder
        embedder = view.front_end != source.front_end and view.front_end
        embedding = embedder and (embedder.keyed(), self.code.of_kind(embedder))
        return digest(own.key, view.selection, embedding)

    def _speech(
        self, view: View, speaker: str, clips: tuple[Clip, ...], everything: tuple[Clip, ...]
    ) -> StoredSpeech:
        """`clips` of a speaker whose clips in the study are `everything`."""
        source, subset, labels = self.feature_set(view), None, []
        features, names = (
            tuple(self.features(source, clip) for clip in clips),
            tuple(clip.name for clip in clips),
        )
        if view.selection.needs_labels and clips:
            subset = self.subset(source, everything if set(clips) <= set(everything) else clips)
            labels = [self.labels(clip).key for clip in clips]
        draw = [] if view.selection.seed is None else [names]  # They seed a random pick of frames.
        key = digest([file.key for file in features], labels, *draw)
        return StoredSpeech(
            speaker, names, view, features, subset, key, sum(clip.duration_s for clip in clips)
        )

    def unstored_speech(self, view: View, copies: Copies, *, listed: bool) -> StoredSpeech:
        """With `listed`, the recordings get feature files all the same, of the audio as it is."""
        clips = tuple(copies.clips)
        speech = self.speech(View(view.front_end), clips[0].speaker, clips if listed else (), ())
        names, digests = tuple(clip.name for clip in clips), [clip.digest for clip in clips]
        draw = [] if view.selection.seed is None else [names]
        key = digest(self.feature_set(view).folder.key, digests, *draw)
        duration_s = sum(clip.duration_s for clip in clips)
        return speech._replace(clips=names, view=view, key=key, duration_s=duration_s, copies=copies)
