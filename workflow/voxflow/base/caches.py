"""Somewhere for voxflow and its libraries to keep their caches where the home folder is read-only."""

import os
import tempfile
from pathlib import Path

from voxflow.base.errors import VoxflowError


def _writable(variable: str, default: str, name: str) -> Path | None:
    """A library's folder under an XDG base folder, if it can write there. Only an attempt tells."""
    folder = Path(os.environ.get(variable) or os.path.expanduser(default), name)
    if not folder.is_absolute():  # The user has no home at all.
        return None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def user_cache(library: str) -> Path | None:
    return _writable("XDG_CACHE_HOME", "~/.cache", library)


def _private_folder() -> Path:
    """Numba runs what it finds in its cache, so nobody else may be able to put anything there."""
    folder = Path(tempfile.gettempdir(), f"voxflow-cache-{os.getuid()}")
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise VoxflowError(
            f"The home folder cannot hold a cache, and {folder} is not yours alone. "
            "Set XDG_CACHE_HOME to a folder that you can write to."
        )
    return folder


def own_cache() -> Path:
    return user_cache("voxflow") or _private_folder()


def place_kernel_cache() -> None:
    """Call this before numba compiles. Where the installation is read-only, numba uses the user's cache."""
    if not user_cache("numba"):
        os.environ["XDG_CACHE_HOME"] = str(_private_folder())


def place_run_caches(spare: Path) -> None:
    """Call this before Snakemake starts. Jobs inherit the choice, so every node must see `spare`."""
    if not all(map(user_cache, ("snakemake", "numba", "matplotlib"))):
        os.environ["XDG_CACHE_HOME"] = str(spare)
    if not _writable("XDG_CONFIG_HOME", "~/.config", "matplotlib"):
        os.environ.setdefault("MPLCONFIGDIR", str(spare / "matplotlib"))
