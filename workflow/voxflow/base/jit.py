"""Compiling hot loops with numba: on first use, and once for all the jobs that start together.

No other module touches numba's internals. pyproject.toml bounds its version for their sake.
"""

import functools
import os
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar, cast

import xxhash

from voxflow.base.atomic import take_lock
from voxflow.base.caches import place_kernel_cache

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": True, "nogil": True, "error_model": "numpy"}


def compile_kernel(signature: str) -> Callable[[F], F]:
    """Compile a function now, or load it from numba's cache."""

    def decorate(function: F) -> F:
        import numba
        from numba.core.compiler_lock import global_compiler_lock
        from numba.core.registry import cpu_target

        place_kernel_cache()
        # numba locks the context and then the compiler. The other order would leave two threads waiting.
        context = cpu_target.target_context
        with global_compiler_lock:  # Threads may not refresh at once.
            context.refresh()  # Slow, and no reason to keep other jobs waiting.
        # numba names its cache after the function, and would hand back code that other options compiled.
        function.__qualname__ += "_" + xxhash.xxh32_hexdigest(repr(_OPTIONS).encode())
        lock = os.path.join(tempfile.gettempdir(), f"voxflow-{os.getuid()}-{function.__name__}.lock")
        with take_lock(lock):
            return cast(F, numba.njit(signature, **_OPTIONS)(function))

    return decorate


def kernel(signature: str) -> Callable[[F], F]:
    """Compile at the first call, so that a job with nothing to do never imports numba."""

    def decorate(function: F) -> F:
        compiled = functools.cache(lambda: compile_kernel(signature)(function))
        return cast(F, functools.wraps(function)(lambda *arguments: compiled()(*arguments)))

    return decorate
