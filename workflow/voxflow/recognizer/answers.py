"""What a recognizer says."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal[
    "too little speech", "below the threshold", "bank not calibrated", "another speaker fits better"
]


@dataclass(frozen=True, slots=True)
class Candidate:
    speaker: str
    score: float
    """Higher is more alike. Comparable within one answer."""


@dataclass(frozen=True, slots=True)
class Identification:
    speaker: str | None
    """None for unknown."""
    candidates: tuple[Candidate, ...]
    """Every enrolled speaker, best first. Empty where the audio has not one frame of sound."""
    reason: Reason | None = None
    """Why the answer is unknown."""
    lead: float | None = None
    """The best score less the mean of the next three."""
    threshold: float | None = None
    """What the lead must exceed."""
    environment: str | None = None
    """The recording conditions whose models were used."""


@dataclass(frozen=True, slots=True)
class Verification:
    speaker: str
    score: float
    """The claimed speaker's score less the mean of the best three others'; 0 without a frame of sound."""
    accepted: bool
    reason: Reason | None = None
    """Why the claim is rejected."""
    threshold: float | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch of speech by one speaker."""

    start_s: float
    end_s: float
    speaker: str | None
    """None for unknown."""
