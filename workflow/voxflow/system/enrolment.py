"""A system's finished steps, wherever their results are, and the trained system that they make."""

from dataclasses import dataclass, field
from itertools import chain

from voxflow.base.errors import VoxflowError
from voxflow.config.system import System
from voxflow.system.held import loaded
from voxflow.system.norms import LEAST_SPEAKERS
from voxflow.system.steps import Made, arrays_of
from voxflow.system.trained import EnvironmentModels, StreamModels, TrainedSystem


@dataclass(slots=True)
class Steps[M: Made]:
    """Those of one environment."""

    backgrounds: list[M | None]
    """By stream."""
    models: list[list[M]]
    """By speaker, then stream."""
    picker: M | None = None
    cohort: M | None = None
    rivals: list[list[M]] = field(default_factory=list)
    """Like `models`, of a background that is apart from the enrolled speakers: T-norm's cohort."""

    def shared(self) -> list[M]:
        """What belongs to no one enrolled speaker."""
        return [own for own in chain(self.backgrounds, *self.rivals, (self.picker, self.cohort)) if own]

    def made(self) -> list[M]:
        return [*self.shared(), *chain(*self.models)]

    def load(self) -> EnvironmentModels:
        streams = [
            StreamModels(loaded([own[k] for own in self.models]), arrays_of(background))
            for k, background in enumerate(self.backgrounds)
        ]
        rivals = [*filter(all, ([own.arrays() for own in streams] for streams in self.rivals))]
        if self.rivals and len(rivals) < LEAST_SPEAKERS:
            raise VoxflowError(
                f"A system needs {LEAST_SPEAKERS} background speakers with models, and {len(rivals)} have "
                "enough speech. Use a larger background, or a model with fewer components."
            )
        return EnvironmentModels(streams, arrays_of(self.picker), arrays_of(self.cohort), rivals=rivals)


@dataclass(slots=True, eq=False)
class Enrolment[M: Made]:
    system: System
    speakers: list[str]
    environments: list[Steps[M]]

    def load(self) -> TrainedSystem:
        return assemble(self.system, self.speakers, [own.load() for own in self.environments])


def assemble(system: System, speakers: list[str], environments: list[EnvironmentModels]) -> TrainedSystem:
    """Of the speakers who have every model."""
    can_pick = len(environments) == 1 or all(own.picker for own in environments)
    rows = sorted(set.intersection(*(set(own.modelled()) for own in environments))) if can_pick else []
    apart = environments[0].rivals
    if system.norm != "none" and not apart and len(rows) < LEAST_SPEAKERS:
        raise VoxflowError(
            f"{' '.join(own.name for own in system.kinds[:2])} on `{system.phone_class}`: score "
            f"normalisation needs {LEAST_SPEAKERS} speakers with models, and {len(rows)} have enough speech. "
            "Enroll more, set `norm: none`, or give the system more speech or fewer components."
        )
    return TrainedSystem(system, [speakers[row] for row in rows], [own.of(rows) for own in environments])
