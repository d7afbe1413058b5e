"""From recordings to the features that a system hears in them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from voxflow.augment.copies import degraded_pieces
from voxflow.base.arrays import Float32
from voxflow.base.seeds import generator
from voxflow.config.degradation import Degradation
from voxflow.config.features import Features, FrontEnd
from voxflow.features.embedder import end_to_end


class Recording(Protocol):
    """A study's clip, or the audio that a bank keeps."""

    @property
    def digest(self) -> str: ...

    @property
    def duration_s(self) -> float: ...

    @property
    def content_rate(self) -> int:
        """Its sample rate, or the lower one that it was upsampled from."""

    def samples(self, rate: int) -> Float32: ...

    def parts(self, edges_s: Sequence[float]) -> Sequence[Self]: ...


R = TypeVar("R", bound=Recording)


class Treatment(NamedTuple):
    """What is done to audio before its front end."""

    degradation: Degradation
    piece_s: float | None
    seed: int


def treatment_of(degradation: Degradation, piece_s: float | None, seed: int) -> Treatment | None:
    """None for audio as it is. A seed that draws nothing is 0, so that equal features are shared."""
    if degradation.changed():
        return Treatment(degradation, piece_s, seed)
    return Treatment(degradation, piece_s, 0) if piece_s else None


class Request(NamedTuple):
    speaker: str
    recording: Recording
    front_end: FrontEnd
    treatment: Treatment | None


def _piecewise_features(pieces: Sequence[Float32], front_end: FrontEnd) -> Features:
    """Each piece is normalised alone. Positions count from the first piece's start."""
    parts = [front_end.extract(piece) for piece in pieces]
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    return end_to_end(
        [own._replace(positions=own.positions + start) for own, start in zip(parts, starts, strict=True)]
    )


def hear(requests: Sequence[Request]) -> Iterator[tuple[int, Features]]:
    """Each request's number and features. A recording is decoded once, and degraded once, for them all."""
    sounds: dict[tuple[str, Recording, int], list[int]] = {}
    for number, own in enumerate(requests):
        sounds.setdefault((own.speaker, own.recording, own.front_end.rate), []).append(number)
    for (speaker, recording, rate), numbers in sounds.items():
        samples = recording.samples(rate)
        numbers.sort(key=lambda number: hash(requests[number].treatment))
        for treatment, alike in groupby(numbers, lambda number: requests[number].treatment):
            pieces = [samples]
            if treatment:
                how, piece_s, seed = treatment
                rng = generator(seed, speaker, recording.digest, how.changed())
                pieces = degraded_pieces(samples, rate=rate, degradation=how, piece_s=piece_s, rng=rng)
            yield from ((k, _piecewise_features(pieces, requests[k].front_end)) for k in alike)
