"""Scoring a recording against a few of many models, so that each score is that of its pair alone."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from voxflow.base.arrays import Arrays, Float64, Ints
from voxflow.system.enrolment import Enrolment
from voxflow.system.trained import Heard, StreamModels, TrainedSystem

MODELS_MB = 400
"""At most this much of the models stays in memory."""


class PairScorer:
    """Of an enrolment whose backgrounds and cohorts are apart from its speakers."""

    def __init__(self, enrolment: Enrolment[Any]) -> None:
        self._enrolment, system = enrolment, enrolment.system
        self._shared = [replace(steps, models=[]).load() for steps in enrolment.environments]
        values = sum(own.model.cost(own.features.width).values for own in system.streams) * len(self._shared)
        self._at_once = max(1, int(MODELS_MB * 1e6 / 2 / (8 * values + 1000)))
        self._models = functools.lru_cache(maxsize=self._at_once)(self._load)
        self._trained = functools.lru_cache(maxsize=1)(self._assemble)

    def _load(self, row: int) -> list[list[Arrays]] | None:
        """By environment, then stream. None for a speaker who lacks any."""
        found = [[own.arrays() for own in steps.models[row]] for steps in self._enrolment.environments]
        return found if all(map(all, found)) else None

    def _assemble(self, rows: tuple[int, ...]) -> tuple[TrainedSystem, list[int]]:
        """With the places in `rows` of those who have their models."""
        loaded = {place: own for place, row in enumerate(rows) if (own := self._models(row))}
        kept, environments = [rows[place] for place in loaded], []
        for k, shared in enumerate(self._shared):
            streams = [
                StreamModels([own[k][stream] for own in loaded.values()], background)
                for stream, (_, background) in enumerate(shared.streams)
            ]
            cohort = {name: own[:, kept] for name, own in shared.cohort.items()}
            environments.append(replace(shared, streams=streams, cohort=cohort))
        names = [self._enrolment.speakers[row] for row in kept]
        return TrainedSystem(self._enrolment.system, names, environments), list(loaded)

    def score(self, hear: Callable[[TrainedSystem], Heard], rows: Ints) -> Float64:
        """All of a recording against these speakers. NaN where either side has too little speech."""
        scores = np.full(len(rows), np.nan)
        for start in range(0, len(rows), self._at_once):
            trained, places = self._trained(tuple(rows[start : start + self._at_once].tolist()))
            if places:
                scores[start:][places] = trained.score(hear(trained))[:, 0]
        return scores
