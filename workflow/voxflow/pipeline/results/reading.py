"""A finished results folder, for programs. Nothing is written, and neither corpus nor config is needed."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.pipeline.results.catalogue import Catalogue, Kind, Part, require_name
from voxflow.pipeline.results.labelled import labelled_scores
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.tables import Columns, read_columns
from voxflow.pipeline.results.workspace import OUTDATED, Workspace

_RUN = ("condition", "fold", "repeat")


def _arrays(path: Path) -> Arrays:
    with store.opened(path) as stored:
        return stored.arrays()


class Results:
    """The tables and stored files of the studies that have a folder in the reports.

    `choices` pick a part of a system: `condition`, `fold`, `repeat`, `components`, `stream`, `environment`.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._workspace = Workspace(os.fspath(folder))
        self.folder: Path = self._workspace.results
        self._reports = Reports(self._workspace)
        self._catalogues: dict[str, Catalogue] = {}
        if not self._reports.files:
            raise VoxflowError(
                f"{self.folder} holds no finished run. Name the folder that has `reports` and `.work` in it, "
                "which is `results` by default."
            )
        if not self._reports.in_place():
            raise VoxflowError(
                f"The report in {self.folder} is out of date or gone; see {OUTDATED}. Run its studies again."
            )
        self.studies: list[str] = self._reports.studies_in_place()

    def __repr__(self) -> str:
        return f"<Results of {', '.join(self.studies)} in {self.folder}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results) and (
            (self.folder, self._reports.files) == (other.folder, other._reports.files)
        )

    def _require_current(self, study: str) -> None:
        """A later run may have put other contents under the same paths."""
        require_name(study, self.studies, "study")
        now = Reports(self._workspace)
        if study not in now.studies_in_place() or now.study_key(study) != self._reports.study_key(study):
            raise VoxflowError(f"Another run has changed `{study}` in {self.folder}. Load the results again.")

    def _catalogue(self, study: str) -> Catalogue:
        self._require_current(study)
        if study not in self._catalogues:
            self._catalogues[study] = Catalogue.load(self._workspace, study)
        return self._catalogues[study]

    # Tables.

    def _table_files(self, study: str | None) -> dict[str, str]:
        if study is not None:
            self._require_current(study)
        only = self.studies[0] if len(self.studies) == 1 else None
        folders = ["", *(file_name(own) for own in [study or only] if own)]
        paths = (Path(name) for name in self._reports.files if name.endswith(".csv"))
        return {path.stem: str(path) for path in paths if os.path.dirname(path) in folders}

    def tables(self, study: str | None = None) -> list[str]:
        """The names of a study's tables and of the whole run's. A folder's only study need not be named."""
        return sorted(self._table_files(study))

    def _table_path(self, name: str, study: str | None) -> Path:
        name, files = name.removesuffix(".csv"), self._table_files(study)
        if name not in files and study is None and (owners := self._studies_with(name)):
            raise VoxflowError(
                f"Say which study's `{name}` you mean, as in table({name!r}, {owners[0]!r}): {owners}."
            )
        require_name(name, sorted(files), "table")
        if not self._reports.is_own(files[name]):
            raise VoxflowError(
                f"{self._workspace.reports / files[name]} has changed or is gone. Run the study again, or "
                "load the results again if that has happened."
            )
        return self._workspace.reports / files[name]

    def _studies_with(self, table: str) -> list[str]:
        return [own for own in self.studies if f"{file_name(own)}/{table}.csv" in self._reports.files]

    def table(self, name: str, study: str | None = None) -> Columns:
        """An array for each column. Names are text, and a missing figure is NaN."""
        return read_columns(self._table_path(name, study))

    # Stored files.

    def systems(self, study: str) -> list[str]:
        """As the tables name them."""
        return self._catalogue(study).systems

    def _parts(self, study: str, system: str, choices: dict[str, object]) -> list[Part]:
        """Of a system that chooses its size, those of the size that the report shows."""
        parts = self._catalogue(study).select(system, choices)
        if "components" in choices or study not in self._studies_with("choices"):
            return parts
        table = read_columns(self._table_path("choices", study), where=("system", system))
        keys = (*_RUN, "components")
        rejected = {*zip(*(table[key][table["chosen"] == "no"] for key in keys), strict=True)}
        return [part for part in parts if tuple(part[key] for key in keys) not in rejected]

    def speakers(self, study: str, system: str, **choices: object) -> list[str]:
        """Those who are enrolled, then those who are only tested."""
        rows = self._catalogue(study).files(self._parts(study, system, choices), "features")
        return [*dict.fromkeys(row.speaker for row in rows)]

    def files(
        self, study: str, system: str, kind: Kind, speaker: str | None = None, **choices: object
    ) -> list[Path]:
        rows = self._catalogue(study).files(self._parts(study, system, choices), kind, speaker)
        return [self.folder / row.path for row in rows]

    def _paths(
        self, study: str, system: str, kind: Kind, speaker: str, choices: dict[str, object]
    ) -> dict[str, Path]:
        """By utterance."""
        rows = self._catalogue(study).single_files(self._parts(study, system, choices), kind, speaker)
        return {row.utterance: self.folder / row.path for row in rows}

    def features(self, study: str, system: str, speaker: str, **choices: object) -> dict[str, NDArray[Any]]:
        """(frames, coefficients) by utterance, before a class or a limit picks among them."""
        paths = self._paths(study, system, "features", speaker, choices)
        return {utterance: _arrays(path)["features"] for utterance, path in paths.items()}

    def model(self, study: str, system: str, speaker: str, utterance: str = "", **choices: object) -> Arrays:
        """Its arrays by name, or none after too few frames. A trial list may enrol single utterances."""
        paths = self._paths(study, system, "models", speaker, choices)
        require_name(utterance, paths, f"model of `{speaker}` from the utterance")
        return _arrays(paths[utterance])

    def _stored_scores(self, catalogue: Catalogue, parts: list[Part], segment: str) -> Columns:
        blocks = []
        for part in {tuple(own[key] for key in _RUN): own for own in parts}.values():
            run = {key: np.array([part[key]], object if key == "condition" else int) for key in _RUN}
            for row in catalogue.files([part], "scores"):
                block = labelled_scores(self.folder / row.path, segment)
                blocks.append({key: own.repeat(len(block["score"])) for key, own in run.items()} | block)
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def _listed_scores(self, catalogue: Catalogue, system: str, segment: str) -> Columns:
        require_name(segment, ["file"], "segment with scores")
        columns = read_columns(self._table_path("scores", catalogue.study), where=("system", system))
        del columns["system"]
        tested = [catalogue.tested[test] for test in columns["test"]]
        who = (np.array([own[k] for own in tested], object) for k in range(2))
        return dict(zip(("speaker", "utterance"), who, strict=True)) | columns

    def scores(
        self, study: str, system: str, speaker: str | None = None, *, segment: str = "file", **choices: object
    ) -> Columns:
        """A row for each test and model. `label` is 1 where they are of the same person."""
        parts, catalogue = self._parts(study, system, choices), self._catalogue(study)
        if catalogue.tested:
            columns = self._listed_scores(catalogue, system, segment)
        else:
            columns = self._stored_scores(catalogue, parts, segment)
        if speaker is None:
            return columns
        require_name(speaker, columns["speaker"], "tested speaker")
        rows = columns["speaker"] == str(speaker)
        return {name: own[rows] for name, own in columns.items()}


def load_results(folder: str | os.PathLike[str] = "results") -> Results:
    """The results of the last finished run in a folder, which may have been moved since."""
    return Results(folder)
