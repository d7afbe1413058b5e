"""Running one job: skip the files that are right, write the others, and index them all."""

import gc
import json
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.pipeline.plan.jobs import index_entry
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.results.workspace import Workspace


class Output(NamedTuple):
    task: Task
    arrays: Arrays
    attributes: store.Attributes
    settings: store.Attributes
    """The attributes that all files of the folder share."""


Stage = Callable[[list[Any], Path], Iterator[Output]]


class RunningJob:
    def __init__(self, index: str) -> None:
        self._index = Path(index)
        self.workspace = Workspace(self._index.parents[2])
        self._name = f"{self._index.parent.name}/{self._index.stem}"
        self.tasks: list[Any]
        self.forced, self.tasks = pickle.loads(self.workspace.order(self._name).read_bytes())
        self._told = 0.0

    def tell(self, done: int) -> None:
        """Let the progress bar know, a few times a second."""
        if time.monotonic() - self._told > 0.25:
            self._told = time.monotonic()
            write_atomically(self.workspace.progress(self._name), b"%d" % done)

    def finish(self, keys: dict[str, str]) -> None:
        entries = {path: index_entry(self.workspace.results, path, key) for path, key in keys.items()}
        write_atomically(self._index, json.dumps(entries).encode())


@contextmanager
def running(index: str, log: str) -> Iterator[RunningJob]:
    """A failure's message goes to the log, which the run then shows."""
    gc.set_threshold(100_000)  # Tasks and imports are many small objects, with few cycles.
    try:
        with one_blas_thread():
            yield RunningJob(index)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        message = f"{error}\n" if isinstance(error, VoxflowError) else traceback.format_exc()
        with suppress(OSError):
            Path(log).write_text(message, encoding="utf-8", errors="backslashreplace")
            sys.exit(1)
        sys.exit(message)  # The disk is full.
    gc.freeze()  # Spares the exit a walk through all of them.


def run_job(stage: Stage, *, index: str, log: str) -> None:
    with running(index, log) as job:
        results = job.workspace.results
        pending = [
            task
            for task in job.tasks
            if store.stored_key(f"{results}/{task.file.path}") != task.file.key
            or job.forced
            or not all((results / path).exists() for path in task.exports)
        ]
        for done, output in enumerate(stage(pending, results), len(job.tasks) - len(pending) + 1):
            path, key = output.task.file
            store.write(
                f"{results}/{path}",
                output.arrays,
                {"key": key, "path": path, **output.attributes},
                shared=output.settings,
            )
            job.tell(done)
        job.finish({path: task.file.key for task in job.tasks for path in (task.file.path, *task.exports)})
