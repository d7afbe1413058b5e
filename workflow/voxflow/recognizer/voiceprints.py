"""What enrolment needs of an ear, which hears whether speech is of one voice.

An ear embeds each second or two of speech. A voiceprint is the sum of such windows, followed by their
number, so that voiceprints add up and subtract as their audio does.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.config.features import WIDEBAND_HZ
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.voices import Voice

Windows = Mapping[Recording, Float64]


def counted(windows: Float64) -> Float64:
    """Their voiceprint."""
    return np.append(windows.sum(axis=0), len(windows))


class Ear(ABC):
    """Its methods compare voiceprints in the last axis. A share under 1 says that they are two people's."""

    one_voice: float
    """The likeness of two speakers above which they are one person, among up to 12."""
    width: int
    fact: str
    """The name under which a voice keeps its voiceprint."""

    @abstractmethod
    def windows(self, samples: Float32) -> Float64:
        """Of audio at 16 kHz: (windows, width). Pauses and noises go, since they are like nobody."""

    def hear(self, voice: Voice, new: Mapping[Recording, Float32], before: Float64) -> Windows:
        """The voice's new recordings, with their samples. `before` is the voiceprint of its others."""
        return {own: self.windows(samples) for own, samples in new.items()}

    @abstractmethod
    def likeness(self, a: Float64, b: Float64) -> Float64:
        """The cosine that endless audio would give."""

    @abstractmethod
    def recording_share(self, recording: Float64, rest: Float64) -> Float64: ...

    @abstractmethod
    def part_share(self, part: Float64, rest: Float64) -> Float64:
        """Of some of a recording's windows, which were picked for being unlike the others."""

    def mixed_share(self, part: Float64, *, recording: Float64, everything: Float64) -> Float64:
        """Of such a part, beside its `recording` and `everything` of the speaker, which both include it."""
        return self.part_share(part, everything - part)

    @abstractmethod
    def group_share(self, group: Float64, rest: Float64) -> Float64:
        """Of several recordings, which may be of another session."""

    def voiceprint(self, voice: Voice | None) -> Float64:
        if voice is None:
            return np.zeros(self.width + 1)
        each = (counted(self.windows(own.samples(WIDEBAND_HZ))) for own in voice.recordings)
        return voice.fact(self.fact, lambda: sum(each, np.zeros(self.width + 1)))
