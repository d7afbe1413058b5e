"""Answering with a bank as it was at one moment, so that other threads may change it meanwhile."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxflow.audio import resample
from voxflow.base.arrays import Float32, Float64
from voxflow.features import speech
from voxflow.recognizer.answers import Candidate, Identification, Reason, Turn, Verification
from voxflow.recognizer.sound import Sound
from voxflow.recognizer.timeline import turns
from voxflow.system import openset
from voxflow.system.trained import Heard, TrainedSystem

Samples = Callable[[int], Float32]
"""A recording at any rate that is asked for."""


def _lead(scores: Float64) -> float:
    return openset.claim_lead(scores, int(scores.argmax()))


class Identifier(NamedTuple):
    trained: TrainedSystem
    narrow: dict[str, int]
    """The rate of each speaker who was enrolled in a narrower band than the bank's."""
    false_accept: float

    def _scores(self, samples: Samples, content_rate: int) -> tuple[Heard, Float64]:
        """A narrow speaker has fair models only in a narrow environment, so that is asked as well."""
        trained = self.trained
        heard = trained.hear(samples, content_rate=content_rate)
        scores = trained.score(heard)[:, 0]
        for rate in {own for own in self.narrow.values() if own < content_rate}:
            narrowly = trained.hear(samples, content_rate=rate)
            theirs = trained.score(narrowly)[:, 0]
            if trained.speakers[theirs.argmax()] in self.narrow and _lead(theirs) > _lead(scores):
                heard, scores = narrowly, theirs
        return heard, scores

    def identify(self, samples: Samples, content_rate: int) -> Identification:
        trained, (heard, scores) = self.trained, self._scores(samples, content_rate)
        if np.isnan(scores).all():
            return Identification(None, (), "too little speech")
        order = np.argsort(-scores, kind="stable")
        candidates = tuple(Candidate(trained.speakers[row], float(scores[row])) for row in order)
        lead, table = _lead(scores), trained.environments[heard.environment].thresholds
        name, threshold = list(trained.system.enroll_on)[heard.environment], None
        if table and self.false_accept < 1:
            seconds = next(own.kept_s for own in heard.streams if own.kept_s)
            threshold = openset.threshold(table, seconds=seconds, false_accept=self.false_accept)
        reason: Reason | None = None
        if not speech.has_speech(samples(speech.RATE)):
            reason = "too little speech"
        elif self.false_accept < 1 and threshold is None:
            reason = "bank not calibrated"
        elif threshold is not None and lead <= threshold:
            reason = "below the threshold"
        return Identification(
            None if reason else candidates[0].speaker, candidates, reason, lead, threshold, name
        )

    def verify(self, name: str, sound: Sound) -> Verification:
        found = self.identify(sound.samples, sound.content_rate)
        if not found.candidates:
            return Verification(name, 0.0, False, found.reason)
        place = [candidate.speaker for candidate in found.candidates].index(name)
        score = openset.claim_lead(np.array([candidate.score for candidate in found.candidates]), place)
        reason = found.reason or ("another speaker fits better" if place else None)
        return Verification(name, score, reason is None, reason, found.threshold)

    def timeline(self, sound: Sound) -> list[Turn]:
        top = max(own.rate for own in self.trained.system.front_ends())

        def identify(window: Float32) -> Identification:
            return self.identify(lambda rate: resample(window, rate=top, to_rate=rate), sound.content_rate)

        return turns(sound.samples(top), rate=top, identify=identify)
