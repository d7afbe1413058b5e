"""Running one job: skip the files that are right, write the others, and index them all."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import favour_speed, one_blas_thread
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.results.index import write_index
from voxflow.pipeline.results.stored import require_replaceable, write_stored
from voxflow.pipeline.results.workspace import Workspace


class Output(NamedTuple):
    task: Task
    arrays: Arrays
    attributes: store.Attributes
    settings: store.Attributes
    """The attributes that all files of the folder share."""


_BURST_S = 0.04
Stage = Callable[[list[Any]], Iterator[Output]]


def _job_of(index: str) -> str:
    return "/".join(Path(index).with_suffix("").parts[-2:])


class RunningJob:
    """Known by its index, and those of the jobs whose files it reads."""

    def __init__(self, index: str, inputs: Iterable[str]) -> None:
        self.workspace, self._name = Workspace(Path(index).parents[2]), _job_of(index)
        self.tasks: list[Any]
        named, self.tasks = pickle.loads(self.workspace.order(self._name).read_bytes())
        self.forced = named or any(self.workspace.forced(_job_of(own)).exists() for own in inputs)
        if self.forced:
            write_atomically(self.workspace.forced(self._name), b"")
        self._told = 0.0

    def tell(self, done: int) -> None:
        """Let the progress bar know, a few times a second."""
        if time.monotonic() - self._told > 0.25:
            self._told = time.monotonic()
            write_atomically(self.workspace.progress(self._name), b"%d" % done)

    def finish(self, keys: dict[str, str]) -> None:
        write_index(self.workspace.results, self._name, keys)


def _repeat_lost_interrupt(lost: Any) -> None:
    """Python would print and then drop a Ctrl-C that arrives while a finaliser runs, as h5py's often do."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(lost)


@contextmanager
def running(snakemake: Any) -> Iterator[RunningJob]:
    """A failure's message goes to the log, which the run then shows."""
    favour_speed()
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        with one_blas_thread():
            yield RunningJob(snakemake.output[0], snakemake.input)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        message = f"{error}\n" if isinstance(error, VoxflowError) else traceback.format_exc()
        with suppress(OSError):
            Path(snakemake.log[0]).write_text(message, encoding="utf-8", errors="backslashreplace")
            sys.exit(1)
        sys.exit(message)  # The disk is full.
    gc.freeze()  # Spares the exit a walk through all objects.


def _in_bursts(outputs: Iterable[Output]) -> Iterator[Output]:
    """Computing and HDF5 each fill the processor's caches, so taking turns file by file is a fifth slower."""
    burst: list[Output] = []
    due = time.monotonic() + _BURST_S
    for output in outputs:
        burst.append(output)
        if time.monotonic() > due:
            yield from burst
            burst, due = [], time.monotonic() + _BURST_S
    yield from burst


def make_files(stage: Stage, tasks: Sequence[Task], *, forced: bool = False) -> Iterator[int]:
    """Write the files that are not right yet, and count after each how many are."""
    pending = [
        task
        for task in tasks
        if store.stored_key(task.file.location) != task.file.key
        or forced
        or not all(Path(task.file.results, path).exists() for path in task.exports)
    ]
    for task in pending:
        require_replaceable(task.file)
    for done, (task, arrays, attributes, settings) in enumerate(
        _in_bursts(stage(pending)), len(tasks) - len(pending) + 1
    ):
        write_stored(task.file, arrays, attributes, shared=settings)
        yield done


def run_job(stage: Stage, snakemake: Any) -> None:
    with running(snakemake) as job:
        for done in make_files(stage, job.tasks, forced=job.forced):
            job.tell(done)
        job.finish({path: task.file.key for task in job.tasks for path in (task.file.path, *task.exports)})
