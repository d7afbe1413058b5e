"""The runs of sound between the pauses of a recording that arrives step by step."""

from collections import deque
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32

_QUIET_DB, _LOUDNESS_S = 30, 10
"""A step is quiet if it lies this far under the loudest one of so many seconds."""


class Step(NamedTuple):
    number: int
    """Counted from the start of the recording."""
    samples: Float32


class Runs:
    """Leaves out the pauses. The end of a run of sound is marked by None.

    A soft start or end, of up to `soft_steps`, belongs to the run unless it is digital silence.
    """

    def __init__(self, *, step_s: float, pause_steps: int, soft_steps: int) -> None:
        self._pause_steps, self._soft_steps = pause_steps, soft_steps
        self._powers: deque[float] = deque(maxlen=round(_LOUDNESS_S / step_s))
        self._quiet: list[Float32] = []
        """The steps since the last loud one."""
        self._pushed = self._next = 0
        self._sounding = False

    def _numbered(self, steps: list[Float32]) -> list[Step | None]:
        first, self._next = self._next, self._next + len(steps)
        return [Step(*own) for own in enumerate(steps, first)]

    def push(self, step: Float32) -> list[Step | None]:
        self._powers.append(power := float(np.var(step)))
        self._pushed += 1
        if power <= max(self._powers) * 10 ** (-_QUIET_DB / 10):
            self._quiet = [*self._quiet[-self._pause_steps :], step]
            return self.finish() if len(self._quiet) == self._pause_steps else []
        if not self._sounding:
            self._quiet = [own for own in self._quiet[-self._soft_steps :] if own.any()]
            self._sounding, self._next = True, self._pushed - 1 - len(self._quiet)
        steps, self._quiet = [*self._quiet, step], []
        return self._numbered(steps)

    def finish(self) -> list[Step | None]:
        if not self._sounding:
            return []
        self._sounding = False
        return [*self._numbered([own for own in self._quiet[: self._soft_steps] if own.any()]), None]
