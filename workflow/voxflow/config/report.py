"""What the report shows."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from voxflow.config.base import Settings


class ReportSettings(Settings):
    """Changing these rewrites the reports and nothing else."""

    title: str | None = None
    """The page's heading. By default it says whether the studies identify or verify speakers."""
    confidence: float = Field(0.95, ge=0.5, le=0.99)
    """Level of the intervals, and one less the level of the paired tests."""
    example: str | None = None
    """The utterance that is drawn, as `speaker/name`. By default, the first that tests."""
    breakdown: Annotated[list[str] | None, BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = None
    """The fields that accuracy is broken down by. By default, each that has 2 to 30 values."""
    target_prior: float = Field(0.01, gt=0, lt=1)
    """The share of true claims that the detection cost (minDCF) assumes."""
