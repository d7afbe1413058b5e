"""A trained system, which scores spans of recordings against every enrolled speaker."""

import functools
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.base.naming import natural_key
from voxflow.base.on_demand import gathered
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model, SpanScorer
from voxflow.config.system import System
from voxflow.system.bands import covers
from voxflow.system.norms import cohort_norm, t_norm
from voxflow.system.spans import WHOLE_SPAN, Timed, score_spans, timed


class StreamModels(NamedTuple):
    speakers: Sequence[Arrays]
    background: Arrays


@dataclass(slots=True)
class EnvironmentModels:
    streams: list[StreamModels]
    picker: Arrays = field(default_factory=dict)
    cohort: Arrays = field(default_factory=dict)
    """Z-norm's `means` and `spreads`, each (1, speakers)."""
    thresholds: Arrays = field(default_factory=dict)
    rivals: list[list[Arrays]] = field(default_factory=list)
    """Background speakers' models, by speaker and then stream. Without them, the enrolled are the rivals."""

    def modelled(self) -> list[int]:
        """The rows of those who have a model in every stream."""
        return [k for k, own in enumerate(zip(*(s.speakers for s in self.streams), strict=True)) if all(own)]

    def of(self, rows: list[int]) -> EnvironmentModels:
        """With only these speakers."""
        streams = [
            own._replace(speakers=gathered((own.speakers, row) for row in rows)) for own in self.streams
        ]
        return replace(
            self, streams=streams, cohort={name: own[:, rows] for name, own in self.cohort.items()}
        )


class Addition(NamedTuple):
    """Speakers who are enrolled with the backgrounds of an earlier system."""

    speakers: list[str]
    models: Sequence[Sequence[Sequence[Arrays]]]
    """By environment, stream and speaker."""


class Heard(NamedTuple):
    """A recording in the environment that it is scored in."""

    environment: int
    streams: list[Timed]


class TrainedSystem:
    def __init__(self, system: System, speakers: list[str], environments: list[EnvironmentModels]) -> None:
        """`system` has its rates and bands resolved, and all `speakers` have all their models."""
        self.system, self.speakers, self.environments = system, speakers, environments
        self._streams = system.streams
        self._front_ends = [system.front_ends(environment) for environment in system.enroll_on.values()]
        self._scorers: dict[int, list[SpanScorer]] = {}
        self._loading = [threading.Lock() for _ in environments]

    def joined(self, additions: Sequence[Addition], *, without: Collection[str] = ()) -> TrainedSystem:
        """With more speakers, in order of name. A name that comes again takes the later models."""
        parts = [Addition(self.speakers, self.speaker_models()), *additions]
        places = {name: (part, row) for part in parts for row, name in enumerate(part.speakers)}
        speakers = sorted((name for name in places if name not in without), key=natural_key)

        def models(number: int, k: int) -> Sequence[Arrays]:
            return gathered((part.models[number][k], row) for part, row in map(places.__getitem__, speakers))

        environments = [
            replace(own, streams=[s._replace(speakers=models(number, k)) for k, s in enumerate(own.streams)])
            for number, own in enumerate(self.environments)
        ]
        return TrainedSystem(self.system, speakers, environments)

    def speaker_models(self) -> list[list[Sequence[Arrays]]]:
        """By environment, stream and speaker."""
        return [[stream.speakers for stream in own.streams] for own in self.environments]

    @functools.cached_property
    def _picker(self) -> SpanScorer:
        return Model.of("gmm").scorer([own.picker for own in self.environments], background={})

    def place(self, stream: Callable[[FrontEnd, bool], Timed], *, content_rate: float = np.inf) -> Heard:
        """From a recording's frames through a front end, which is the picker's if the flag is set.

        An environment that hears more band than the recording has is passed over, if any other is left.
        """
        numbers = range(len(self.environments))
        fitting = [k for k in numbers if covers(content_rate, self._front_ends[k])] or [*numbers]
        environment, picks = fitting[0], len(fitting) > 1 and all(own.picker for own in self.environments)
        if picks and len(frames := stream(self.system.picker.features, True).frames):
            environment = fitting[
                next(self._picker(frames, [np.array([[0, len(frames)]])]))[fitting].argmax()
            ]
        return Heard(environment, [stream(own, False) for own in self._front_ends[environment]])

    def hear(self, samples: Callable[[int], Float32], *, content_rate: float = np.inf) -> Heard:
        """From a recording's mono samples at any rate that is asked for."""
        return self.place(
            lambda own, _: timed(own.framer.extract(samples(own.rate)), own), content_rate=content_rate
        )

    def score(self, recording: Heard, spans_s: Float64 = WHOLE_SPAN) -> Float64:
        """(trials, 2) starts and ends in seconds -> (speakers, trials). NaN for a span without a frame."""
        ((scores, frames),) = self.evidence(recording, [spans_s])
        return np.where(frames, self.normalized(scores), np.nan)

    def _scorers_of(self, environment: int) -> list[SpanScorer]:
        """They hold every model, so threads must not each make their own."""
        own = self.environments[environment]
        with self._loading[environment]:
            if environment not in self._scorers:
                self._scorers[environment] = [
                    stream.model.scorer_among(
                        models, [rival[k] for rival in own.rivals], background=background
                    )
                    if own.rivals
                    else stream.model.scorer(models, background=background)
                    for k, (stream, (models, background)) in enumerate(
                        zip(self._streams, own.streams, strict=True)
                    )
                ]
        return self._scorers[environment]

    def evidence(self, recording: Heard, blocks: Sequence[Float64]) -> Iterator[tuple[Float64, Ints]]:
        """For each block of spans: what `normalized` takes (rows, trials), and each span's frames.

        It is linear in the streams' scores, so a trial over several recordings takes its weighted mean.
        """
        own = self.environments[recording.environment]
        scorers = zip(self._scorers_of(recording.environment), recording.streams, strict=True)
        rows = len(self.speakers) + len(own.rivals)
        streams = [score_spans(*each, blocks, speakers=rows) for each in scorers]
        return map(functools.partial(self._fused, own.cohort), *streams, strict=True)

    def _fused(self, cohort: Arrays, *streams: tuple[Float64, Ints]) -> tuple[Float64, Ints]:
        """Z-norm differs by environment, so it is applied here. For S-norm, all raw scores follow."""
        scores, frames = streams[0]
        if len(streams) > 1:
            scores = np.sum(
                [s.weight * own for s, (own, _) in zip(self._streams, streams, strict=True)], axis=0
            )
            frames = np.sum([own for _, own in streams], axis=0)
        if cohort:
            z = (scores[: len(self.speakers)] - cohort["means"].T) / cohort["spreads"].T
            scores = np.vstack([z, scores]) if self.system.norms_both_ways else z
        return scores, frames

    def normalized(self, evidence: Float64) -> Float64:
        """(rows, trials) -> (speakers, trials). Only S-norm changes the order of a trial's speakers."""
        count = len(self.speakers)
        if self.system.norms_both_ways and self.environments[0].cohort:
            return (evidence[:count] + self._t_norm(evidence[count:])) / 2
        return self._t_norm(evidence) if self.system.norm == "t" else evidence[:count]

    def _t_norm(self, raw: Float64) -> Float64:
        own, rivals = np.split(raw, [len(self.speakers)])
        top = self.system.cohort_size
        return cohort_norm(own, rivals, top=top) if len(rivals) else t_norm(own, top=top)
