"""Enrolling speakers in a bank, and identifying, verifying and comparing them."""

from voxflow.recognizer.answers import Candidate, Comparison, Enrolled, Identification, Turn, Verification
from voxflow.recognizer.api import Recognizer
from voxflow.recognizer.comparing import cluster, compare, embed
from voxflow.recognizer.stream import Stream

__all__ = [
    "Candidate",
    "Comparison",
    "Enrolled",
    "Identification",
    "Recognizer",
    "Stream",
    "Turn",
    "Verification",
    "cluster",
    "compare",
    "embed",
]
