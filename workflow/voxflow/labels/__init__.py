"""Phone labels from any supported file, as one sorted list of intervals."""

from voxflow.labels.intervals import Labels
from voxflow.labels.reading import read_labels
from voxflow.labels.textgrid import textgrid_text

__all__ = ["Labels", "read_labels", "textgrid_text"]
