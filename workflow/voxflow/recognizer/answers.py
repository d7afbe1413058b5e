"""What a recognizer says."""

import re
from dataclasses import dataclass
from typing import Literal

Reason = Literal[
    "too little speech", "below the threshold", "too unlike the speaker", "another speaker fits better"
]


def shown(speaker: str | None) -> str:
    """A speaker may be called `unknown`, or have a line break in their name."""
    if speaker is None:
        return "unknown"
    return speaker if speaker.isprintable() and not stands_for_a_stranger(speaker) else repr(speaker)


def stands_for_a_stranger(label: str) -> bool:
    return bool(re.fullmatch(r"unknown([ _]\d+)?", label))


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
    """How far the best candidate stands out."""
    threshold: float | None = None
    """What the lead must exceed."""
    environment: str | None = None
    """The recording conditions whose models were used."""


@dataclass(frozen=True, slots=True)
class Verification:
    speaker: str
    score: float
    """The claimed speaker's lead; 0 without a frame of sound."""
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
    score: float = 0.0
    """The lead of its best candidate."""
    stranger: int | None = None
    """Which unknown voice this is, counted from 1. None where there is too little of it to tell."""

    @property
    def label(self) -> str:
        """The name, or `unknown 1` and so on."""
        return f"unknown {self.stranger}" if self.stranger else shown(self.speaker)


@dataclass(frozen=True, slots=True)
class Comparison:
    score: float
    """The cosine of two recordings' embeddings."""
    same: bool
    threshold: float
    """What the score must exceed."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """What seems to be a mistake in an enrolment."""

    text: str
    gross: bool = False


@dataclass(frozen=True, slots=True)
class Enrolled:
    """One recording in a bank."""

    id: str
    name: str
    """Its file, as it was given. Empty for an array, and in banks of the first release."""
    seconds: float
