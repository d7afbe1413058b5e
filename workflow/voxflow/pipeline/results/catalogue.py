"""A study's stored files by the names that its report uses, so that nobody has to read a hash."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.base.records import read_json, write_json
from voxflow.pipeline.results.workspace import Workspace
from voxflow.report.wording import either, named

Kind = Literal["features", "subsets", "models", "scores"]
KINDS = ("features", "subsets", "models", "scores")
CHOICES = ("condition", "fold", "repeat", "components", "stream", "environment")
"""What tells the parts of one system apart."""
Part = dict[str, Any]
"""One set of models: its `system`, its `CHOICES`, and for each of the `KINDS` the number of a listing."""


class Listed(NamedTuple):
    speaker: str
    utterance: str
    """Empty for a file of a whole speaker."""
    path: str


def require_name(name: object, valid: Iterable[object], what: str) -> None:
    names = [*dict.fromkeys(map(str, valid))]
    if str(name) not in names:
        offer = named([f"`{own}`" for own in names if own], most=200)
        advice = f"Choose from: {offer}." if offer else "There is none to choose from."
        raise VoxflowError(f"There is no {what} `{name}`. {advice}")


@dataclass(slots=True)
class Catalogue:
    study: str
    parts: list[Part] = field(default_factory=list)
    listings: list[list[Listed]] = field(default_factory=list)
    """Parts share them, as they share their files."""
    tested: dict[str, list[str]] = field(default_factory=dict)
    """Of a trial list: the speaker and utterance of each test, by its spelling in `scores.csv`."""

    @staticmethod
    def _path(workspace: Workspace, study: str) -> Path:
        return workspace.work / "catalogues" / f"{file_name(study)}.json"

    def save(self, workspace: Workspace) -> None:
        record = {"parts": self.parts, "listings": self.listings, "tested": self.tested}
        write_json(self._path(workspace, self.study), record)

    @classmethod
    def load(cls, workspace: Workspace, study: str) -> Catalogue:
        if not (record := read_json(cls._path(workspace, study))):
            raise VoxflowError(
                f"{workspace.results} has no list of the stored files of `{study}`. Run the study again."
            )
        listings = [[Listed(*row) for row in own] for own in record["listings"]]
        return cls(study, record["parts"], listings, record["tested"])

    @property
    def systems(self) -> list[str]:
        return [*dict.fromkeys(part["system"] for part in self.parts)]

    def select(self, system: str, choices: dict[str, object]) -> list[Part]:
        require_name(system, self.systems, "system")
        parts = [part for part in self.parts if part["system"] == system]
        for name, value in choices.items():
            require_name(name, CHOICES, "choice")
            require_name(value, (part[name] for part in parts), name)
            parts = [part for part in parts if str(part[name]) == str(value)]
        return parts

    def files(self, parts: list[Part], kind: str, speaker: str | None = None) -> list[Listed]:
        """Each once, in the order of the parts."""
        require_name(kind, KINDS, "kind of file")
        numbers = dict.fromkeys(part[kind] for part in parts)
        rows = [*dict.fromkeys(row for number in numbers for row in self.listings[number])]
        if not rows:
            why = " Only a system with a `phone_class` has them." if kind == "subsets" else ""
            raise VoxflowError(f"`{parts[0]['system']}` has no {kind}.{why}")
        if speaker is None:
            return rows
        if kind == "scores":
            raise VoxflowError("A file of scores holds many speakers. Ask for them without a speaker.")
        require_name(speaker, (row.speaker for row in rows), "speaker")
        return [row for row in rows if row.speaker == str(speaker)]

    def single_files(self, parts: list[Part], kind: Kind, speaker: str) -> list[Listed]:
        """A speaker's files, if the parts have only one for the speaker, or for each utterance."""
        rows = self.files(parts, kind, speaker)
        if len({row.utterance for row in rows}) < len(rows):
            values = {name: dict.fromkeys(repr(part[name]) for part in parts) for name in CHOICES}
            offer = "; ".join(f"{name}={either(own)}" for name, own in values.items() if len(own) > 1)
            raise VoxflowError(f"`{parts[0]['system']}` has several {kind} of `{speaker}`. Choose: {offer}.")
        return rows
