"""Loading an ONNX file into onnxruntime, in the fastest form that computes the same."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from voxflow.base.atomic import write_atomically
from voxflow.base.caches import user_cache
from voxflow.base.errors import VoxflowError

_CHECKED_FRAMES = (37, 400, 531)
"""Part of a segment, whole segments, and both."""
_CHECKSUM_BYTES = 16
_GATED = (b"AveragePool", b"Sigmoid")


def _session(model: str | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The same sums on any machine. Callers run pieces side by side.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _agree(plain: Any, rewritten: Any) -> bool:
    (given,), rng = plain.get_inputs(), np.random.default_rng(0)
    for length in _CHECKED_FRAMES:
        frames = {given.name: rng.standard_normal((1, length, given.shape[2]), np.float32)}
        expected, found = (own.run(None, frames)[-1] for own in (plain, rewritten))
        if not np.linalg.norm(found - expected) <= 1e-4 * np.linalg.norm(expected):
            return False
    return True


def _rewritten(path: Path, file: bytes) -> bytes:
    """Empty where the result would not run, or would compute something else."""
    from voxflow.features.shortcuts import with_shortcuts

    plain = _session(os.fspath(path))
    with suppress(Exception):  # onnxruntime's errors share no narrower class.
        if _agree(plain, _session(rewritten := with_shortcuts(file))):
            return rewritten
    return b""


def session_of(path: Path) -> Any:
    """Rewriting and checking take seconds, so the result is kept in the user's cache."""
    file = path.read_bytes()
    if not all(own in file for own in _GATED) or not (folder := user_cache("voxflow")):
        return _session(os.fspath(path))
    (key := xxhash.xxh3_128(file)).update(Path(__file__).with_name("shortcuts.py").read_bytes())
    kept = folder / f"encoder-{key.hexdigest()}"
    with suppress(OSError):  # A missing or damaged one is made again.
        checksum, rewritten = (data := kept.read_bytes())[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == xxhash.xxh3_128_digest(rewritten):
            return _session(rewritten or os.fspath(path))
    rewritten = _rewritten(path, file)
    with suppress(VoxflowError):  # A full disk costs only time.
        write_atomically(kept, xxhash.xxh3_128_digest(rewritten) + rewritten)
    return _session(rewritten or os.fspath(path))
