"""Synthetic corpora, so that the workflow can be tried, tested and timed without a download."""

from collections.abc import Callable
from pathlib import Path

from voxflow.demo.layouts import MARKER, write_isi, write_timit

DEMOS: dict[str, Callable[[Path], None]] = {"demo": write_timit, "demo-isi": write_isi}

__all__ = ["DEMOS", "MARKER", "write_isi", "write_timit"]
