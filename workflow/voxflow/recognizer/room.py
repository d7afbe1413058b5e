"""Spare room in a large HDF5 file, which takes entries without a change to anything else in the file.

The room starts with the number of its bytes that are in use. Each entry follows its own length. An entry
reaches the disk before that first number changes, so a reader finds either all of it or nothing.
"""

import os
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np

NAME = "additions"
_NUMBER = struct.Struct("<q")


def reserve(file: Any, size: int) -> None:
    """HDF5 lays out the whole dataset and writes only its start, so the rest takes no time."""
    dataset = file.create_dataset(NAME, (size,), np.uint8, fill_time="never")
    dataset[: _NUMBER.size] = np.frombuffer(_NUMBER.pack(_NUMBER.size), np.uint8)


class Room(NamedTuple):
    """It is read and written past HDF5, whose caches would give a reader what an earlier reader saw."""

    start: int
    size: int

    @classmethod
    def of(cls, file: Any) -> Room | None:
        return cls(file[NAME].id.get_offset(), len(file[NAME])) if NAME in file else None

    def _number(self, stream: BinaryIO, offset: int) -> int:
        (number,) = _NUMBER.unpack(os.pread(stream.fileno(), _NUMBER.size, self.start + offset))
        if not 0 < number <= self.size - offset:
            raise ValueError("The room is damaged.")
        return number

    def entries(self, stream: BinaryIO) -> list[bytes]:
        used, offset, found = self._number(stream, 0), _NUMBER.size, []
        while offset < used:
            length, offset = self._number(stream, offset), offset + _NUMBER.size
            found.append(os.pread(stream.fileno(), length, self.start + offset))
            offset += length
        return found

    def add(self, stream: BinaryIO, entry: bytes) -> bool:
        """Whether it fitted."""
        used, data = self._number(stream, 0), _NUMBER.pack(len(entry)) + entry
        if used + len(data) > self.size:
            return False
        for offset, own in ((used, data), (0, _NUMBER.pack(used + len(data)))):
            stream.seek(self.start + offset)
            stream.write(own)
            stream.flush()
            os.fsync(stream.fileno())
        return True
