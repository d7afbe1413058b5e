"""What the report shows."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from voxflow.config.base import Settings


class ReportSettings(Settings):
    """Changing these rewrites the reports and nothing else."""

    title: str | None = None
    """The page's heading. By default it says whether the studies identify or verify speakers."""
    confidence: float = Field(0.95, ge=0.5, le=0.99)
    """The level of the intervals. At 0.95, a difference is significant if its p is at most 0.05."""
    example: str | None = None
    """The utterance that is drawn, as `speaker/name`. By default, the first test file."""
    breakdown: Annotated[list[str] | None, BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = None
    """The fields that accuracy is broken down by. By default, each that has 2 to 30 values."""
    target_prior: float = Field(0.01, gt=0, lt=1)
    """The share of true claims that the detection cost (minDCF) assumes."""
