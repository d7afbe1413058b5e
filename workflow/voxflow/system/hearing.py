"""From recordings to the features that a system hears in them."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Protocol, Self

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
    PlacedFrames,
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


def _joined(parts: Sequence[Features], starts: Sequence[int]) -> Features:
    """Each piece was normalised alone. Positions count from the first piece's start."""
    return end_to_end(
        [own._replace(positions=own.positions + start) for own, start in zip(parts, starts, strict=True)]
    )


def _from_samples(samples: Float32, requests: Sequence[Request]) -> list[Features]:
    """For requests with one treatment."""
    pieces, first = [samples], requests[0]
    if treatment := first.treatment:
        how, rate, rng = treatment.degradation, first.front_end.rate, _draws(first, treatment)
        pieces = degraded_pieces(samples, rate=rate, degradation=how, piece_s=treatment.piece_s, rng=rng)
    starts = [*accumulate(map(len, pieces[:-1]), initial=0)]
    return [_joined([*map(own.front_end.extract, pieces)], starts) for own in requests]


@functools.cache
def _analysis(framing: Framed) -> Analysis:
    def spectra(samples: Float32) -> Complex64:
        return frame_spectra(place_frames(samples, everything), everything)

    everything = framing.model_copy(update={"amplitude": "none", "silence": "keep"})
    return Analysis(spectra, hz=bin_frequencies(framing), emphasis=emphasis(framing))


class _Piece(NamedTuple):
    start: int
    placed: PlacedFrames
    spectra: Spectra


Analysed = dict[tuple[Recording, Framed, float | None], list[_Piece]]
"""The spectra of recordings' pieces, for a caller who will ask for further copies of them."""


def _analysed(samples: Float32, framing: Framed, piece_s: float | None) -> Iterator[_Piece]:
    start = 0
    for piece in pieces_of(samples, rate=framing.rate, piece_s=piece_s):
        placed = place_frames(piece, framing)
        level = placed.gain * rms(piece)
        yield _Piece(start, placed, Spectra(frame_spectra(placed, framing), _analysis(framing), level=level))
        start += len(piece)


def _from_spectra(pieces: Iterable[_Piece], requests: Sequence[Any]) -> list[Features]:
    """For requests with one framing. Their frames lie where the clean audio's do."""
    draws = {own.treatment: _draws(own, own.treatment) for own in requests}
    starts, parts = [], []
    for start, placed, spectra in pieces:
        powers = {own: spectra.degraded(own.degradation, rng) for own, rng in draws.items()}
        parts.append([own.front_end.of_power(powers[own.treatment], placed) for own in requests])
        starts.append(start)
    return [_joined(own, starts) for own in zip(*parts, strict=True)]


def _of_one_recording(
    requests: Mapping[int, Request], kept: Analysed | None
) -> Iterator[tuple[int, Features]]:
    first = next(iter(requests.values()))
    samples = functools.cache(lambda: first.recording.samples(first.front_end.rate))
    slow: dict[Treatment | None, list[int]] = {}
    quick: dict[tuple[Framed, float | None], list[int]] = {}
    for number, own in requests.items():
        if own.treatment and own.treatment.quick and not own.treatment.degradation.rt60_s:
            quick.setdefault((framing_of(own.front_end), own.treatment.piece_s), []).append(number)
        else:
            slow.setdefault(own.treatment, []).append(number)
    for numbers in slow.values():
        yield from zip(numbers, _from_samples(samples(), [requests[k] for k in numbers]), strict=True)
    for how, numbers in quick.items():
        if kept is not None and (first.recording, *how) not in kept:
            kept[first.recording, *how] = [*_analysed(samples(), *how)]
        pieces = _analysed(samples(), *how) if kept is None else kept[first.recording, *how]
        yield from zip(numbers, _from_spectra(pieces, [requests[k] for k in numbers]), strict=True)


def hear(requests: Sequence[Request], kept: Analysed | None = None) -> Iterator[tuple[int, Features]]:
    """Each request's number and features. A recording is decoded once, and degraded once, for them all."""
    sounds: dict[tuple[str, Recording, int], dict[int, Request]] = {}
    for number, own in enumerate(requests):
        sounds.setdefault((own.speaker, own.recording, own.front_end.rate), {})[number] = own
    for alike in sounds.values():
        yield from _of_one_recording(alike, kept)
