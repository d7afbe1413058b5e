"""The reports folder, whose files have fixed names: it holds a finished report, or none.

A record has the checksum of every file that voxflow wrote there. No other content is replaced or deleted.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.base.records import read_json, write_json
from voxflow.pipeline.results.checksums import checksum, file_checksum
from voxflow.pipeline.results.workspace import EDITED, OUTDATED, Workspace, refuse_foreign, remove_file
from voxflow.report.wording import named

RECORD = ".work/report.json"
PAGE = "index.html"
HEADLINE = "summary.txt"
CONFIG = "config.yaml"
_TABLES = ("corpus", "left-out", "warnings")
_AT_THE_TOP = (
    *(PAGE, HEADLINE, CONFIG, "manifest.csv", "SYNTHETIC.txt", "example.pdf"),
    *(f"{table}.{suffix}" for table in _TABLES for suffix in ("csv", "tex")),
)
_OF_A_STUDY = ("*.csv", "*.tex", "*.pdf", "methods.txt")


def _top(name: str) -> str:
    return name.partition("/")[0]


def may_be_published(name: str) -> bool:
    """Whether a report can have a file of this name, at its top or in a study's folder."""
    folder, _, own = name.rpartition("/")
    return any(fnmatchcase(own, pattern) for pattern in _OF_A_STUDY) if folder else name in _AT_THE_TOP


class Reports:
    def __init__(self, workspace: Workspace) -> None:
        self._results, self._folder = workspace.results, workspace.reports
        self._outdated, self._edited = self._results / OUTDATED, self._results / EDITED
        self._record = read_json(self._results / RECORD)

    @property
    def files(self) -> dict[str, str]:
        """Checksums by path in the folder. Other files there are the user's, and are left alone."""
        return self._record.get("files", {})

    def made_from(self, key: str) -> bool:
        return self._record.get("key") == key

    def _is_own(self, folder: Path, name: str) -> bool:
        return file_checksum(folder / name) == self.files[name]

    def is_own(self, name: str) -> bool:
        """Whether a file is in its place, as it was written."""
        return self._is_own(self._folder, name)

    def whole(self) -> bool:
        return all(map(self.is_own, self.files))

    def in_place(self) -> bool:
        """Whether any result of a report is in the folder."""
        return any((self._folder / name).exists() for name in self.files if name != CONFIG)

    def outdated_files(self) -> list[Path]:
        return [self._outdated / name for name in self.files if self._is_own(self._outdated, name)]

    def edits_note(self) -> str:
        paths = sorted(path for path in self._edited.rglob("*") if path.is_file())
        names = named([str(path.relative_to(self._edited)) for path in paths], most=5)
        return f"The report files that you edited are kept in {self._edited}: {names}." if paths else ""

    def headline(self) -> str:
        """The table that a run ends with, and where the report is."""
        table = (self._folder / HEADLINE).read_text(encoding="utf-8").rstrip()
        return "\n\n".join(filter(None, [table, self.edits_note(), f"Report: {self._folder / PAGE}"]))

    def has_study(self, name: str) -> bool:
        return file_name(name) in self._record.get("studies", ())

    def studies_in_place(self) -> list[str]:
        """By name. A record from before names were kept gives those of their folders."""
        names = self._record.get("names", {})
        there = {_top(name) for name in self.files if (self._folder / name).exists()}
        return [names.get(folder, folder) for folder in self._record.get("studies", ()) if folder in there]

    def folders_besides(self, studies: Iterable[str]) -> set[str]:
        """The names of the report's folders that belong to none of these studies."""
        return set(self._record.get("studies", ())).difference(map(file_name, studies))

    def study_key(self, name: str) -> str | None:
        """What a study's folder was made from."""
        return self._record.get("study_keys", {}).get(file_name(name))

    def _folders_ever(self) -> set[str]:
        return {*self._record.get("studies", ()), *self._record.get("folders", ())}

    def require_room(self, studies: Iterable[str]) -> None:
        """Stop before any work if files of the user's lie where the report of these studies would."""
        new = {file_name(study) for study in studies} - self._folders_ever()
        if taken := sorted(new.intersection(_AT_THE_TOP)):
            raise VoxflowError(
                f"`{taken[0]}` is the name of a file of the report. Give the study another name."
            )
        foreign = []
        for folder in (self._folder, self._outdated):
            foreign += [folder / name for name in _AT_THE_TOP if name not in self.files]
            foreign += [folder / study for study in new if not (folder / study).is_dir()]
            foreign += [path for study in new for own in _OF_A_STUDY for path in (folder / study).glob(own)]
        refuse_foreign(filter(os.path.lexists, foreign))

    def _move(self, source: Path, target: Path) -> None:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(source, target)
        except OSError as error:
            raise VoxflowError(
                f"Cannot move {source} to {target}: {error.strerror}. Clear the way, or move it yourself."
            ) from None
        remove_file(source, under=self._results)

    def _keep_edits(self, names: Iterable[str]) -> None:
        """Move files that are no longer as they were written to places that nothing has taken."""
        for name in names:
            for folder in (self._outdated, self._folder):
                if os.path.lexists(folder / name) and not self._is_own(folder, name):
                    first = self._edited / name
                    places = (first.with_stem(f"{first.stem}-{k}") if k > 1 else first for k in count(1))
                    self._move(folder / name, next(own for own in places if not os.path.lexists(own)))

    def set_aside(self, *, studies: Collection[str] = (), config_in_use: Path | None = None) -> None:
        """Move the report away, so that a run that fails leaves none that looks current.

        The folders of `studies` stay. So does a config that is in use or edited, which a rerun may read.
        """
        spared = {file_name(study) for study in studies}
        config = self._folder / CONFIG
        if file_checksum(config) != self.files.get(CONFIG) or config.resolve() == config_in_use:
            spared.add(CONFIG)
        names = sorted((name for name in self.files if _top(name) not in spared), key=PAGE.__ne__)
        self._keep_edits(names)
        for name in names:
            if (self._folder / name).is_file():
                self._move(self._folder / name, self._outdated / name)

    def publish(
        self, pages: Mapping[str, bytes], *, key: str, studies: Mapping[str, str], force: bool
    ) -> None:
        """Write the report's files. `studies` are the keys of its studies, and of earlier ones that stay."""
        checksums = {name: checksum(data) for name, data in pages.items()}
        refuse_foreign(
            path
            for name in sorted(checksums.keys() - self.files.keys())
            if os.path.lexists(path := self._folder / name) and file_checksum(path) != checksums[name]
        )
        self._keep_edits(self.files)
        keys = {file_name(study): own for study, own in studies.items()}
        earlier, files = keys.keys() - set(map(_top, pages)), dict(checksums)
        for name, own in self.files.items():
            if _top(name) in earlier:
                if (self._outdated / name).is_file():
                    self._move(self._outdated / name, self._folder / name)
                if (self._folder / name).is_file():
                    files[name] = own
            remove_file(self._outdated / name, under=self._results)
            if files.get(name) != own:
                remove_file(self._folder / name, under=self._results)
        # The record comes first, so that a run killed from here on knows these files as its own.
        folders = sorted(self._folders_ever() | keys.keys())
        self._record = {"key": key, "studies": sorted(keys), "study_keys": keys, "folders": folders}
        self._record |= {"files": files, "names": {file_name(study): study for study in studies}}
        write_json(self._results / RECORD, self._record)
        for name in sorted(pages, key=PAGE.__eq__):
            if force or not self.is_own(name):
                write_atomically(self._folder / name, pages[name])
