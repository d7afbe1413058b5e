"""Arrays that other programs wrote: `.npy` files, and Kaldi's archives with their `scp` lists.

Nothing in them is ever run. kaldiio's own loaders would unpickle entries and start commands, so only its
decoder of matrices is used.
"""

import functools
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.text import read_text

_SCP_ENTRY = re.compile(r"(.+?)(?::([0-9]{1,18}))?(?:\[([0-9]{1,9}):([0-9]{1,9})\])?")
_KEY = re.compile(rb"\s*(\S+)[ \t]")
_LONGEST_KEY = 1024


class UnreadableError(Exception):
    """Its text goes on from the array's name, as in `is empty.`"""


class Place(NamedTuple):
    """Where one array lies."""

    file: str
    offset: int | None = None
    """In a Kaldi file; None for a `.npy` file."""
    rows: tuple[int, int] | None = None
    """The first row and the one after the last, where an `scp` takes only some."""

    def __str__(self) -> str:
        return f"{self.file}:{self.offset}" if self.offset else self.file


def _binary_matrix(file: BinaryIO) -> Any:
    try:
        from kaldiio.matio import read_matrix_or_vector
    except ImportError:
        raise VoxflowError(
            f"{file.name} is a Kaldi archive, which needs kaldiio. Its licence allows only evaluation. If "
            "that suits you, run `pip install kaldiio`, which is voxflow's extra `kaldi`. If not, save the "
            "arrays as .npy files."
        ) from None
    return read_matrix_or_vector(file)


def _text_matrix(file: BinaryIO) -> Any:
    """kaldiio would take a matrix that starts with a whole number for one of integers."""
    lines = [file.readline()]
    while lines[-1] and b"]" not in lines[-1]:
        lines.append(file.readline())
    inside, _ = b"".join(lines).partition(b"[")[2].split(b"]")
    rows = [line.split() for line in inside.splitlines() if line.strip()]
    return np.array(rows if len(lines) > 1 else inside.split(), np.float64)


def _kaldi_array(file: BinaryIO) -> Any:
    start = file.tell()
    head = file.read(8)
    file.seek(start)
    if head.startswith(b"\0B"):
        return _binary_matrix(file)
    if head.lstrip().startswith(b"["):
        return _text_matrix(file)
    raise UnreadableError("is not a Kaldi matrix or vector.")


def _decoded(file: BinaryIO, *, kaldi: bool) -> Float32:
    try:
        array = _kaldi_array(file) if kaldi else np.lib.format.read_array(file, allow_pickle=False)
    except ValueError, AssertionError, struct.error, OverflowError, MemoryError:
        raise UnreadableError("is damaged, or holds something other than one array of numbers.") from None
    if array.dtype.kind not in "fiub":
        raise UnreadableError(f"holds {array.dtype} values, not real numbers.")
    while array.ndim > 2 and len(array) == 1:  # A network's batch of one.
        array = array[0]
    with np.errstate(over="ignore"):
        return np.asarray(array, np.float32, order="C")


def read_array(place: Place) -> Float32:
    if not os.path.isfile(place.file):
        raise UnreadableError("is no file.")
    try:
        with open(place.file, "rb") as file:
            file.seek(place.offset or 0)
            array = _decoded(file, kaldi=place.offset is not None)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror}).") from None
    return array[slice(*place.rows)] if place.rows else array


def archive_entries(path: str) -> Iterator[tuple[str, int, Float32]]:
    """Each key of an `ark` file, with the offset of its array and the array."""
    try:
        with open(path, "rb") as file:
            start = 0
            while (head := file.read(_LONGEST_KEY)).strip():
                if not (key := _KEY.match(head)):
                    raise UnreadableError("is not a key of a Kaldi archive.")
                offset = file.seek(start + key.end())
                yield os.fsdecode(key[1]), offset, _decoded(file, kaldi=True)
                start = file.tell()
    except UnreadableError as error:
        raise VoxflowError(f"{path}: the entry at byte {start:,} {error} Write the archive again.") from None
    except OSError as error:
        raise VoxflowError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from None


def _archive_path(written: str, scp: str) -> str:
    """Kaldi's relative paths start in a recipe's folder, above the list. Both may have moved since."""
    folder, path = Path(scp).parent, Path(written)
    guesses = [*(own / path for own in (folder, *folder.parents)), folder / path.name]
    return str(next(filter(os.path.isfile, guesses), guesses[0]))


def scp_entries(path: str) -> Iterator[tuple[str, Place]]:
    found = functools.cache(lambda written: _archive_path(written, path))
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (words := line.strip().split(None, 1)):
            continue
        entry = _SCP_ENTRY.fullmatch(words[-1])
        if len(words) < 2 or not entry or "|" in (words[1][0], words[1][-1]):
            raise VoxflowError(
                f"{path}, line {number}: expected a key and a place, as in `utt1 xvector.ark:5`. Commands "
                "are never run, so write their output to an archive first."
            )
        file, offset, first, last = entry.groups()
        yield words[0], Place(found(file), int(offset or 0), (int(first), int(last) + 1) if last else None)


def npy_files(folder: str) -> Iterator[Place]:
    """In order of name, without hidden ones."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        wanted = (name for name in sorted(names) if name.endswith(".npy") and name[0] != ".")
        yield from (Place(os.path.join(parent, name)) for name in wanted)
