"""A results folder: where a run keeps its own records, and who may write to it."""

import os
from pathlib import Path

from filelock import FileLock, Timeout

from voxflow.atomic import write_atomically
from voxflow.errors import VoxflowError

MARKER = ".voxflow"
"""Tells corpus readers that a folder holds results, not speakers."""


class Workspace:
    def __init__(self, results: str | Path) -> None:
        self.results = Path(os.path.abspath(os.path.expanduser(results)))
        self.work = self.results / ".work"
        self.reports = self.results / "reports"
        self._lock = FileLock(self.work / "lock", timeout=0, thread_local=False)

    def create(self, *, corpus: str) -> None:
        if self.results.resolve() == Path(corpus).expanduser().resolve():
            raise VoxflowError(
                f"{self.results} is the corpus, which is never written to. Choose another `results`."
            )
        if not (self.results / MARKER).exists():
            write_atomically(self.results / MARKER, b"voxflow writes its results here.\n")

    def lock(self) -> None:
        """Keep other runs out until this process ends. The system frees the lock of a run that was killed."""
        try:
            self._lock.acquire()
        except Timeout:
            raise VoxflowError(
                f"Another voxflow run is using {self.results}. Wait for it, or choose another results folder."
            ) from None

    def order(self, job: str) -> Path:
        return self.work / "orders" / f"{job}.pickle"

    def progress(self, job: str) -> Path:
        return self.work / "progress" / job
