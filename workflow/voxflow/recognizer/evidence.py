"""How much a recording is like one speaker, whoever else is in the bank, and how much is enough.

A speaker's lead is that likeness less a share of their three closest rivals', which takes out what the
bank's speakers have in common with any recording, such as a microphone.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.features import FrontEnd
from voxflow.recognizer.outsiders import Table
from voxflow.recognizer.voices import Voice
from voxflow.system.openset import RIVALS, spent
from voxflow.system.trained import Heard


@dataclass(slots=True)
class Trial:
    samples: Float32
    """At 16 kHz."""
    narrow: bool
    heard: Heard
    frames: dict[FrontEnd, Float32] = field(default_factory=dict)
    """Those that evidence has extracted from the samples."""
    likeness: dict[int, Float64] = field(default_factory=dict)
    """To every speaker, by band."""


class Evidence(ABC):
    name: ClassVar[str]
    sizes: ClassVar[tuple[int, ...]]
    """Of the banks in its table. A larger bank has enough speakers to calibrate itself."""
    rival_weight: ClassVar[float]
    least_rival: ClassVar[float]
    """A rival who is very unlike the recording says nothing more for the claim."""

    def __init__(self, outsiders: Arrays) -> None:
        self._outsiders = outsiders

    @abstractmethod
    def band(self, trial: Trial, voice: Voice) -> int:
        """The part of the table that fits."""

    @abstractmethod
    def margin(self, *, band: int, size: int) -> float:
        """The share of the asked rate that is spent, since other corpora may be harder than the table's."""

    @abstractmethod
    def likeness(self, trial: Trial, rows: Sequence[int], *, band: int) -> Float64:
        """To the speakers in these rows: (rows,)."""

    def little_known(self) -> frozenset[int]:
        """The rows of speakers with too little audio to say anything against another speaker."""
        return frozenset()

    def measure(self, voice: Voice) -> None:
        """Find all the facts that it may need of a voice."""
        voice.is_narrow()

    @classmethod
    def leads(cls, own: Float64, rivals: Float64) -> Float64:
        """(trials,) and (trials, rivals) likenesses -> (trials,)."""
        closest = np.sort(np.maximum(rivals, cls.least_rival), axis=-1)[..., -RIVALS:]
        return own - cls.rival_weight * closest.sum(axis=-1) / RIVALS

    def threshold(self, *, band: int, seconds: float, size: int, false_accept: float) -> float:
        table = Table(self.sizes, self._outsiders[f"{self.name} leads"])
        rate = spent(false_accept, self.margin(band=band, size=size))
        return table.threshold(band=band, seconds=seconds, size=size, rate=rate)
