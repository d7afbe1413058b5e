"""The two ways in which enrolment hears whether speech is of one voice: by the encoder, or by sketches.

Both embed each 1.5 s of speech. A voiceprint is the sum of such windows, followed by their number, so that
voiceprints add up and subtract as their audio does.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.features import WIDEBAND_HZ
from voxflow.config.system import System
from voxflow.features import speech
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit
from voxflow.recognizer.encoder_evidence import measured_stream
from voxflow.recognizer.mixture_evidence import NARROW, WIDE
from voxflow.recognizer.outsiders import shipped_outsiders
from voxflow.recognizer.sketches import Sketcher, windows_of
from voxflow.recognizer.voices import VOICEPRINT, Voice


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

    @abstractmethod
    def likeness(self, a: Float64, b: Float64) -> Float64:
        """The cosine that endless audio would give."""

    @abstractmethod
    def recording_share(self, recording: Float64, rest: Float64) -> Float64: ...

    @abstractmethod
    def part_share(self, part: Float64, rest: Float64) -> Float64:
        """Of some of a recording's windows, which were picked for being unlike the others."""

    @abstractmethod
    def group_share(self, group: Float64, rest: Float64) -> Float64:
        """Of several recordings, which may be of another session."""

    def voiceprint(self, voice: Voice | None) -> Float64:
        if voice is None:
            return np.zeros(self.width + 1)
        each = (counted(self.windows(own.samples(WIDEBAND_HZ))) for own in voice.recordings)
        return voice.fact(self.fact, lambda: sum(each, np.zeros(self.width + 1)))


class EncoderEar(Ear):
    one_voice, fact = 0.8, VOICEPRINT
    _WINDOW_FRAMES, _LEAST_FRAMES = 150, 80
    _QUIET_DB = 22
    _NOISE = 0.75
    """One window's embedding scatters round its speaker's with this variance, as a share of theirs."""

    def __init__(self, encoder: Embedder) -> None:
        self._encoder, self.width = encoder, encoder.width

    def windows(self, samples: Float32) -> Float64:
        frames, positions, _ = self._encoder.framer.extract(samples)
        rows = np.arange(len(frames))
        if len(frames):
            levels_db = 10 * np.log10(np.exp(frames).sum(axis=1, dtype=np.float64))
            loud = levels_db > np.quantile(levels_db, 0.9) - self._QUIET_DB
            rows = rows[np.convolve(loud, np.ones(21))[10 : 10 + len(loud)] > 0]
        count = max(1, round(len(rows) / self._WINDOW_FRAMES))
        parts = np.array_split(rows, count) if len(rows) >= self._LEAST_FRAMES else []
        spoken = (own for own in parts if speech.has_speech(samples[positions[own[0]] : positions[own[-1]]]))
        embeddings = [self._encoder.embed(frames[own]) for own in spoken]
        return np.array(embeddings, np.float64).reshape(-1, self.width)

    def likeness(self, a: Float64, b: Float64) -> Float64:
        """1 where one is empty."""
        counts = a[..., -1] * b[..., -1]
        reliability = np.sqrt(counts / ((a[..., -1] + self._NOISE) * (b[..., -1] + self._NOISE)))
        cosines = (unit(a[..., :-1]) * unit(b[..., :-1])).sum(axis=-1)
        return np.divide(cosines, reliability, out=np.ones_like(cosines), where=counts > 0)

    def recording_share(self, recording: Float64, rest: Float64) -> Float64:
        return self.likeness(recording, rest) / np.where(recording[..., -1] > 1, 0.5, 0.45)

    def part_share(self, part: Float64, rest: Float64) -> Float64:
        return self.likeness(part, rest) / np.where(np.minimum(part[..., -1], rest[..., -1]) > 1, 0.48, 0.36)

    def group_share(self, group: Float64, rest: Float64) -> Float64:
        """Two sessions of one honest reader can be as unlike as 0.43."""
        return self.likeness(group, rest) / 0.4


class SketchEar(Ear):
    """Sketches from one microphone all lean one way, so two sides are also measured against themselves."""

    _USUAL = 0.09
    """The product of two sketches of one speaker. The other products are in this unit."""
    _FOREIGN = 2
    """Sketches that agree more among themselves, as synthetic ones do, are unlike the outsiders'."""

    def __init__(self, *, narrow: bool) -> None:
        self._band = NARROW if narrow else WIDE
        self.one_voice = 0.85 if narrow else 0.59
        self._least_whole, self._least_part = (0.08, 0.0) if narrow else (0.14, 0.1)
        self._sketcher = Sketcher(shipped_outsiders(), self._band)
        self.width, self.fact = self._sketcher.width, f"{VOICEPRINT} {self._sketcher.digest}"

    def windows(self, samples: Float32) -> Float64:
        return self._sketcher.sketches(windows_of(samples, band=self._band))

    def _between(self, a: Float64, b: Float64) -> Float64:
        """The mean product of a window of one with a window of the other."""
        pairs = np.maximum(a[..., -1] * b[..., -1], 1)
        return (a[..., :-1] * b[..., :-1]).sum(axis=-1) / self._USUAL / pairs

    def _within(self, *sides: Float64) -> Float64:
        """The mean product of two windows of the same side. Few windows leave it near the usual."""
        products = sum((own[..., :-1] ** 2).sum(axis=-1) - own[..., -1] for own in sides) / self._USUAL
        pairs = sum(own[..., -1] * (own[..., -1] - 1) for own in sides)
        return np.asarray((products + 6) / (pairs + 6))

    def likeness(self, a: Float64, b: Float64) -> Float64:
        """Less what chance, and a sound that the outsiders lack, may have added to it."""
        each = np.maximum(self._within(a), 0.5) * np.maximum(self._within(b), 0.5)
        within = np.maximum(np.sqrt(each), self._within(a, b))
        chance = 0.55 / np.maximum(np.minimum(a[..., -1], b[..., -1]), 1)
        return self._between(a, b) / within - chance - 0.6 * np.maximum(within - self._FOREIGN, 0)

    def share(self, a: Float64, b: Float64, *, least: float) -> Float64:
        """Few windows get the benefit of the doubt. Two quite unlike voices get about a half."""
        m, n = np.maximum(a[..., -1], 1), np.maximum(b[..., -1], 1)
        doubt = 0.15 * np.sqrt(1 / m + 1 / n) + 0.8 / np.sqrt(m * n)
        share = 1 + 2 * (self._between(a, b) - 0.4 * self._within(a, b) + doubt - least)
        return np.where(a[..., -1] * b[..., -1] > 0, share, 1)

    def recording_share(self, recording: Float64, rest: Float64) -> Float64:
        return self.share(recording, rest, least=self._least_whole)

    def part_share(self, part: Float64, rest: Float64) -> Float64:
        return self.share(part, rest, least=self._least_part)

    def group_share(self, group: Float64, rest: Float64) -> Float64:
        return self.recording_share(group, rest)


class Ears(NamedTuple):
    """For audio in the whole band, and for any that is set beside a telephone's."""

    wide: Ear
    narrow: Ear


def ears_of(system: System, outsiders: Arrays) -> Ears:
    if (stream := measured_stream(system, outsiders)) is None:
        return Ears(SketchEar(narrow=False), SketchEar(narrow=True))
    encoder = system.streams[stream].features.for_rates([WIDEBAND_HZ])
    assert isinstance(encoder, Embedder)
    return Ears(ear := EncoderEar(encoder), ear)
