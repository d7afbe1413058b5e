"""A study's background: speakers apart from the evaluated ones, from a second corpus or from a selection."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.config.study import Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip, by_speaker
from voxflow.corpus.notes import listed
from voxflow.evaluation import splits
from voxflow.evaluation.leaks import shared_pairs
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.inputs import copies_across, second_corpus
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.results.workspace import Workspace
from voxflow.system.norms import LEAST_SPEAKERS

Lenders = dict[str, list[Clip]]


@dataclass(slots=True)
class Background:
    files: FilePlanner
    """Of its corpus."""
    speakers: Lenders
    key: str
    """Names the corpus or the selection, so that it stays when recordings change."""
    copies: list[tuple[Clip, Clip]]
    """Its clips with those of the main corpus that share their audio."""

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
        return self.speakers if served else {}

    def require_apart(self, evaluated: Sequence[Clip]) -> None:
        own = {name.casefold() for name in self.speakers}
        if both := {clip.speaker for clip in evaluated if clip.speaker.casefold() in own}:
            raise VoxflowError(
                f"{listed('some speakers are both evaluated and in the background', both, most=10)[0]} A "
                "system that has learnt from their voices would look better than it is. Take them out of "
                "one side. If they are different people, give them different names."
            )
        clips = set(evaluated)
        if copies := [pair for pair in self.copies if pair[1] in clips]:
            first, second = (clip.utterance.path for clip in copies[0])
            raise VoxflowError(
                f"the background holds audio that is evaluated too ({len(copies):,} recordings): {first} is "
                f"{second}, or a copy of it. Take that speaker out of one side."
            )


class Backgrounds:
    """Each second corpus is audited once, however many studies use it."""

    def __init__(self, files: FilePlanner, workspace: Workspace) -> None:
        self._files, self._workspace = files, workspace
        self._of_corpus = functools.cache(self._second_corpus)

    def _second_corpus(self, settings: CorpusSettings, labels: bool) -> Background:
        main, workspace = self._files, self._workspace
        inputs = second_corpus(settings, main.inputs, workspace, main.code, labels=labels)
        files = FilePlanner(inputs, main.code, main.results, {})
        files.tasks = main.tasks
        copies = copies_across(inputs, main.inputs, workspace, main.code)
        return Background(files, by_speaker(inputs.clips), inputs.identity, copies)

    def of(self, study: Study) -> Background | None:
        if isinstance(study.background, CorpusSettings):
            try:
                return self._of_corpus(study.background, any(own.needs_labels for own in study.systems))
            except VoxflowError as error:
                raise VoxflowError(f"its background cannot be used. {error}") from None
        if not study.background:
            return None
        splits.require_fields(study.background, self._files.inputs.clips)
        clips = [own for own in self._files.inputs.clips if splits.matches(own.field, study.background)]
        if not clips:
            raise VoxflowError("no recording matches its `background`. Check the values there.")
        copies = shared_pairs(clips, self._files.inputs.clips)
        return Background(self._files, by_speaker(clips), digest(study.background), copies)
