"""Compiling hot loops with numba: on first use, and once for all the jobs that start together.

No other module touches numba's internals. pyproject.toml bounds its version for their sake.
"""

import functools
import os
import tempfile
from collections.abc import Callable
from typing import Any, cast

import xxhash

from voxflow.base.atomic import take_lock
from voxflow.base.caches import place_kernel_cache

_OPTIONS: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}


def vector_floats() -> int:
    """How many float32 fit a vector register, or 8 at least. numba caches kernels by the same features."""
    from numba.core import codegen, config

    named = vars(config)["CPU_FEATURES"]
    features = codegen.get_host_cpu_features() if named is None else named
    return 16 if "+avx512f" in features else 8


def start_numba() -> None:
    """As far as a cached kernel needs it."""
    from numba.core.registry import cpu_target
    from numba.core.runtime.nrt import rtsys

    rtsys.initialize(cpu_target.target_context)


def _quick_cache(function: Callable[..., Any]) -> Any:
    """numba's own cache first imports all that its compiler knows, which takes half a second."""
    from numba.core.caching import FunctionCache

    def load_overload(signature: object, context: object) -> object:
        start_numba()
        if (found := cache._load_overload(signature, context)) is None:
            # The compiler imports scipy.linalg, and would deadlock with a thread that is importing this.
            import scipy.special  # noqa: F401
        return found

    cache: Any = FunctionCache(function)
    cache.load_overload = load_overload
    return cache


def compile_kernel[F: Callable[..., Any]](signature: str) -> Callable[[F], F]:
    """Compile a function now, or load it from numba's cache."""

    def decorate(function: F) -> F:
        import numba

        place_kernel_cache()
        # numba names its cache after the function, and would hand back code that other options compiled.
        function.__qualname__ += "_" + xxhash.xxh32_hexdigest(repr(_OPTIONS).encode())
        compiled: Any = numba.njit(**_OPTIONS)(function)
        compiled._cache = _quick_cache(function)
        lock = os.path.join(tempfile.gettempdir(), f"voxflow-{os.getuid()}-{function.__name__}.lock")
        with take_lock(lock):
            compiled.compile(signature)
        compiled.disable_compile()
        return cast(F, compiled)

    return decorate


def kernel[F: Callable[..., Any]](signature: str) -> Callable[[F], F]:
    """Compile at the first call, so that a job with nothing to do never imports numba."""

    def decorate(function: F) -> F:
        compiled = functools.cache(lambda: compile_kernel(signature)(function))
        return cast(F, functools.wraps(function)(lambda *arguments: compiled()(*arguments)))

    return decorate
