"""Phone labels from any supported file, as one sorted list of intervals."""

from voxflow.labels.intervals import Labels
from voxflow.labels.textgrid import textgrid_text

__all__ = ["Labels", "textgrid_text"]
