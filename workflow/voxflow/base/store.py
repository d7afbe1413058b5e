"""Stored files: HDF5 with plain arrays, a format version, and the key of what they were made from.

A run writes tens of thousands of small files, so this uses h5py's low-level calls, builds each file in
memory, and writes it whole. A file closes with its last reference, since `close` would look through every
object that h5py knows. HDF5's own locking, which fails on NFS, is never needed.
"""

import functools
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

import h5py
import numpy as np
from h5py import h5a, h5d, h5f, h5p, h5s, h5t
from numpy.typing import NDArray

from voxflow.base.arrays import Arrays
from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError

FORMAT_VERSION = 1

Attributes = Mapping[str, str | int | float]
Shared = tuple[tuple[str, str | int | float], ...]

_TEXT = h5py.string_dtype()
_SCALAR = h5s.create(h5s.SCALAR)
_UNDATED = h5p.create(h5p.DATASET_CREATE)
_UNDATED.set_obj_track_times(False)
_COMPACT = _UNDATED.copy()
_COMPACT.set_layout(h5d.COMPACT)
_MOST_COMPACT = 2048
"""Bytes of an array that goes into its header. Apart from it, it would take a block of this size."""
_UNLOCKED = h5p.create(h5p.FILE_ACCESS)
_UNLOCKED.set_file_locking(False, ignore_when_disabled=True)
_LEAST_COMPRESSED, _MOST_CHUNK_ROWS = 8192, 1 << 16
_image_numbers = count()


class DamagedFileError(VoxflowError):
    """A stored file is missing, cut short, or not voxflow's."""


