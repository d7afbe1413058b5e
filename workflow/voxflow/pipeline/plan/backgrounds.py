"""A study's background: speakers apart from the evaluated ones, from a second corpus or from a selection."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass

from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.config.features import WIDEBAND_HZ
from voxflow.config.study import Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip, by_speaker
from voxflow.corpus.inputs import Inputs
from voxflow.corpus.notes import listed
from voxflow.evaluation import splits
from voxflow.evaluation.leaks import shared_pairs
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.inputs import copies_across, second_corpus
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.population import population, rates_of
from voxflow.pipeline.results.workspace import Workspace
from voxflow.system.norms import LEAST_SPEAKERS

Lenders = dict[str, list[Clip]]
Copies = list[tuple[Clip, Clip]]


@dataclass(slots=True)
class Background:
    files: FilePlanner
    """Of its corpus."""
    speakers: Lenders
    key: str
    """Tells it from any other background."""
    copies: Copies
    """Its clips with those of the main corpus that share their audio."""
    notes: list[str]
    ambiguous_paths: list[str]
    """Those that name one recording here and another in the main corpus."""

    @property
    def clips(self) -> list[Clip]:
        return [clip for own in self.speakers.values() for clip in own]

    def lenders_for(self, system: System) -> Lenders:
        """Nobody, where the system reads its features from files and the background has none at all."""
        if system.needs_labels and not self.files.inputs.labelled:
            raise VoxflowError(
                "a system of a phonetic class needs phone labels in the background too, and it has none. Add "
                "label files, or set `corpus.labels: auto` to make them."
            )
        if system.norm != "none" and len(self.speakers) < LEAST_SPEAKERS:
            raise VoxflowError(
                f"score normalisation needs {LEAST_SPEAKERS} speakers in the background, and it has "
                f"{len(self.speakers)}. Use a larger background, or set `norm: none`."
            )
        served = all(
            any(self.files.supplies(own, clip) for clip in self.clips) for own in system.front_ends()
        )
        if served and self.ambiguous_paths and not all(own.hears_audio for own in system.front_ends()):
            raise VoxflowError(
                f"`{self.ambiguous_paths[0]}` is a path in the corpus and in its background, so one "
                "array in your `files` would be used for both. Give the recordings of the two "
                "corpora different paths."
            )
        return self.speakers if served else {}

    def require_apart(self, evaluated: Sequence[Clip]) -> None:
        own = {name.casefold() for name in self.speakers}
        if both := {clip.speaker for clip in evaluated if clip.speaker.casefold() in own}:
            raise VoxflowError(
                f"{listed('some speakers are both evaluated and in the background', both, most=10)[0]} A "
                "system that has learnt from their voices would look better than it is. Take them out of "
                "one side. If they are different people, give them different names."
            )
        speakers = {clip.speaker for clip in evaluated}
        if copies := [pair for pair in self.copies if pair[1].speaker in speakers]:
            first, second = (clip.utterance.path for clip in copies[0])
            raise VoxflowError(
                f"the background holds audio of an evaluated speaker ({len(copies):,} recordings): {first} "
                f"is {second}, or a copy of it. Take that speaker out of one side."
            )


def _ambiguous_paths(first: Inputs, second: Inputs) -> list[str]:
    def by_path(inputs: Inputs) -> dict[str, str]:
        paths = (os.path.relpath(own.utterance.path, inputs.corpus.root) for own in inputs.clips)
        return {os.path.splitext(path)[0]: own.digest for path, own in zip(paths, inputs.clips, strict=True)}

    known = by_path(second)
    return [path for path, audio in by_path(first).items() if known.get(path, audio) != audio]


class Backgrounds:
    """Each second corpus is audited once, however many studies use it."""

    def __init__(self, files: FilePlanner, workspace: Workspace) -> None:
        self._files, self._workspace = files, workspace
        self._identities: dict[CorpusSettings, str] = {}
        self._of_corpus = functools.cache(self._second_corpus)

    def _second_corpus(self, settings: CorpusSettings, labels: bool) -> tuple[FilePlanner, Copies]:
        main, workspace = self._files, self._workspace
        taken = [main.inputs.identity, *(own for other, own in self._identities.items() if other != settings)]
        inputs = second_corpus(settings, main.inputs, workspace, main.code, labels=labels, taken=taken)
        self._identities[settings] = inputs.identity
        files = FilePlanner(inputs, main.code, main.results, {})
        files.tasks = main.tasks
        return files, copies_across(inputs, main.inputs, workspace, main.code)

    def _from_corpus(self, study: Study, settings: CorpusSettings) -> Background:
        files, copies = self._of_corpus(settings, any(own.needs_labels for own in study.systems))
        inputs, main = files.inputs, self._files.inputs
        clips, notes = population(inputs, study.model_copy(update={"speakers": {}}))
        notes = [f"Background: {note}" for note in notes]
        notes += listed("Background files that cannot be used", {own.path for own in inputs.audit.left_out})
        if (lowest := min(rates_of(clips))) < min(WIDEBAND_HZ, *rates_of(main.clips)):
            notes.append(
                f"The background has no sound above {lowest / 2:g} Hz, so all audio is heard up to that."
            )
        key = digest([(own.speaker, own.name, own.digest) for own in clips])
        return Background(files, by_speaker(clips), key, copies, notes, _ambiguous_paths(inputs, main))

    def of(self, study: Study) -> Background | None:
        if isinstance(study.background, CorpusSettings):
            try:
                return self._from_corpus(study, study.background)
            except VoxflowError as error:
                raise VoxflowError(f"its background cannot be used: {error}") from None
        if not study.background:
            return None
        inputs = self._files.inputs
        splits.require_fields(study.background, inputs.clips)
        usable, _ = population(inputs, study.model_copy(update={"speakers": {}}))
        if not (clips := [own for own in usable if splits.matches(own.field, study.background)]):
            raise VoxflowError("no recording matches its `background`. Check the values there.")
        copies = shared_pairs(clips, inputs.clips)
        return Background(self._files, by_speaker(clips), digest(study.background), copies, [], [])
