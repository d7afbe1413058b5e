"""How this process uses the machine's cores."""

import ctypes
import functools
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from voxflow.base.errors import VoxflowError

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_inherited: list[Callable[[], Any]] = []


def usable_cpus() -> int:
    return os.process_cpu_count() or 1


def favour_speed() -> None:
    """For a process that is voxflow's alone."""
    gc.set_threshold(100_000)  # Plans and imports are many small objects, with few cycles.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        # glibc would hand each batch's arrays back to the system, and fault them in again for the next.
        mallopt(_MMAP_THRESHOLD, 30_000_000)
        mallopt(_TRIM_THRESHOLD, 60_000_000)
        mallopt(_ARENA_MAX, 1)  # With an arena each, no thread could use what another has freed.


@functools.cache
def _thread_pools() -> Any:
    import numpy  # noqa: F401  # Its BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _OneBlasThread:
    """The limit holds for the whole process, so the first thread sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_ONE_BLAS_THREAD = _OneBlasThread()


def one_blas_thread() -> AbstractContextManager[None]:
    """One thread gives the same sums whatever the cores, and is faster on products as small as these."""
    return _ONE_BLAS_THREAD


@contextmanager
def parallel() -> Iterator[Mapper]:
    """A `map` on threads, which are safe inside a user's program. The heavy calls release Python's lock."""
    pool = ThreadPoolExecutor(usable_cpus())
    try:
        with one_blas_thread():
            yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(calls: Sequence[Callable[[], Any]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report.
    _inherited[:] = calls


def _call(number: int) -> Any:
    return _inherited[number]()


def from_processes[Result](calls: Sequence[Callable[[], Result]], *, workers: int) -> Iterator[Result]:
    """The result of each call, in order. Forked workers inherit the calls, and only Linux forks safely."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    workers = min(workers, len(calls))
    if workers < 2 or sys.platform != "linux" or current_process().daemon:  # A daemon may have no children.
        yield from (call() for call in calls)
        return
    try:
        with ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (calls,)) as pool:
            yield from pool.map(_call, range(len(calls)), chunksize=1 + len(calls) // (16 * workers))
    except BrokenProcessPool:
        raise VoxflowError("A worker process died. Check the free memory, then try again.") from None


def in_processes[Result](calls: Sequence[Callable[[], Result]], *, workers: int) -> list[Result]:
    return list(from_processes(calls, workers=workers))
