"""A system's finished steps, wherever their results are, and the trained system that they make."""

from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from voxflow.base.errors import VoxflowError
from voxflow.config.system import System
from voxflow.system.norms import LEAST_SPEAKERS
from voxflow.system.steps import Made, arrays_of
from voxflow.system.trained import EnvironmentModels, StreamModels, TrainedSystem

M = TypeVar("M", bound=Made)


@dataclass(slots=True)
class Steps(Generic[M]):
    """Those of one environment."""

    backgrounds: list[M | None]
    """By stream."""
    models: list[list[M]]
    """By speaker, then stream."""
    picker: M | None = None
    cohort: M | None = None

    def made(self) -> list[M]:
        return [own for own in chain(self.backgrounds, *self.models, (self.picker, self.cohort)) if own]

    def load(self) -> EnvironmentModels:
        streams = [
            StreamModels([own[k].arrays() for own in self.models], arrays_of(background))
            for k, background in enumerate(self.backgrounds)
        ]
        return EnvironmentModels(streams, arrays_of(self.picker), arrays_of(self.cohort))


@dataclass(slots=True, eq=False)
class Enrolment(Generic[M]):
    system: System
    speakers: list[str]
    environments: list[Steps[M]]

    def load(self) -> TrainedSystem:
        return assemble(self.system, self.speakers, [own.load() for own in self.environments])


def assemble(system: System, speakers: list[str], environments: list[EnvironmentModels]) -> TrainedSystem:
    """Of the speakers who have every model."""
    can_pick = len(environments) == 1 or all(own.picker for own in environments)
    rows = sorted(set.intersection(*(set(own.modelled()) for own in environments))) if can_pick else []
    if system.norm != "none" and len(rows) < LEAST_SPEAKERS:
        raise VoxflowError(
            f"{' '.join(own.name for own in system.kinds[:2])} on `{system.phone_class}`: score "
            f"normalisation needs {LEAST_SPEAKERS} speakers with models, and {len(rows)} have enough speech. "
            "Enroll more, set `norm: none`, or give the system more speech or fewer components."
        )
    return TrainedSystem(system, [speakers[row] for row in rows], [own.of(rows) for own in environments])
