"""Labelled verification trials with their scores, as the statistics take them."""

import math
from typing import NamedTuple, Self

import numpy as np

from voxflow.base.arrays import Bools, Float32, Float64, Ints

_LEAST_DETAIL = 2000


class ScoredTrials(NamedTuple):
    scores: Float64
    """Minus infinity for a trial without a score, which every threshold rejects."""
    targets: Bools
    speakers: Ints
    """(2, trials): a number for the enrolled speaker and for the tested one."""
    counts: Float64
    """How many trials each one stands for."""

    @classmethod
    def of(cls, scores: Float32 | Float64, targets: Bools, speakers: Ints) -> Self:
        scores = np.where(np.isfinite(scores), scores, -np.inf).astype(np.float64)
        return cls(scores, targets, speakers, np.ones(len(scores)))

    def where(self, kept: Bools | Ints) -> Self:
        return type(self)(self.scores[kept], self.targets[kept], self.speakers[:, kept], self.counts[kept])

    def thinned(self) -> Self:
        """All targets, and then the non-targets from the highest score down, ever more sparsely.

        Each rate of false accepts then rests on at least as many trials as there are targets, so a million
        non-targets cost little more than a few thousand do.
        """
        targets, others = np.flatnonzero(self.targets), np.flatnonzero(~self.targets)
        others, detail = others[np.argsort(-self.scores[others])], max(_LEAST_DETAIL, len(targets))
        edges = np.arange(len(others) + 1)
        if len(others) > 2 * detail:
            steps = round(detail * math.log(len(others) / detail))
            edges = np.union1d(edges[:detail], np.geomspace(detail, len(others), steps).round().astype(int))
        kept = self.where(np.concatenate([targets, others[(edges[:-1] + edges[1:]) // 2]]))
        return kept._replace(counts=np.concatenate([np.ones(len(targets)), np.diff(edges)]))
