"""Recognising a corpus, or a folder of arrays, after it has been moved or edited."""

import os
from collections.abc import Iterable
from pathlib import Path

from voxflow.base.records import read_json, write_json
from voxflow.pipeline.plan.keys import digest

_SAMPLE = 32


def identity_of(path: str, checksums: Iterable[str], *, record: Path, taken: Iterable[str]) -> str:
    """A source is one seen before if it has its path, or most of a sample of its checksums.

    Those that are `taken` belong to other sources of the same run. A source that is still in its place
    with other content keeps its identity too, because an earlier study may use its stored files.
    """
    places_record = record.with_suffix(".places.json")
    known, places, present = read_json(record), read_json(places_record), set(checksums) - {""}
    sample, content = sorted(present)[:_SAMPLE], digest(sorted(present))
    taken = set(taken) | {
        seen["identity"]
        for other, seen in places.items()
        if other != path and seen["content"] != content and os.path.exists(other)
    }
    same_path = [name for name, seen in known.items() if seen["path"] == path]
    same_content = [
        name for name, seen in known.items() if 2 * len(present & {*seen["sample"]}) > len(seen["sample"])
    ]
    fresh = digest(sample), digest(sample, path, sorted(taken))
    identity = next(name for name in (*same_path, *same_content, *fresh) if name not in taken)
    if sample and known.get(identity) != (entry := {"path": path, "sample": sample}):
        write_json(record, known | {identity: entry})
    if sample and places.get(path) != (place := {"identity": identity, "content": content}):
        write_json(places_record, places | {path: place})
    return identity
