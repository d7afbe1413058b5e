"""Somewhere to put what a large bank needs while it trains, so that it need not stay in memory."""

import functools
import os
import tempfile
import threading
import weakref
from collections.abc import Callable

from voxflow.base.errors import VoxflowError

_MOST_IN_MEMORY = 32 << 20


class Spool:
    """Threads may share one, and forked processes may read it. Its file has no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._lock, self._size = threading.Lock(), 0
        weakref.finalize(self, self._file.close).atexit = False  # A program may save its bank as it exits.

    def keep(self, data: bytes) -> Callable[[], bytes]:
        """Returns what reads the data again."""
        with self._lock:
            try:
                start = self._file.seek(self._size)
                self._size += self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise VoxflowError(
                    f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. Make room "
                    "there, or name another folder in the environment variable TMPDIR."
                ) from None
        return functools.partial(self._read, start, len(data))

    def _read(self, start: int, length: int) -> bytes:
        with self._lock:
            if self._size <= _MOST_IN_MEMORY:
                self._file.seek(start)
                return self._file.read(length)
        return os.pread(self._file.fileno(), length, start)  # Forked processes share the file's position.
