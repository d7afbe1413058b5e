"""What is measured once in an enrolled speaker's audio, apart from their models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.audio import Fingerprint, Fingerprinter
from voxflow.base.arrays import Arrays, Float32
from voxflow.config.features import WIDEBAND_HZ
from voxflow.features.fbank import Fbank
from voxflow.recognizer.recordings import Recording
from voxflow.system.bands import usual_rate
from voxflow.system.workshop import Known

VOICEPRINT = "voiceprint"
"""How the names of the facts that are voiceprints begin."""
_BANDS = Fbank(kind="fbank", sample_rate=WIDEBAND_HZ, filters=16, hop_ms=25, preemphasis=0, amplitude="peak")
_TELEPHONE, _ABOVE = slice(2, 11), slice(14, 16)
"""Filters up to 3.4 kHz, and those over 4.8 kHz."""
_LEAST_ABOVE_DB = -47
_MEASURED_S = 30


def is_narrow(samples: Float32, *, content_rate: int) -> bool:
    """Whether audio at 16 kHz lacks the band above a telephone's, by its rate or by any filter."""
    energies = np.exp(_BANDS.extract(samples[: _MEASURED_S * WIDEBAND_HZ]).frames).sum(axis=0)
    faint = energies[_ABOVE].sum() < energies[_TELEPHONE].sum() * 10 ** (_LEAST_ABOVE_DB / 10)
    return content_rate < WIDEBAND_HZ or bool(faint)


@dataclass(slots=True, eq=False)
class Voice:
    """Each fact is found at its first use. A sealed bank has no audio, and stores them all."""

    recordings: Sequence[Recording]
    facts: Arrays = field(default_factory=dict)
    known: Known = field(default_factory=dict)
    """What listening heard, and training would hear again."""
    _fingerprints: list[Fingerprint] = field(default_factory=list)

    def fact(self, name: str, find: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        if name not in self.facts:
            self.facts[name] = find()
        return self.facts[name]

    def audio(self, *, most_s: float, least_rate: int = 0) -> Iterator[Float32]:
        """The first recordings at 16 kHz, until they reach this length."""
        left = round(most_s * WIDEBAND_HZ)
        for recording in self.recordings:
            if left > 0 and recording.content_rate >= least_rate:
                yield (samples := recording.samples(WIDEBAND_HZ)[:left])
                left -= len(samples)

    def fingerprints(self) -> list[Fingerprint]:
        for recording in self.recordings[len(self._fingerprints) :]:
            (fingerprinter := Fingerprinter()).add(recording.samples(WIDEBAND_HZ), rate=WIDEBAND_HZ)
            self._fingerprints.append(fingerprinter.finish())
        return self._fingerprints

    def is_narrow(self) -> bool:
        def find() -> NDArray[Any]:
            samples = np.concatenate([*self.audio(most_s=_MEASURED_S)])
            return np.array(is_narrow(samples, content_rate=usual_rate(self.recordings)))

        return bool(self.fact("narrow", find))
