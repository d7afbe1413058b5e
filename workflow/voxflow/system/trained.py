"""Scoring with a whole system: environments, fused streams and normalisation."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.system import System
from voxflow.models import FrameScorer, family
from voxflow.models.mixture import likelihood_scorer
from voxflow.system.norms import impostor_moments, t_norm

Streams = Sequence[Float32]
"""The same T frames through each of a system's front ends: (T, D) each."""

BATCH_FRAMES = 512
COHORT_TRIAL_S = 3
COHORT_TRIALS = 300


class Enrolled(NamedTuple):
    """One stream's models in one environment."""

    speakers: Sequence[Arrays]
    background: Arrays


def _batches(frames: Streams) -> Iterator[Streams]:
    count = len(frames[0])
    pieces = -(-count // BATCH_FRAMES)
    for k in range(pieces):
        yield [stream[k * count // pieces : (k + 1) * count // pieces] for stream in frames]


class SystemScorer:
    """Scores frames against every enrolled speaker. Studies and the recognizer both decide through it."""

    def __init__(
        self,
        system: System,
        enrolled: Sequence[Sequence[Enrolled]],
        cohort: Arrays | None = None,
        *,
        pickers: Sequence[Arrays] = (),
    ) -> None:
        """`enrolled` is by environment, then stream. `cohort` is from `fit_cohort`."""
        self.system = system
        self.speakers = len(enrolled[0][0].speakers)
        self.rows = self.speakers * (2 if cohort and system.norm == "s" else 1)
        self._streams, self._enrolled, self._cohort = system.streams, enrolled, cohort
        self._picker = likelihood_scorer(pickers) if pickers else None
        self._scorers: dict[int, list[FrameScorer]] = {}

    def pick(self, frames: Float32) -> int:
        """The environment that explains a recording best, from its frames through the picker's front end."""
        if self._picker is None or not len(frames):
            return 0
        fits = [self._picker(batch).sum(axis=1, dtype=np.float64) for (batch,) in _batches([frames])]
        return int(np.sum(fits, axis=0).argmax())

    def place(self, frames: Sequence[Float32]) -> tuple[int, Streams]:
        """A recording through all of `System.test_front_ends` -> its environment and its frames there."""
        environment, count = self.pick(frames[-1]), len(self._streams)
        return environment, frames[environment * count : (environment + 1) * count]

    def _stream_scorers(self, environment: int) -> list[FrameScorer]:
        if environment not in self._scorers:
            self._scorers[environment] = [
                family(stream.model).scorer(own.speakers, stream.model, background=own.background)
                for stream, own in zip(self._streams, self._enrolled[environment], strict=True)
            ]
        return self._scorers[environment]

    def frame_scores(self, frames: Streams, *, environment: int = 0) -> Iterator[Float32]:
        """One recording's scores in batches of (rows, T), whose mean over a trial goes to `normalized`.

        Z-norm is linear, so it is applied here. For S-norm the raw scores follow as further rows.
        """
        scorers, streams = self._stream_scorers(environment), self._streams
        for batch in _batches(frames):
            parts = [score(own) for score, own in zip(scorers, batch, strict=True)]
            scores = parts[0]
            if len(parts) > 1:
                scores = functools.reduce(np.add, (s.weight * p for s, p in zip(streams, parts, strict=True)))
            if self._cohort:
                mean, spread = (self._cohort[name][environment, :, None] for name in ("means", "spreads"))
                z = ((scores - mean) / spread).astype(np.float32)
                scores = np.vstack([z, scores]) if self.system.norm == "s" else z
            yield scores

    def mean_scores(self, frames: Streams, *, environment: int = 0) -> Float64:
        """(rows,) for a recording of at least one frame."""
        batches = self.frame_scores(frames, environment=environment)
        return np.sum([b.sum(axis=1, dtype=np.float64) for b in batches], axis=0) / len(frames[0])

    def normalized(self, means: Float64) -> Float64:
        """Trials' mean frame scores (rows, trials) -> their scores (speakers, trials)."""
        if self.system.norm == "s":
            return (means[: self.speakers] + t_norm(means[self.speakers :])) / 2
        return t_norm(means) if self.system.norm == "t" else means

    def ranking(self, sums: Float64, *, frames: int) -> Float64:
        """Scores in the order of `normalized`, from sums over `frames`. Only S-norm changes that order."""
        return self.normalized(sums / frames) if self.system.norm == "s" else sums


def cohort_speakers(count: int) -> range:
    """Who lends training audio as impostor trials: an even sample, so that the cost stays linear."""
    return range(0, count, -(-count // COHORT_TRIALS))


def fit_cohort(scorer: SystemScorer, training: Sequence[Iterable[tuple[int, Streams]]]) -> Arrays:
    """Z-norm's `means` and `spreads` (environments, speakers) from each environment's (speaker, frames)."""
    length = scorer.system.frames_in(COHORT_TRIAL_S)
    each = max(1, COHORT_TRIALS // scorer.speakers)
    moments = []
    for environment, lent in enumerate(training):
        owners, scores = [], []
        for speaker, frames in lent:
            for start in range(0, max(1, len(frames[0]) - length + 1), length)[:each]:
                owners.append(speaker)
                trial = [stream[start : start + length] for stream in frames]
                scores.append(scorer.mean_scores(trial, environment=environment))
        impostor = np.arange(scorer.speakers)[:, None] != np.array(owners)
        moments.append(impostor_moments(np.transpose(scores), impostor=impostor))
    means, spreads = np.transpose(moments, (1, 0, 2))
    return {"means": means, "spreads": spreads}
