"""Who lends audio to backgrounds, who is enrolled, and who is tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Protocol[R]:
    """Each role's recordings, by speaker. A speaker may have any of the roles."""

    background: Mapping[str, Sequence[R]]
    """Backgrounds, cohorts and thresholds learn from these alone."""
    enrolled: Mapping[str, Sequence[R]]
    tests: Mapping[str, Sequence[R]] = field(default_factory=dict)
    """Each is a trial against everyone who is enrolled."""

    @property
    def apart(self) -> bool:
        """Whether nobody who is enrolled is in the background."""
        return self.background.keys().isdisjoint(self.enrolled)

    @property
    def strangers(self) -> list[str]:
        """Those who are tested, but of whom no model, background or cohort has heard."""
        return [own for own in self.tests if own not in self.enrolled and own not in self.background]

    @property
    def speakers(self) -> list[str]:
        """Those who are enrolled, then those who are only tested."""
        return [*{**self.enrolled, **self.tests}]
