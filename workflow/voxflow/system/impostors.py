"""What is learnt by playing training audio against other speakers' models: Z-norm, and thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxflow.base.arrays import Arrays, Float64
from voxflow.config.features import FrontEnd
from voxflow.config.system import System
from voxflow.features.windows import sliding_windows
from voxflow.system import openset
from voxflow.system.amounts import at_most
from voxflow.system.enrolment import Steps
from voxflow.system.norms import LEAST_SPEAKERS, impostor_moments
from voxflow.system.spans import Timed, without_gaps
from voxflow.system.steps import Speech
from voxflow.system.trained import Heard, TrainedSystem

MOST_IMPOSTORS = 300
"""An even sample of this many speakers lends its audio, so that the cost stays linear."""
COHORT_TRIAL_S = 3


def as_recording(streams: Sequence[Speech], front_ends: Sequence[FrontEnd]) -> Heard:
    """A speaker's training speech, for a system that has only its environment."""
    both = zip(streams, front_ends, strict=True)
    first, *others = (without_gaps(own.joined(), front_end) for own, front_end in both)
    # Trials are cut from the first stream, and an encoder's copy may be of only a part of the audio.
    end_s = min((own.kept_s for own in others if own.embed), default=np.inf)
    return Heard(0, [_start_of(first, end_s), *others])


@dataclass(slots=True)
class FitCohort:
    """Z-norm's `means` and `spreads` in one environment: (1, speakers), NaN for a speaker without a model."""

    system: System
    front_ends: list[FrontEnd]
    speakers: list[str]
    steps: Steps[Any]
    lent: Mapping[str, Sequence[Speech]]
    """By background speaker, then stream."""

    def arrays(self) -> Arrays:
        models, moments = self.steps.load(), np.full((2, 1, len(self.speakers)), np.nan)
        rows = models.modelled()
        names = [self.speakers[row] for row in rows]
        lenders = self.lent.keys() - (set(self.speakers) - set(names))
        if rows and len(lenders) >= LEAST_SPEAKERS:
            trained = TrainedSystem(self.system, names, [models.of(rows)])
            owners, scores = [], []
            for speaker in at_most(MOST_IMPOSTORS, [own for own in self.lent if own in lenders]):
                recording = as_recording(self.lent[speaker], self.front_ends)
                pieces = self._pieces(recording)[: max(1, MOST_IMPOSTORS // len(lenders))]
                scores.append(trained.score(recording, pieces))
                owners += [speaker] * len(pieces)
            found = np.hstack(scores)
            impostor = (np.array(names)[:, None] != np.array(owners)) & np.isfinite(found)
            moments[:, 0, rows] = impostor_moments(found, impostor=impostor, top=self.system.cohort_size)
        return {"means": moments[0], "spreads": moments[1]}

    def _pieces(self, recording: Heard) -> Float64:
        first, length = recording.streams[0], self.front_ends[0].frames_in(COHORT_TRIAL_S)
        starts = np.arange(max(1, len(first.centres_s) // length)) * length
        return np.multiply(np.column_stack([starts, starts + length]), first.hop_s)


def _start_of(stream: Timed, seconds: float) -> Timed:
    count = stream.centres_s.searchsorted(seconds)
    frames = stream.frames if stream.embed else stream.frames[:count]
    return stream._replace(frames=frames, centres_s=stream.centres_s[:count])


def stranger_leads(trained: TrainedSystem, recording: Heard, *, most_s: float) -> tuple[list[Float64], float]:
    """The leads that someone outside a bank gets, for each of `openset.WINDOWS_S`; and the seconds heard."""
    first, *_ = streams = [_start_of(own, most_s) for own in recording.streams]
    centres_s = first.centres_s
    each = [sliding_windows(centres_s, step_s=first.hop_s, seconds=own)[::4] for own in openset.WINDOWS_S]
    # One length at a time, since each has a score for every speaker.
    found = trained.evidence(Heard(0, streams), [own for own in each if len(own)])
    leads = [openset.lead(trained.normalized(next(found)[0])) if len(own) else np.empty(0) for own in each]
    return leads, len(centres_s) * first.hop_s
