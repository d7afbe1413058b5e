"""voxflow's own small records, as JSON."""

import json
from pathlib import Path
from typing import Any

from voxflow.base.atomic import write_atomically


def read_json(path: str | Path) -> dict[str, Any]:
    """A missing or damaged record is empty, and is made again."""
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}


def write_json(path: str | Path, record: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(record).encode())
