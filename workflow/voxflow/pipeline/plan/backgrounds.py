"""A study's background: speakers apart from the evaluated ones, from a second corpus or from a selection."""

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
from voxflow.pipeline.plan.inputs import second_corpus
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
        if copies := shared_pairs(self.clips, evaluated):
            first, second = (clip.utterance.path for clip in copies[0])
            raise VoxflowError(
                f"the background holds audio that is evaluated too ({len(copies):,} recordings): {first} is "
                f"{second}, or a copy of it. Take that speaker out of one side."
            )


class Backgrounds:
    """Each second corpus is audited once, however many studies use it."""

    def __init__(self, files: FilePlanner, workspace: Workspace) -> None:
        self._files, self._workspace = files, workspace
        self._planners: dict[tuple[CorpusSettings, bool], FilePlanner] = {}

    def _planner(self, study: Study, settings: CorpusSettings) -> FilePlanner:
        main, labels = self._files, any(system.needs_labels for system in study.systems)
        if (settings, labels) not in self._planners:
            inputs = second_corpus(settings, main.inputs, self._workspace, main.code, labels=labels)
            self._planners[settings, labels] = FilePlanner(inputs, main.code, main.results, {})
            self._planners[settings, labels].tasks = main.tasks
        return self._planners[settings, labels]

    def of(self, study: Study) -> Background | None:
        if isinstance(study.background, CorpusSettings):
            try:
                files = self._planner(study, study.background)
            except VoxflowError as error:
                raise VoxflowError(f"its background cannot be used. {error}") from None
            return Background(files, by_speaker(files.inputs.clips), files.inputs.identity)
        if not study.background:
            return None
        splits.require_fields(study.background, self._files.inputs.clips)
        clips = [own for own in self._files.inputs.clips if splits.matches(own.field, study.background)]
        if not clips:
            raise VoxflowError("no recording matches its `background`. Check the values there.")
        return Background(self._files, by_speaker(clips), digest(study.background))
