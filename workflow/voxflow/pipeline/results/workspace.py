"""A results folder: where a run keeps its own records, and who may write to it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voxflow.base.atomic import PARTIAL_SUFFIX, take_lock, write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.pipeline.results.index import JOB_GLOB, STAGES

MARKER = ".voxflow"
"""Tells corpus readers that a folder holds results, not speakers."""
OUTDATED = "reports-outdated"
EDITED = "reports-edited"
STORES = (
    "labels",
    "features",
    "degraded",
    "subsets",
    "profiles",
    "backgrounds",
    "models",
    "cohorts",
    "scores",
)
FOLDERS = (*STORES, "reports", OUTDATED, EDITED, "corpora", "index", "logs", ".work")
"""All that voxflow writes is in these."""


def remove_file(path: Path, *, under: Path) -> None:
    """Delete a file, and the folders below `under` that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        while (path := path.parent) != under:
            path.rmdir()


def refuse_foreign(paths: Iterable[Path]) -> None:
    if listed := "".join(f"\n  {path}" for path in paths):
        raise VoxflowError(
            "These files lie where results must go, and voxflow has no record of writing "
            f"them:{listed}\nMove them away, or choose another results folder with --out."
        )


class Workspace:
    def __init__(self, results: str | Path, *, scratch: Path | None = None) -> None:
        self.results = Path(os.path.abspath(os.path.expanduser(results)))
        self.work = self.results / ".work"
        self.only_looks = scratch is not None
        self.caches = scratch or self.work
        """Where planning keeps what it has learnt."""
        self.reports = self.results / "reports"
        self.last_request = self.work / "request.json"
        self.last_pinned_request = self.work / "pinned-request.json"
        self.last_settings = self.work / "settings.json"
        self.jobs = self.work / "jobs.json"
        self.logs = self.results / "logs"
        self._lock: BinaryIO | None = None

    @contextmanager
    def looking(self) -> Iterator[Workspace]:
        """The same folder for planning that writes nothing to it."""
        with tempfile.TemporaryDirectory() as scratch:
            # A cache is written by renaming a new file over it, which replaces only the link.
            for cache in filter(Path.is_file, self.work.glob("*")):
                Path(scratch, cache.name).symlink_to(cache)
            yield Workspace(self.results, scratch=Path(scratch))

    def is_marked(self) -> bool:
        return os.path.exists(self.results / MARKER)

    def create(self) -> None:
        if not self.is_marked():
            write_atomically(self.results / MARKER, b"voxflow writes its results here.\n")

    def lock(self) -> None:
        """Keep other runs out until this process ends. The system frees the lock of a run that was killed."""
        try:
            self._lock = self._lock or take_lock(self.work / "lock", wait=False)
        except BlockingIOError:
            raise VoxflowError(
                f"Another voxflow run is using {self.results}. Wait for it, or choose another results folder."
            ) from None

    def order(self, job: str) -> Path:
        return self.work / "orders" / f"{job}.pickle"

    def progress(self, job: str) -> Path:
        return self.work / "progress" / job

    def forced(self, job: str) -> Path:
        """Exists once a job of this run has been forced, which forces the jobs that read its files."""
        return self.work / "progress" / f"{job}.forced"

    def _job_logs(self) -> list[Path]:
        """The results folder may be one of the user's own, with other logs in it."""
        return [log for stage in STAGES for log in sorted(self.logs.glob(f"{stage}/{JOB_GLOB}.log"))]

    def failures(self) -> list[str]:
        """The distinct messages of the last run's failed jobs."""
        messages = (log.read_text(encoding="utf-8").strip() for log in self._job_logs())
        return [message for message in dict.fromkeys(messages) if message]

    def partial_files(self) -> list[Path]:
        """What killed runs left half-written."""
        inside = (path for name in FOLDERS for path in (self.results / name).rglob(f"*{PARTIAL_SUFFIX}"))
        return [*self.results.glob(f"{MARKER}.*{PARTIAL_SUFFIX}"), *inside]

    def begin(self) -> None:
        """Clear what earlier runs left behind, half-written files too if the last one did not end well."""
        unfinished = self.work / "unfinished"
        if unfinished.exists():
            for partial in self.partial_files():
                partial.unlink(missing_ok=True)
        for folder in (self.work / "orders", self.work / "progress"):
            shutil.rmtree(folder, ignore_errors=True)
        for log in self._job_logs():
            log.unlink(missing_ok=True)
        write_atomically(unfinished, b"")

    def end(self) -> None:
        (self.work / "unfinished").unlink(missing_ok=True)
        shutil.rmtree(self.work / "orders", ignore_errors=True)
