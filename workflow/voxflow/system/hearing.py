"""From recordings to the features that a system hears in them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from voxflow.augment.copies import degraded_pieces, pieces_of
from voxflow.augment.degrade import rms
from voxflow.augment.spectra import Analysis, Spectra
from voxflow.base.arrays import Complex64, Float32
from voxflow.base.seeds import generator
from voxflow.config.degradation import Degradation
from voxflow.config.features import Features, FrontEnd
from voxflow.features.embedder import end_to_end
from voxflow.features.filterbanks import FilterBankCepstra
from voxflow.features.framing import (
    Framed,
    bin_frequencies,
    emphasis,
    frame_spectra,
    framing_of,
    place_frames,
)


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
    quick: bool = False
    """Whether it is done to spectra where it can be, and its result is not worth storing."""


def treatment_of(
    degradation: Degradation, piece_s: float | None, seed: int, *, quick: bool = False
) -> Treatment | None:
    """None for audio as it is. A seed that draws nothing is 0, so that equal features are shared."""
    if degradation.changed():
        return Treatment(degradation, piece_s, seed, quick)
    return Treatment(degradation, piece_s, 0, quick) if piece_s else None


def hears_spectra(front_end: FrontEnd) -> bool:
    """Whether it can take quick copies."""
    return isinstance(front_end, FilterBankCepstra)


class Request(NamedTuple):
    speaker: str
    recording: Recording
    front_end: FrontEnd
    treatment: Treatment | None


_changes = functools.cache(Degradation.changed)


def _draws(request: Request, treatment: Treatment) -> np.random.Generator:
    names = request.speaker, request.recording.digest, _changes(treatment.degradation)
    return generator(treatment.seed, *names)


def _joined(parts: Sequence[Features], pieces: Sequence[Float32]) -> Features:
    """Each piece was normalised alone. Positions count from the first piece's start."""
    if len(parts) == 1 and parts[0].frames.dtype == np.float32:
        return parts[0]
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    return end_to_end(
        [own._replace(positions=own.positions + start) for own, start in zip(parts, starts, strict=True)]
    )


def _from_samples(samples: Float32, requests: Sequence[Request]) -> list[Features]:
    """For requests with one treatment."""
    pieces, first = [samples], requests[0]
    if treatment := first.treatment:
        how, rate, rng = treatment.degradation, first.front_end.rate, _draws(first, treatment)
        pieces = degraded_pieces(samples, rate=rate, degradation=how, piece_s=treatment.piece_s, rng=rng)
    return [_joined([*map(own.front_end.extract, pieces)], pieces) for own in requests]


@functools.cache
def _analysis(framing: Framed) -> Analysis:
    def spectra(samples: Float32) -> Complex64:
        return frame_spectra(place_frames(samples, everything), everything)

    everything = framing.model_copy(update={"amplitude": "none", "silence": "keep"})
    return Analysis(spectra, hz=bin_frequencies(framing), emphasis=emphasis(framing))


def _from_spectra(samples: Float32, requests: Sequence[Any]) -> list[Features]:
    """For requests with one framing and one length of piece. Their frames lie where the clean audio's do."""
    framing = framing_of(requests[0].front_end)
    pieces = pieces_of(samples, rate=framing.rate, piece_s=requests[0].treatment.piece_s)
    draws = {own.treatment: _draws(own, own.treatment) for own in requests}
    parts = []
    for piece in pieces:
        placed = place_frames(piece, framing)
        level = placed.gain * rms(piece)
        spectra = Spectra(frame_spectra(placed, framing), _analysis(framing), level=level)
        powers = {own: spectra.degraded(own.degradation, rng) for own, rng in draws.items()}
        parts.append([own.front_end.of_power(powers[own.treatment], placed) for own in requests])
    return [_joined(own, pieces) for own in zip(*parts, strict=True)]


def _way(request: Request) -> tuple[Callable[[Float32, Sequence[Request]], list[Features]], object]:
    """How a request is served, and what those that are served together have in common."""
    treatment = request.treatment
    if treatment and treatment.quick and not treatment.degradation.rt60_s:
        return _from_spectra, (framing_of(request.front_end), treatment.piece_s)
    return _from_samples, treatment


def hear(requests: Sequence[Request]) -> Iterator[tuple[int, Features]]:
    """Each request's number and features. A recording is decoded once, and degraded once, for them all."""
    sounds: dict[tuple[str, Recording, int], dict[Any, list[int]]] = {}
    for number, own in enumerate(requests):
        ways = sounds.setdefault((own.speaker, own.recording, own.front_end.rate), {})
        ways.setdefault(_way(own), []).append(number)
    for (_, recording, rate), ways in sounds.items():
        samples = recording.samples(rate)
        for (serve, _), numbers in ways.items():
            yield from zip(numbers, serve(samples, [requests[k] for k in numbers]), strict=True)
