"""The TextGrids beside automatic labels: writing them, and telling those that somebody has corrected."""

import os
import re
from pathlib import Path

from voxflow.base import store
from voxflow.base.atomic import write_atomically
from voxflow.labels import Labels, textgrid_text
from voxflow.labels.textgrid import AUTOMATIC_TIER
from voxflow.pipeline.results.checksums import checksum

_SEAL = b"! Checksum of the lines above, as voxflow wrote them: "


def stored_labels(stored: store.Stored) -> Labels:
    return Labels(stored.array("starts_s"), stored.array("ends_s"), tuple(stored.text("phones").split()))


def _sealed(text: bytes) -> bytes:
    """With a last line that Praat takes for a comment, so the proof goes wherever the file does."""
    return b"%s%s%s\n" % (text, _SEAL, checksum(text).encode())


def _repeats_its_labels(path: Path, text: bytes) -> bool:
    """The first release wrote no checksum, but the stored file beside a TextGrid gives its text again."""
    if not (end := re.search(rb"^xmax = (\d+(\.\d+)?)$", text, re.MULTILINE)):
        return False
    try:
        with store.opened(path.with_suffix(".h5")) as stored:
            labels = stored_labels(stored)
    except store.DamagedFileError:
        return False
    # The text has the duration rounded, which may put it a hair after the end of the last label.
    durations_s = [float(end[1]), *labels.ends_s[-1:]]
    return any(
        text == textgrid_text(labels, duration_s=own, tier=AUTOMATIC_TIER).encode() for own in durations_s
    )


def correction_checksum(path: str | Path) -> str:
    """Of a TextGrid that is not as voxflow wrote it. Empty for one that is, or that is missing or empty."""
    text = Path(path).read_bytes() if os.path.isfile(path) else b""
    if not text or text == _sealed(text.rpartition(_SEAL)[0]) or _repeats_its_labels(Path(path), text):
        return ""
    return checksum(text)


def write_grid(path: Path, labels: Labels, *, duration_s: float) -> None:
    """A corrected one stays as it is."""
    if not correction_checksum(path):
        text = textgrid_text(labels, duration_s=duration_s, tier=AUTOMATIC_TIER)
        write_atomically(path, _sealed(text.encode()))
