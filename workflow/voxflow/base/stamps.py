"""Telling that a file has changed without reading it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from voxflow.base.errors import VoxflowError

Stamp = tuple[int, int, int]
MISSING: Stamp = (-1, 0, 0)


def stamp(path: str | os.PathLike[str]) -> Stamp:
    """Size, mtime and ctime in ns, or MISSING. The ctime shows an edit that keeps the other two."""
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def unchanged(path: str, audited: Stamp | None) -> Iterator[None]:
    """A file's key was taken from its audit, so nothing may be stored from another version of it."""
    try:
        yield
    finally:
        if stamp(path) != audited:
            raise VoxflowError(f"{path} changed during the run. Run the same command again.")
