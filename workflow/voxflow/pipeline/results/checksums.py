"""Telling files by their content, and reading each only once for as long as it stays as it is."""

import time
from collections.abc import Callable
from pathlib import Path

import xxhash

from voxflow.base.records import read_json, write_json
from voxflow.base.stamps import stamp
from voxflow.corpus.audit.cache import CLOCK_TICK_NS


def checksum(data: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(data)


def file_checksum(path: str | Path) -> str:
    """Empty where there is no file that can be read."""
    try:
        return checksum(Path(path).read_bytes())
    except OSError:
        return ""


class ContentCache:
    """Remembers what `read` says of files. Their times decide only whether to read them again."""

    def __init__(self, cache: Path, read: Callable[[str], str] = file_checksum) -> None:
        self._cache, self._read, self._known, self._grown = cache, read, read_json(cache), False

    def of(self, path: str) -> str:
        now, known = [*stamp(path)], self._known.get(path)
        if known and known[1:] == now:
            return known[0]
        # Within a tick of the clock, a file could change again and keep its times.
        settled = time.time_ns() - now[2] > CLOCK_TICK_NS
        found = self._read(path)
        if settled:
            self._known[path], self._grown = [found, *now], True
        return found

    def save(self) -> None:
        if self._grown:
            write_json(self._cache, self._known)
