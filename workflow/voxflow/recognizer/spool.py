"""Somewhere to put a large bank's audio while it trains, so that it need not stay in memory."""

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
        self._file = tempfile.SpooledTemporaryFile()  # noqa: SIM115
        self._lock, self._held = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Callable[[], bytes]:
        """Returns what reads the data again."""
        with self._lock:
            if self._held + len(data) <= _MOST_IN_MEMORY:
                self._held += len(data)
                return lambda: data
            try:
                self._file.rollover()
                start, length = self._file.tell(), len(data)
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise VoxflowError(
                    f"Cannot keep the audio in {tempfile.gettempdir()}: {error.strerror}. Make room there, "
                    "or name another folder in the environment variable TMPDIR."
                ) from None
        return lambda: os.pread(self._file.fileno(), length, start)
