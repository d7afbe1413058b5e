"""Somewhere to put a large bank's audio while it trains, so that it need not stay in memory."""

import tempfile
import threading
import weakref
from collections.abc import Callable

from voxflow.base.errors import VoxflowError

_MOST_IN_MEMORY = 32 << 20


class Spool:
    """Any number of threads may use one. Its file has no name, and so cannot be left behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._lock, self._size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Callable[[], bytes]:
        """Returns what reads the data again."""
        with self._lock:
            start, length = self._size, len(data)
            try:
                self._file.seek(start)
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise VoxflowError(
                    f"Cannot keep the audio in {tempfile.gettempdir()}: {error.strerror}. Make room there, "
                    "or name another folder in the environment variable TMPDIR."
                ) from None
            self._size += length
        return lambda: self._read(start, length)

    def _read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)
