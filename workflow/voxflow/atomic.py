"""Writing a file so that readers see all of it or none of it."""

import os
from pathlib import Path

from voxflow.errors import VoxflowError

PARTIAL_SUFFIX = ".voxflow-partial"


def write_atomically(path: str | Path, data: bytes, *, durable: bool = False) -> None:
    """Write under a temporary name, then rename. `durable` is for files that cannot be computed again."""
    partial = f"{path}.{os.getpid()}{PARTIAL_SUFFIX}"
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(partial, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        if os.path.exists(partial):
            os.unlink(partial)
        raise VoxflowError(
            f"Cannot write {path}: {error.strerror}. "
            "Check the folder's free space and permissions, then run the same command again."
        ) from None
