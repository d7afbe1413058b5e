"""Telling voxflow's stored files from others that lie among them."""

import os

import h5py
import numpy as np
import xxhash

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.errors import VoxflowError

_HDF5 = b"\x89HDF\r\n\x1a\n"


def _checksum(arrays: Arrays) -> str:
    hasher = xxhash.xxh3_64()
    for name in sorted(arrays):
        hasher.update(name.encode())
        hasher.update(np.asarray(arrays[name]).tobytes())
    return hasher.hexdigest()


def write_stored(
    file: store.File, arrays: Arrays, attributes: store.Attributes, *, shared: store.Attributes
) -> None:
    own = {"key": file.key, "path": file.path, "checksum": _checksum(arrays), **attributes}
    # A kind from another package may give a setting any name.
    settings = {f"setting {name}" if name in own else name: value for name, value in shared.items()}
    store.write(file.location, arrays, own, shared=settings)


def written_there(results: str, path: str) -> bool:
    """A stored file names its place and its datasets' checksum. A copy or an edit no longer fits them."""
    try:
        with store.opened(f"{results}/{path}") as stored:
            return stored.text("path") == path and stored.text("checksum") == _checksum(stored.arrays())
    except store.DamagedFileError, ValueError, TypeError:
        return False


def _is_wreck(location: str) -> bool:
    """What a crash leaves of a stored file: nothing, zeros, or HDF5 that no longer opens."""
    try:
        with open(location, "rb") as file:
            head = file.read(len(_HDF5))
            if not _HDF5.startswith(head):
                return not any(head) and not any(file.read())
    except OSError:
        return False
    try:
        h5py.File(location, locking=False).close()
    except OSError:
        return True
    return not head


def require_replaceable(file: store.File) -> None:
    location = file.location
    if os.path.exists(location) and not written_there(file.results, file.path) and not _is_wreck(location):
        raise VoxflowError(
            f"{location} lies where a result must go, but it was edited or is not voxflow's. Move "
            "it away, then run the same command again."
        )
