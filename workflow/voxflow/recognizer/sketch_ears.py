"""Hearing by sketches whether speech is of one voice."""

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.recognizer.mixture_evidence import NARROW, WIDE
from voxflow.recognizer.outsiders import shipped_outsiders
from voxflow.recognizer.sketches import Sketcher, windows_of
from voxflow.recognizer.voiceprints import Ear
from voxflow.recognizer.voices import VOICEPRINT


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
