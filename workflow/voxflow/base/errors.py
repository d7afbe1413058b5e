"""What goes wrong with a user's input, in words that the user can act on."""

from dataclasses import dataclass
from typing import Literal


class VoxflowError(Exception):
    """Says what is wrong, where, and what to do. Entry points print it without a traceback."""


class UnavailableError(VoxflowError):
    """Something that nobody has named cannot be had on this machine, so a default may do without it."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One finding of the corpus audit. An error stops a run; a warning goes into the report."""

    severity: Literal["error", "warning"]
    kind: str
    path: str
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message} {self.remedy}"
