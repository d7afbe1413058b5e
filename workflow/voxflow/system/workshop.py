"""Where the steps of training are carried out. A bank does them at once; a study plans files for them."""

from collections.abc import Sequence
from typing import Any, Protocol

from voxflow.base.machine import Mapper
from voxflow.config.features import Features, FrontEnd
from voxflow.system.hearing import Analysed, Request, Treatment, hear
from voxflow.system.held import Held, HeldSpeech
from voxflow.system.impostors import FitCohort
from voxflow.system.steps import Made, Speech, TrainBackground, TrainSpeaker, View

Step = TrainBackground | TrainSpeaker | FitCohort
Known = dict[tuple[str, FrontEnd, Treatment | None], Features]
"""Features by their recording's digest."""


class Workshop[M: Made](Protocol):
    def speech(self, speaker: str, wanted: Sequence[tuple[View, Sequence[Any]]]) -> Sequence[Speech]:
        """A speaker's recordings in several views."""

    def make(self, step: Step) -> M: ...

    @property
    def map(self) -> Mapper: ...


def heard(
    speaker: str, wanted: Sequence[tuple[View, Sequence[Any]]], kept: Analysed | None = None
) -> list[list[Features]]:
    """All frames of each recording, in each view."""
    requests = [
        Request(speaker, own, view.front_end, view.treatment) for view, given in wanted for own in given
    ]
    found = (features for _, features in sorted(hear(requests, kept), key=lambda pair: pair[0]))
    return [[next(found) for _ in recordings] for _, recordings in wanted]


class InMemory:
    """Knows no labels, so it takes only views of all frames. It does not hear again what is `known`."""

    def __init__(self, mapper: Mapper = map, known: Known | None = None) -> None:
        self.map, self._known = mapper, known or {}

    def _recalled(self, view: View, recordings: Sequence[Any]) -> list[Features] | None:
        keys = [(own.digest, view.front_end, view.treatment) for own in recordings]
        return [self._known[key] for key in keys] if all(key in self._known for key in keys) else None

    def speech(self, speaker: str, wanted: Sequence[tuple[View, Sequence[Any]]]) -> Sequence[Speech]:
        recalled = [self._recalled(*own) for own in wanted]
        new = iter(
            heard(speaker, [own for own, found in zip(wanted, recalled, strict=True) if found is None])
        )
        return [HeldSpeech(next(new) if found is None else found) for found in recalled]

    def make(self, step: Step) -> Held:
        return Held(step.arrays())
