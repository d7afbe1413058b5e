"""How this process uses the machine's cores."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _thread_pools() -> Any:
    import numpy  # noqa: F401  # Its BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """One thread gives the same sums whatever the cores, and is faster on products as small as these."""
    return _thread_pools().limit(limits=1)


@contextmanager
def parallel() -> Iterator[Mapper]:
    """A `map` on threads, which are safe inside a user's program. The heavy calls release Python's lock."""
    pool = ThreadPoolExecutor(usable_cpus())
    try:
        with one_blas_thread():
            yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
