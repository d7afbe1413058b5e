"""Rates from few speakers or trials, which carry their mark into every format."""

from typing import SupportsFloat

FEW_SPEAKERS, FEW_TRIALS = 10, 30
MARK, WITHHELD = "†", "few"
ROUGH_NOTE = (
    f"{MARK} marks a rough figure. It rests on fewer than {FEW_SPEAKERS} speakers, fewer than {FEW_TRIALS} "
    "trials, or under half of the tested speakers."
)
WITHHELD_NOTE = f"“{WITHHELD}” replaces a rate that too few of the speakers had trials for."


class Rough(float):
    """A figure that is shown with `MARK`."""

    __slots__ = ()


class Withheld(Rough):
    """Shown as `WITHHELD`, where no counts stand beside it. The CSV has the number."""

    __slots__ = ()


def is_rough(*, speakers: int, trials: int, tested: int = 0) -> bool:
    """`tested` is the number of speakers who have test files."""
    return speakers < FEW_SPEAKERS or trials < FEW_TRIALS or 2 * speakers < tested


def is_withheld(*, speakers: int, tested: int) -> bool:
    return 0 < speakers < FEW_SPEAKERS and 2 * speakers < tested


def marked(value: SupportsFloat, rough: bool) -> float:
    return Rough(value) if rough else float(value)
