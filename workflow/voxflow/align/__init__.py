"""Automatic phone labels for English speech, from the model that ships with pocketsphinx."""

from voxflow.align.aligner import Aligner, Method
from voxflow.align.sphinx import RATE, require_aligner

__all__ = ["RATE", "Aligner", "Method", "require_aligner"]
