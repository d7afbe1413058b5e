"""Answering with a bank as it was at one moment, so that other threads may change it meanwhile."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.audio import measure_band
from voxflow.audio.band import TELEPHONE_RATE
from voxflow.base.arrays import Float32, Float64
from voxflow.base.errors import VoxflowError
from voxflow.features import speech
from voxflow.recognizer.answers import Candidate, Identification, Reason, Verification
from voxflow.recognizer.bands import environments_for
from voxflow.recognizer.evidence import Evidence, Trial
from voxflow.recognizer.second_names import rivals_of
from voxflow.recognizer.voices import Voice, is_narrow
from voxflow.system import openset
from voxflow.system.trained import TrainedSystem

Samples = Callable[[int], Float32]
"""A recording at any rate that is asked for."""
_LENIENT_RATE = 0.8
"""In a large bank, a claim must also pass alone what this share of strangers would."""
_LIKENESS_WEIGHT = 3
"""Beside scores that are mean log-likelihoods or log posteriors of frames."""


def _lead(scores: Float64) -> float:
    return openset.claim_lead(scores, int(scores.argmax()))


class Judgement(NamedTuple):
    lead: float
    threshold: float | None = None
    reason: Reason | None = None


class Identifier(NamedTuple):
    trained: TrainedSystem
    voices: Sequence[Voice]
    evidence: Evidence
    narrow: dict[str, int]
    """The rate of each speaker who was enrolled in a narrower band than the bank's."""
    twins: Sequence[tuple[int, int]]
    """Rows that are two names for one voice."""
    false_accept: float

    @property
    def calibrates_itself(self) -> bool:
        """As a large bank does, and a small one of the first release until it is next trained."""
        return all(own.thresholds for own in self.trained.environments)

    def _rate_to_hear(self, wide: Float32, content_rate: int) -> int:
        """Where only noise lies above a telephone's band, wide models would take it for the voice's."""
        if not any(environments_for(content_rate, self.trained.system)):
            # An empty band is far from every model, and the least far then leads by enough to be named.
            raise VoxflowError(
                f"The audio has no sound above {content_rate / 2:g} Hz, and all of this bank's models need "
                "a wider band. Give a recording that has it. For telephone speech, use the default recipe "
                "(`voxflow enroll BANK --recipe default`), or give the bank's features `high_hz: 3400`."
            )
        narrow = environments_for(TELEPHONE_RATE, self.trained.system)
        may_narrow = content_rate > TELEPHONE_RATE and any(narrow) and not all(narrow)
        if may_narrow and measure_band(wide, rate=speech.RATE).only_noise_above:
            return TELEPHONE_RATE
        return content_rate

    def _scores(self, samples: Samples, content_rate: int) -> tuple[Trial, Float64]:
        """A narrow speaker has fair models only in a narrow environment, so that is asked as well."""
        trained, wide = self.trained, samples(speech.RATE)
        content_rate = self._rate_to_hear(wide, content_rate)
        heard = trained.hear(samples, content_rate=content_rate)
        scores = trained.score(heard)[:, 0]
        for rate in {own for own in self.narrow.values() if own < content_rate}:
            narrowly = trained.hear(samples, content_rate=rate)
            theirs = trained.score(narrowly)[:, 0]
            if trained.speakers[theirs.argmax()] in self.narrow and _lead(theirs) > _lead(scores):
                heard, scores = narrowly, theirs
        trial = Trial(wide, is_narrow(wide, content_rate=content_rate), heard)
        if not self.calibrates_itself and self.evidence.little_known():
            # Their models are nearly the bank's background, which fits other sessions best whoever speaks.
            band = self.evidence.band(trial, self.voices[int(scores.argmax())])
            scores = scores + _LIKENESS_WEIGHT * self._likeness(trial, band)
        return trial, scores

    def _likeness(self, trial: Trial, band: int) -> Float64:
        """To every speaker."""
        if band not in trial.likeness:
            trial.likeness[band] = self.evidence.likeness(trial, range(len(self.voices)), band=band)
        return trial.likeness[band]

    def _judge(self, trial: Trial, scores: Float64, row: int) -> Judgement:
        """The claim that the speaker in this row speaks."""
        evidence, rate = self.evidence, self.false_accept
        band = evidence.band(trial, self.voices[row])
        seconds = next(own.kept_s for own in trial.heard.streams if own.kept_s)
        if not self.calibrates_itself:
            likeness, little = self._likeness(trial, band), evidence.little_known()
            rivals = rivals_of(row, likeness, self.twins, without=() if row in little else little)
            lead, size = float(evidence.leads(likeness[row], rivals)), 1 + len(rivals)
            threshold = evidence.threshold(band=band, seconds=seconds, size=size, false_accept=rate)
        else:
            table = self.trained.environments[trial.heard.environment].thresholds
            lead = openset.claim_lead(np.append(scores[row], rivals_of(row, scores, self.twins)), 0)
            threshold = openset.threshold(table, seconds=seconds, false_accept=rate)
        if rate == 1:
            return Judgement(lead)
        if lead <= threshold:
            return Judgement(lead, threshold, "below the threshold")
        if self.calibrates_itself:
            least = evidence.threshold(
                band=band, seconds=seconds, size=1, false_accept=max(rate, _LENIENT_RATE)
            )
            if evidence.likeness(trial, [row], band=band)[0] <= least:
                return Judgement(lead, threshold, "too unlike the speaker")
        return Judgement(lead, threshold)

    def identify(self, samples: Samples, content_rate: int) -> Identification:
        trained, (trial, scores) = self.trained, self._scores(samples, content_rate)
        if np.isnan(scores).all():
            return Identification(None, (), "too little speech")
        order = np.argsort(-scores, kind="stable")
        candidates = tuple(Candidate(trained.speakers[row], float(scores[row])) for row in order)
        lead, threshold, reason = self._judge(trial, scores, order[0])
        reason = reason if speech.has_speech(trial.samples) else "too little speech"
        environment = list(trained.system.enroll_on)[trial.heard.environment]
        speaker = None if reason else candidates[0].speaker
        return Identification(speaker, candidates, reason, lead, threshold, environment)

    def verify(self, name: str, samples: Samples, content_rate: int) -> Verification:
        trial, scores = self._scores(samples, content_rate)
        if np.isnan(scores).all():
            return Verification(name, 0.0, False, "too little speech")
        row = self.trained.speakers.index(name)
        lead, threshold, reason = self._judge(trial, scores, row)
        if not speech.has_speech(trial.samples):
            reason = "too little speech"
        elif scores.argmax() != row:
            reason = "another speaker fits better"
        return Verification(name, lead, reason is None, reason, threshold)
