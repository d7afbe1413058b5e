"""Recognising a corpus, or a folder of arrays, after it has been moved or edited."""

from collections.abc import Iterable
from pathlib import Path

from voxflow.base.records import read_json, write_json
from voxflow.pipeline.plan.keys import digest

_SAMPLE = 32


def identity_of(path: str, checksums: Iterable[str], *, record: Path, taken: Iterable[str]) -> str:
    """A source is one seen before if it has its path, or most of a sample of its checksums.

    Those that are `taken` belong to other sources of the same run.
    """
    known, present, taken = read_json(record), set(checksums) - {""}, set(taken)
    sample = sorted(present)[:_SAMPLE]
    same_path = [name for name, seen in known.items() if seen["path"] == path]
    same_content = [
        name for name, seen in known.items() if 2 * len(present & {*seen["sample"]}) > len(seen["sample"])
    ]
    fresh = digest(sample), digest(sample, path, sorted(taken))
    identity = next(name for name in (*same_path, *same_content, *fresh) if name not in taken)
    if sample and known.get(identity) != (entry := {"path": path, "sample": sample}):
        write_json(record, known | {identity: entry})
    return identity
