"""The reports folder, whose files have fixed names: it holds a finished report, or none."""

import contextlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

import xxhash

from voxflow.base.atomic import write_atomically
from voxflow.base.naming import file_name
from voxflow.base.records import read_json, write_json
from voxflow.pipeline.results.workspace import Workspace

RECORD = ".work/report.json"
OUTDATED = "reports-outdated"
HEADLINE = "summary.txt"


def _holds(path: Path, checksum: str) -> bool:
    return path.is_file() and xxhash.xxh3_64_hexdigest(path.read_bytes()) == checksum


def remove_file(path: Path, *, under: Path) -> None:
    """Delete a file, and the folders below `under` that this leaves empty."""
    path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        while (path := path.parent) != under:
            path.rmdir()


class Reports:
    def __init__(self, workspace: Workspace) -> None:
        self._results, self._folder = workspace.results, workspace.reports
        self._record = read_json(self._results / RECORD)
        self.files: dict[str, str] = self._record.get("files", {})
        """Checksums by path in the folder. Other files there are the user's, and are left alone."""

    def made_from(self, key: str) -> bool:
        return self._record.get("key") == key

    def whole(self) -> bool:
        return all(_holds(self._folder / name, checksum) for name, checksum in self.files.items())

    def headline(self) -> str:
        """The table that a run ends with, and where the report is."""
        table = (self._folder / HEADLINE).read_text(encoding="utf-8").rstrip()
        return f"{table}\n\nReport: {self._folder / 'index.html'}"

    def has_study(self, name: str) -> bool:
        return file_name(name) in self._record.get("studies", ())

    def _move(self, name: str, source: Path, target: Path) -> None:
        if (source / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(source / name, target / name)
            remove_file(source / name, under=self._results)

    def set_aside(self) -> None:
        """Move the report away, so that a run that fails leaves none that looks current."""
        for name in sorted(self.files, key=lambda name: name != "index.html"):
            self._move(name, self._folder, self._results / OUTDATED)

    def publish(
        self,
        pages: Iterable[tuple[str, bytes]],
        *,
        key: str,
        content: str,
        studies: Collection[str],
        force: bool,
    ) -> None:
        """Write the report's files. Earlier studies' folders stay, if the corpus is as it was."""
        folders = {file_name(study) for study in studies}
        earlier = (
            set(self._record.get("studies", ())) - folders
            if self._record.get("content") == content
            else set()
        )
        files = {name: checksum for name, checksum in self.files.items() if name.partition("/")[0] in earlier}
        for name in files:
            self._move(name, self._results / OUTDATED, self._folder)
        files = {name: checksum for name, checksum in files.items() if _holds(self._folder / name, checksum)}
        made = dict(sorted(pages, key=lambda page: page[0] == "index.html"))
        checksums = {name: xxhash.xxh3_64_hexdigest(data) for name, data in made.items()}
        for name in self.files:
            remove_file(self._results / OUTDATED / name, under=self._results)
            if name not in files and name not in made:
                remove_file(self._folder / name, under=self._results)
        # The record comes first, so that a run killed from here on knows these files as its own.
        self.files = files | checksums
        record = {"key": key, "content": content, "studies": sorted(folders | earlier), "files": self.files}
        write_json(self._results / RECORD, record)
        for name, data in made.items():
            if force or not _holds(self._folder / name, checksums[name]):
                write_atomically(self._folder / name, data)
