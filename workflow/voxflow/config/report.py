"""What the report shows."""

from pydantic import Field

from voxflow.config.base import Settings


class ReportSettings(Settings):
    """Changing these rewrites the reports and nothing else."""

    title: str = "Speaker identification report"
    """The page's heading."""
    confidence: float = Field(0.95, ge=0.5, lt=1)
    """Level of the intervals."""
    example: str | None = None
    """The utterance that is drawn, as `speaker/name`. By default, the first that tests."""
