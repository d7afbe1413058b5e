"""Compiling hot loops: on first use, and once for all the jobs that start together."""

import functools
import os
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def kernel(signature: str) -> Callable[[F], F]:
    """Compile with numba at the first call, so that a job with nothing to do never imports it."""

    def decorate(function: F) -> F:
        @functools.cache
        def compiled() -> Any:
            import numba
            from filelock import FileLock
            from numba.core.registry import cpu_target

            cpu_target.target_context.refresh()  # Slow, and no reason to keep other jobs waiting.
            lock = os.path.join(tempfile.gettempdir(), f"voxflow-{os.getuid()}-{function.__name__}.lock")
            with FileLock(lock):
                return numba.njit(signature, cache=True, fastmath=True, nogil=True, error_model="numpy")(
                    function
                )

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        return cast(F, call)

    return decorate
