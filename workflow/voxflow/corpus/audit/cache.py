"""Remembering what was found in a file for as long as the file stays as it is."""

import io
import json
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import xxhash

from voxflow.audio import Fingerprint
from voxflow.base.atomic import replacing, write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.stamps import Stamp

FORMAT = 6
CLOCK_TICK_NS = 20_000_000

Entries = dict[str, list[Any]]


class Memory(NamedTuple):
    """What the cache holds, and what this audit adds to it."""

    known: Entries
    learnt: Entries

    def recall[Verdict](self, key: str, state: object, judge: Callable[[], Verdict]) -> Verdict:
        """What `judge` gives, which must fit JSON. It is called only if `state` has changed."""
        seal = xxhash.xxh3_128_hexdigest(ascii(state).encode())
        if key in self.known and self.known[key][0] == seal:
            return cast(Verdict, self.known[key][1])
        verdict = judge()
        self.learnt[key] = [seal, verdict]
        return verdict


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


def load_fingerprints(path: Path | None, *, code_key: str) -> dict[str, Fingerprint]:
    """By the digest of their audio. Nothing, if the file is missing, damaged or was written by other code."""
    try:
        data = path.read_bytes() if path else b""
    except OSError:
        return {}
    file = io.BytesIO(data)
    if file.readline() != _seal([memoryview(data)[file.tell() :]], code_key=code_key):
        return {}
    sizes = json.loads(file.readline())
    return {digest: [file.read(size) for size in track_sizes] for digest, track_sizes in sizes.items()}


def save_fingerprints(path: Path, fingerprints: dict[str, Fingerprint], *, code_key: str) -> None:
    """A line with a checksum, a line of JSON with the sizes of the tracks, and the tracks."""
    sizes = {digest: [len(track) for track in tracks] for digest, tracks in fingerprints.items()}
    parts = [json.dumps(sizes, separators=(",", ":")).encode() + b"\n", *chain(*fingerprints.values())]
    with suppress(VoxflowError), replacing(path) as file:
        file.writelines([_seal(parts, code_key=code_key), *parts])


def _seal(parts: Iterable[bytes | memoryview], *, code_key: str) -> bytes:
    hasher = xxhash.xxh3_64(f"{FORMAT} {code_key}\n".encode())
    for part in parts:
        hasher.update(part)
    return hasher.hexdigest().encode() + b"\n"


def _wrap(body: bytes, *, code_key: str) -> bytes:
    """One JSON object. Its checksum catches damage that would still parse."""
    header = {"format": FORMAT, "code_key": code_key, "checksum": xxhash.xxh3_64_hexdigest(body)}
    return json.dumps(header)[:-1].encode() + b', "entries":\n' + body + b"}"
