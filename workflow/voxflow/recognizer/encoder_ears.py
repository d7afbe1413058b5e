"""Hearing by the encoder whether speech is of one voice."""

from collections.abc import Mapping

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.config.degradation import Degradation
from voxflow.features import speech
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.voiceprints import Ear, Windows
from voxflow.recognizer.voices import VOICEPRINT, Voice
from voxflow.system.hearing import Request, Treatment, hear


class EncoderEar(Ear):
    one_voice, fact = 0.8, VOICEPRINT
    _WINDOW_FRAMES, _LEAST_FRAMES = 150, 80
    _QUIET_DB = 22
    _NOISE = 0.75
    """One window's embedding scatters round its speaker's with this variance, as a share of theirs."""

    _PIECES = Treatment(Degradation(), piece_s=3, seed=0)
    """As the recipes enrol clean audio."""
    _PLAINLY_ALIKE = 0.8

    def __init__(self, encoder: Embedder) -> None:
        self._encoder, self.width = encoder, encoder.width

    def _pieces(self, voice: Voice, recording: Recording) -> Float64:
        """As voiceprints. A piece counts as the windows that it would give."""
        ((_, features),) = hear([Request("", recording, self._encoder, self._PIECES)])
        voice.known[recording.digest, self._encoder, self._PIECES] = features
        lengths = np.empty((0, 1)) if features.ranges is None else np.diff(features.ranges)
        counts = np.maximum(1, np.round(lengths / self._WINDOW_FRAMES)) * (lengths >= self._LEAST_FRAMES)
        return np.column_stack([features.frames * counts, counts])

    def hear(self, voice: Voice, new: Mapping[Recording, Float32], before: Float64) -> Windows:
        """Training needs the longer pieces anyway. They stand in for a recording's windows if each of them
        is plainly like the speaker's other recordings."""
        pieces = {own: self._pieces(voice, own) for own in new}
        everything = before + sum(own.sum(axis=0) for own in pieces.values())

        def windows(recording: Recording) -> Float64:
            own = pieces[recording][pieces[recording][:, -1] > 0]
            others = everything - own.sum(axis=0)
            if len(own) and others[-1] and self.likeness(own, others).min() > self._PLAINLY_ALIKE:
                return np.repeat(unit(own[:, :-1]), own[:, -1].astype(int), axis=0)
            return self.windows(new[recording])

        return {own: windows(own) for own in new}

    def windows(self, samples: Float32) -> Float64:
        frames, positions, _ = self._encoder.for_short_windows().framer.extract(samples)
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
