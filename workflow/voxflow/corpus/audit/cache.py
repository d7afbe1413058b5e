"""Remembering what was found in a file for as long as the file stays as it is."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.stamps import Stamp

FORMAT = 2
CLOCK_TICK_NS = 20_000_000

Entries = dict[str, list[Any]]


def outwait_clock_tick(stamps: Iterable[Stamp]) -> None:
    """File times advance in ticks, so a file read within the tick of its last edit could change unseen."""
    age_ns = time.time_ns() - max((ctime_ns for _, _, ctime_ns in stamps), default=0)
    if 0 <= age_ns < CLOCK_TICK_NS:
        time.sleep((CLOCK_TICK_NS - age_ns) / 1e9)


def load_entries(path: Path | None, *, code_key: str) -> Entries:
    """Nothing, if the cache is missing, damaged or was written by other code."""
    if path is None:
        return {}
    try:
        data = Path(path).read_bytes()
    except OSError:
        return {}
    body = data[data.find(b"\n") + 1 : -1]
    entries: Entries = json.loads(body) if data == _wrap(body, code_key=code_key) else {}
    return entries


def save_entries(path: Path, entries: Entries, *, code_key: str) -> None:
    body = json.dumps(entries, separators=(",", ":")).encode()
    with suppress(VoxflowError):  # a cache that cannot be written costs only time
        write_atomically(path, _wrap(body, code_key=code_key))


def _wrap(body: bytes, *, code_key: str) -> bytes:
    """One JSON object. Its checksum catches damage that would still parse."""
    header = {"format": FORMAT, "code_key": code_key, "checksum": xxhash.xxh3_64_hexdigest(body)}
    return json.dumps(header)[:-1].encode() + b', "entries":\n' + body + b"}"
