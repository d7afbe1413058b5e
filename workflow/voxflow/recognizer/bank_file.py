"""A bank's one file: reading it, replacing it, and adding to a large one where it lies."""

import atexit
import io
import os
import struct
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import h5py
from h5py import h5f, h5i
from pydantic import ValidationError

from voxflow.base.atomic import replacing
from voxflow.base.errors import VoxflowError
from voxflow.config.document import explain
from voxflow.config.system import System
from voxflow.recognizer.bank import Bank
from voxflow.recognizer.bank_format import FORMAT_VERSION, dump_addition, dump_bank, load_bank, stored_facts
from voxflow.recognizer.room import Room


def write_bank(bank: Bank, path: str | os.PathLike[str]) -> None:
    """The old file stays whole until the new one is."""
    with replacing(os.path.realpath(path), durable=True) as stream:
        dump_bank(bank, stream, with_room=True)


class _OwnPosition(io.RawIOBase):
    """Reads an open file. Forked processes share a file's position, and would get each other's models."""

    def __init__(self, stream: BinaryIO) -> None:
        self._descriptor, self._position = os.dup(stream.fileno()), 0
        weakref.finalize(self, os.close, self._descriptor).atexit = False

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, os.fstat(self._descriptor).st_size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._position += (count := os.preadv(self._descriptor, [buffer], self._position))
        return count


@atexit.register
def _close_banks() -> None:
    """HDF5 would close them after Python has ended, and crash on calling their reader."""
    for own in h5f.get_obj_ids(types=h5f.OBJ_DATASET | h5f.OBJ_GROUP | h5f.OBJ_FILE):
        if own.valid and _OwnPosition.__name__.encode() in h5f.get_name(own):
            h5py.File(h5i.get_file_id(own)).close()


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[tuple[Any, BinaryIO]]:
    """As HDF5 and as bytes. The first stays open for as long as anything refers to it."""
    if not os.path.exists(path):
        raise VoxflowError(f"There is no bank at {path}. Make one with `voxflow enroll`.")
    try:
        with open(path, "rb") as stream:
            file = h5py.File(_OwnPosition(stream), "r")
            if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
                raise VoxflowError(
                    f"{path} has format version {version}, and this voxflow reads banks up to version "
                    f"{FORMAT_VERSION}. Upgrade voxflow to use it."
                )
            yield file, stream
    except ValidationError as error:
        raise VoxflowError(
            f"{path} uses a setting or a kind that is not installed here, and is left as it is. Upgrade "
            f"voxflow, or install the package that adds the kind.\n{explain(error)}"
        ) from None
    except OSError, KeyError, TypeError, ValueError, struct.error:
        raise VoxflowError(
            f"{path} is not a speaker bank, or is damaged or unreadable, and is left as it is. "
            "The bank's path comes first in every command."
        ) from None


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_mtime_ns


class BankFile:
    """A bank, and what it was when it was read."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        with _opened(path) as (file, stream):
            self._room, self._status = Room.of(file), os.fstat(stream.fileno())
            self.bank = bank = load_bank(file, self._room.entries(stream) if self._room else ())
        self._path, self._trained, self._false_accept = path, bank.trained, bank.false_accept
        self._voices = {name: (voice, len(stored_facts(bank, voice))) for name, voice in bank.voices.items()}

    def _has_only_grown(self, bank: Bank) -> bool:
        """Whether all that the file holds still belongs in it, and nothing was learnt of the old voices."""
        if not (self._trained and bank.trained) or bank.false_accept != self._false_accept:
            return False
        for name, (old, facts) in self._voices.items():
            if (voice := bank.voices.get(name)) is None or (
                voice is old and len(stored_facts(bank, old)) > facts
            ):
                return False
            if not set(old.recordings) <= set(voice.recordings):
                return False
        before, after = (own.environments[0].streams[0].background for own in (self._trained, bank.trained))
        return before is after

    def extend_to(self, bank: Bank) -> bool:
        """Whether the room took all that is new in the bank. The caller must hold the file's lock."""
        if not (self._room and bank.trained and self._has_only_grown(bank)):
            return False
        new = [name for name, own in bank.voices.items() if own is not self._voices.get(name, [None])[0]]
        if sum(len(own.flac()) for name in new for own in bank.voices[name].recordings) > self._room.size:
            return False
        # After a failure the file is as it was. Writing it anew will then either work or name the cause.
        with suppress(OSError), open(self._path, "r+b") as stream:
            status = os.fstat(stream.fileno())
            # A hard link may be somebody's backup.
            if _identity(status) == _identity(self._status) and status.st_nlink == 1:
                return not new or self._room.add(stream, dump_addition(bank, bank.trained, new))
        return False


def read_bank(path: str | os.PathLike[str]) -> Bank:
    """The file stays open while the bank is in use, and nothing that the bank reads in it ever changes."""
    return BankFile(path).bank


def require_bank(path: str | os.PathLike[str], *, sealed: bool = False) -> None:
    """Refuses anything but a bank that can be used here, without reading all of it."""
    with _opened(path) as (file, _):
        System.model_validate_json(file.attrs["recipe"])
        if sealed and "outsiders" not in file:
            raise VoxflowError(
                f"{path} is a bank whose audio would be lost, and is left as it is. Name another file."
            )


def holds_something(path: str | os.PathLike[str]) -> bool:
    """An empty file, such as a fresh temporary one, holds nothing to lose."""
    return os.path.exists(path) and (not os.path.isfile(path) or os.path.getsize(path) > 0)


def require_replaceable(path: str | os.PathLike[str], *, by_a_sealed_bank: bool = False) -> None:
    if not holds_something(path):
        return
    require_bank(path, sealed=by_a_sealed_bank)
    if not os.stat(path).st_mode & 0o222:  # A rename would get past the protection.
        raise VoxflowError(f"{path} is read-only, and is left as it is. Allow writing, or change a copy.")
