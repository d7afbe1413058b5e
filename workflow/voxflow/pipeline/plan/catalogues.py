"""Listing the planned files of a study under the names of its systems."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from voxflow.base.store import File
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.results.catalogue import Catalogue, Listed, Part
from voxflow.pipeline.results.frames import StoredSpeech
from voxflow.report.analysis.entries import study_entries
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.wording import printable
from voxflow.system.enrolment import Enrolment


def _model_row(speech: StoredSpeech, enrolled: str, file: File) -> Listed:
    """A trial list may enrol `anna`, `anna/take1` or `anna without anna/take1`."""
    return Listed(speech.speaker, enrolled.removeprefix(speech.speaker)[1:], file.path)


class _Lister:
    def __init__(self, files: FilePlanner) -> None:
        self._files = files
        self._numbers: dict[tuple[Listed, ...], int] = {}
        self._feature_numbers: dict[tuple[object, ...], int] = {}

    @property
    def listings(self) -> list[list[Listed]]:
        return [*map(list, self._numbers)]

    def _number(self, rows: Iterable[Listed]) -> int:
        return self._numbers.setdefault(tuple(dict.fromkeys(rows)), len(self._numbers))

    def _task(self, stage: str, file: File) -> Any:
        return self._files.tasks[stage][file.path]

    def _undegraded(self, speech: StoredSpeech) -> list[str]:
        """A training recording's features as it is, where the run makes them, else its first copy's."""
        folder = self._files.feature_set(speech.view._replace(treatment=None)).folder.path
        both = ((f"{folder}/{file.path.split('/', 2)[2]}", file.path) for file in speech.files)
        return [clean if clean in self._files.tasks["extract_features"] else copy for clean, copy in both]

    def _features(self, training: list[StoredSpeech], tests: list[StoredSpeech]) -> int:
        """Most systems of a sweep read the same files, which are then listed once."""
        key = tuple((own.clips, own.files[:1]) for own in (*training, *tests))
        if key not in self._feature_numbers:
            paths = [*map(self._undegraded, training), *([file.path for file in own.files] for own in tests)]
            self._feature_numbers[key] = self._number(
                Listed(own.speaker, clip, path)
                for own, own_paths in zip((*training, *tests), paths, strict=True)
                for clip, path in zip(own.clips, own_paths, strict=bool(own_paths))
            )
        return self._feature_numbers[key]

    def parts(self, enrolment: Enrolment[File], scores: list[File]) -> Iterator[Part]:
        system = enrolment.system
        tested = [own for file in scores for own in self._task("score_trials", file).tests]
        for environment, steps in zip(system.enroll_on, enrolment.environments, strict=True):
            front_ends = system.front_ends(system.enroll_on[environment])
            for k, stream in enumerate(system.fuse or [""]):
                models = dict(zip(enrolment.speakers, (own[k] for own in steps.models), strict=True))
                training = [self._task("train_models", file).step.copies[0] for file in models.values()]
                tests = [own.speech[front_ends[k], False] for own in tested]
                subsets = [(own.speaker, own.subset.path) for own in (*training, *tests) if own.subset]
                yield {
                    "components": system.streams[k].model.size or "",
                    "stream": stream,
                    "environment": environment,
                    "features": self._features(training, tests),
                    "subsets": self._number(Listed(speaker, "", path) for speaker, path in subsets),
                    "models": self._number(map(_model_row, training, models, models.values(), strict=True)),
                    "scores": self._number(Listed("", "", file.path) for file in scores),
                }


def make_catalogue(files: FilePlanner, study: StudyPlan) -> Catalogue:
    lister, catalogue = _Lister(files), Catalogue(study.name)
    for entry in study_entries(study):
        for run in (run for experiment in entry.candidates for run in experiment.runs):
            own = {"condition": entry.condition, "fold": run.fold + 1, "repeat": run.repeat + 1}
            parts = lister.parts(run.enrolment, [*run.scores, *run.strangers])
            catalogue.parts += ({"system": entry.name, **own, **part} for part in parts)
    if listed := study.listed:
        for system in listed.runs:
            own = {"system": system.name, "condition": "all", "fold": 1, "repeat": 1}
            catalogue.parts += (own | part for part in lister.parts(system.run.enrolment, system.run.scores))
        for name, trial in zip(*np.unique(listed.trials.test, return_index=True), strict=True):
            clip = listed.pairs.tests[listed.pairs.test[trial]]
            catalogue.tested[printable(listed.trials.names[name])] = [clip.speaker, clip.name]
    catalogue.listings = lister.listings
    return catalogue
