"""Writing a file so that readers see all of it or none of it, and so that editors take turns."""

import fcntl
import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from voxflow.base.errors import VoxflowError

PARTIAL_SUFFIX = ".voxflow-partial"


def _cannot_write(path: str | os.PathLike[str], error: OSError) -> VoxflowError:
    return VoxflowError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Check the folder's free space and permissions, then run the same command again."
    )


@contextmanager
def replacing(path: str | os.PathLike[str], *, durable: bool = False) -> Iterator[BinaryIO]:
    """Write under a temporary name, then rename.

    `durable` is for a user's own data, which cannot be computed again: it reaches the disk first, and keeps
    its mode, or is its owner's alone if new.
    """
    partial = f"{os.fspath(path)}.{os.getpid()}{PARTIAL_SUFFIX}"
    try:
        folder = os.path.dirname(partial)
        if folder and not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
        mode = 0o600 if durable else 0o666
        with open(partial, "w+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if durable and os.path.exists(path):
                shutil.copymode(path, partial)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(partial)
        if isinstance(error, OSError):
            raise _cannot_write(path, error) from None
        raise


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def take_lock(path: str | os.PathLike[str], *, wait: bool = True) -> BinaryIO:
    """The lock lasts until the returned file is closed or the process ends.

    Without `wait`, a lock that someone else holds raises BlockingIOError.
    """
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        file = open(path, "ab")  # noqa: SIM115
    except OSError as error:
        raise _cannot_write(path, error) from None
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        file.close()
        if isinstance(error, BlockingIOError):
            raise
        raise VoxflowError(
            f"Cannot lock {path}: its file system gives no file locks ({error.strerror}). "
            "Use a folder on another file system, or have this one mounted with support for `flock`."
        ) from None
    return file


@contextmanager
def exclusive(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until nobody else edits `path`, and clear what an editor that was killed left behind."""
    folder, name = os.path.split(os.path.realpath(path))
    with take_lock(os.path.join(folder, f".{name}.lock")):
        for partial in glob.glob(f"{glob.escape(os.path.join(folder, name))}.[0-9]*{PARTIAL_SUFFIX}"):
            os.unlink(partial)
        yield
