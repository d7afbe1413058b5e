"""How a bank's training uses the cores. Results come one by one, so that they can be put aside."""

import functools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from voxflow.base.machine import Mapper, from_processes, parallel, usable_cpus
from voxflow.config.system import System

_LEAST_FORKED = 60
"""For fewer speakers, forking costs more than it saves."""


def _on_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    with parallel() as mapper:
        yield from mapper(function, items)


def _forking(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Not beside other threads, whose locks a forked process would inherit."""
    if threading.active_count() > 1 or sys.platform != "linux":
        return _on_threads(function, items)
    return from_processes([functools.partial(function, own) for own in items], workers=usable_cpus())


def _forking_for_many(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    if len(listed := [*items]) < _LEAST_FORKED:
        return _on_threads(function, listed)
    first = function(listed[0])  # It loads the kernels, once for all workers.
    return chain([first], _forking(function, listed[1:]))


def _gains_by_forking(system: System) -> bool:
    """Small arrays of frames hold Python's lock half of the time, so processes are faster than threads.

    An encoder does not hold it, and what a stream's own copies remember would be lost with a worker.
    """
    return not (system.embeds or any(own.copies for own in system.streams))


def over_speakers(system: System) -> Mapper:
    return _forking_for_many if _gains_by_forking(system) else _on_threads


def over_environments(system: System) -> Mapper:
    """For few speakers, since each worker then holds all of their speech."""
    return _forking if _gains_by_forking(system) else _on_threads
