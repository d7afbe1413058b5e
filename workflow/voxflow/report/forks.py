"""Sharing work among forked processes, which inherit it instead of unpickling it."""

import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")
_calls: list[Callable[[], Any]] = []


def _call(number: int) -> Any:
    return _calls[number]()


def call_all(calls: Sequence[Callable[[], Result]], *, workers: int) -> list[Result]:
    """The result of each call, in order. Only Linux forks safely."""
    workers = min(workers, len(calls))
    if workers < 2 or sys.platform != "linux":
        return [call() for call in calls]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    _calls[:] = calls
    # Ctrl-C is the parent's to report.
    with ProcessPoolExecutor(
        workers, get_context("fork"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    ) as pool:
        return list(pool.map(_call, range(len(calls))))