@functools.cache
def _types(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """The HDF5 types of `dtype` on disk and in memory."""
    return h5t.py_create(dtype, logical=True), h5t.py_create(dtype)


def _set_attributes(file: Any, attributes: Attributes) -> None:
    for name, value in attributes.items():
        array = np.array(_valid_text(value), _TEXT) if isinstance(value, str) else np.array(value)
        on_disk, in_memory = _types(array.dtype)
        h5a.create(file, name.encode(), on_disk, _SCALAR).write(array, in_memory)


def _valid_text(text: str) -> str:
    """File names that are not UTF-8 reach Python as lone surrogates, which HDF5 refuses."""
    return text.encode(errors="backslashreplace").decode()


def _in_memory() -> Any:
    access = h5p.create(h5p.FILE_ACCESS)
    access.set_fapl_core(block_size=1 << 16, backing_store=False)
    access.set_fclose_degree(h5f.CLOSE_STRONG)
    access.set_meta_block_size(0)  # Room for later metadata would stay empty.
    return access


def _image_name() -> bytes:
    return b"image %d" % next(_image_numbers)


def _finish(file: Any) -> bytes:
    h5f.flush(file)
    return file.get_file_image()


@functools.lru_cache(maxsize=256)
def _blank(shared: Shared) -> Any:
    """Access to a copy of a file that has only the shared attributes."""
    access, creation = _in_memory(), h5p.create(h5p.FILE_CREATE)
    creation.set_obj_track_times(False)  # The same contents are then the same bytes.
    file = h5f.create(_image_name(), fcpl=creation, fapl=access)
    _set_attributes(file, {"format_version": FORMAT_VERSION, **dict(shared)})
    access.set_file_image(_finish(file))
    return access


def _layout(array: NDArray[Any]) -> Any:
    """Tables repeat themselves, and shrink to a fraction. Measurements do not."""
    if 0 < array.nbytes <= _MOST_COMPACT:
        return _COMPACT
    if not array.dtype.names or array.nbytes < _LEAST_COMPRESSED:
        return _UNDATED
    layout = _UNDATED.copy()
    layout.set_chunk((min(len(array), _MOST_CHUNK_ROWS), *array.shape[1:]))
    layout.set_shuffle()
    layout.set_deflate(1)
    return layout


def flatten(settings: Mapping[str, Any]) -> dict[str, str | int | float]:
    """Settings as attributes: numbers and text as they are, anything else as JSON."""
    return {k: v if isinstance(v, str | int | float) else json.dumps(v) for k, v in settings.items()}


def encode(arrays: Arrays, attributes: Attributes, *, shared: Attributes) -> bytes:
    """The bytes of a file. `shared` attributes are those of many files, and are laid out only once."""
    file = h5f.open(_image_name(), h5f.ACC_RDWR, fapl=_blank(tuple(shared.items())))
    if text := next((name for name, value in shared.items() if isinstance(value, str)), None):
        # HDF5 adds strings to a heap that it has read, and otherwise takes 4 kB more.
        Stored(file).text(text)
    _set_attributes(file, attributes)
    for name, array in arrays.items():
        on_disk, in_memory = _types(array.dtype)
        dataset = h5d.create(
            file, name.encode(), on_disk, h5s.create_simple(array.shape), dcpl=_layout(array)
        )
        dataset.write(h5s.ALL, h5s.ALL, np.require(array, requirements="C"), in_memory)
    return _finish(file)


def write(path: str, arrays: Arrays, attributes: Attributes, *, shared: Attributes) -> None:
    write_atomically(path, encode(arrays, attributes, shared=shared))


class Stored:
    """An open file."""

    def __init__(self, file: Any) -> None:
        self.file = file

    def _scalar(self, name: str, dtype: np.dtype[Any]) -> Any:
        attribute, value = h5a.open(self.file, name.encode()), np.empty((), dtype)
        if attribute.shape != ():  # The low-level read would write past `value`.
            raise KeyError(name)
        try:
            attribute.read(value, _types(dtype)[1])
        except TypeError:
            raise KeyError(name) from None
        return value.item()

    def text(self, name: str) -> str:
        return self._scalar(name, _TEXT).decode()

    def number(self, name: str) -> int:
        return self._scalar(name, np.dtype(np.int64))

    def array(self, name: str) -> NDArray[Any]:
        dataset = h5d.open(self.file, name.encode())
        array = np.empty(dataset.shape, dataset.dtype)
        dataset.read(h5s.ALL, h5s.ALL, array, _types(array.dtype)[1])
        return array

    def arrays(self) -> Arrays:
        names: list[bytes] = []
        self.file.links.iterate(names.append)
        return {name.decode(): self.array(name.decode()) for name in names}


def require_known_format(path: str | os.PathLike[str], version: int) -> None:
    if version > FORMAT_VERSION:
        raise VoxflowError(
            f"{path} has format version {version}, and this voxflow reads up to {FORMAT_VERSION}. "
            "Upgrade voxflow to use it."
        )


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Stored]:
    """Open a stored file for reading, refusing one from a newer release."""
    stored = Stored(None)
    try:
        stored.file = h5f.open(os.fsencode(path), h5f.ACC_RDONLY, fapl=_UNLOCKED)
        require_known_format(path, stored.number("format_version"))
        yield stored
    except OSError, KeyError, RuntimeError:
        raise DamagedFileError(
            f"{path} is missing, damaged, or not a voxflow file. Run the command that made it again."
        ) from None
    finally:
        stored.file = None


def stored_key(path: str) -> str | None:
    """The key in a file; None where there is no whole file."""
    if not os.path.exists(path):
        return None
    try:
        with opened(path) as stored:
            return stored.text("key")
    except DamagedFileError:
        return None


class File(NamedTuple):
    """A file in a results folder, and the key that it has once it is up to date."""

    results: str
    path: str
    key: str

    @property
    def location(self) -> str:
        return f"{self.results}/{self.path}"

    @contextmanager
    def opened(self) -> Iterator[Stored]:
        with opened(self.location) as stored:
            if stored.text("key") != self.key:
                raise VoxflowError(f"{self.location} is out of date. Run the study again.")
            yield stored

    def arrays(self) -> Arrays:
        with self.opened() as stored:
            return stored.arrays()
