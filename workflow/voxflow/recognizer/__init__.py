"""Enrolling speakers, and recognising them in new recordings."""

from voxflow.recognizer.answers import Candidate, Identification, Turn, Verification
from voxflow.recognizer.api import Recognizer

__all__ = ["Candidate", "Identification", "Recognizer", "Turn", "Verification"]
