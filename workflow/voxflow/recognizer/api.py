"""The recognizer's Python interface, on which its commands are built."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from voxflow.audio import resample
from voxflow.base.arrays import Float32
from voxflow.base.atomic import exclusive
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.base.naming import natural_key
from voxflow.config.base import suggestion
from voxflow.config.corpus import CorpusSettings
from voxflow.config.document import explain
from voxflow.config.sweep import make_system
from voxflow.config.system import System
from voxflow.features import speech
from voxflow.recognizer import enrolment
from voxflow.recognizer.answers import Candidate, Identification, Reason, Turn, Verification
from voxflow.recognizer.bank import Bank, bounded, read_bank, write_bank
from voxflow.recognizer.recordings import Audio, Recording, load, recording_of
from voxflow.recognizer.timeline import turns
from voxflow.system import openset
from voxflow.system.amounts import total_s
from voxflow.system.trained import TrainedSystem

Location = str | os.PathLike[str]
FALSE_ACCEPT = 0.05


def checked_rate(false_accept: float) -> float:
    if not 0 < false_accept <= 1:
        raise VoxflowError(
            f"The false-accept rate is a share, above 0 and at most 1, not {false_accept}. For 5%, give 0.05."
        )
    return false_accept


def require_whole_frames(system: System) -> None:
    if system.needs_labels or system.limit.changed():
        raise VoxflowError(
            "A bank hears all of unlabelled audio. Take a system without `phone_class` or `limit`."
        )


def _taken(path: Location) -> bool:
    """An empty file, such as a fresh temporary one, holds nothing to lose."""
    return os.path.exists(path) and (not os.path.isfile(path) or os.path.getsize(path) > 0)


def _require_replaceable(path: Location) -> None:
    if _taken(path):
        read_bank(path)
        if not os.stat(path).st_mode & 0o222:  # A rename would get past the protection.
            raise VoxflowError(f"{path} is read-only, and is left as it is. Allow writing, or change a copy.")


class Recognizer:
    """A bank of enrolled speakers. Models are trained when they are first needed after a change."""

    def __init__(
        self, system: Mapping[str, Any] | None = None, *, false_accept: float = FALSE_ACCEPT
    ) -> None:
        """An empty bank. `system` is one entry of a study's `systems`, or else the `default` recipe."""
        try:
            recipe = make_system(dict(system or {"recipe": "default"}))
        except ValueError as error:
            raise VoxflowError(explain(error) if isinstance(error, ValidationError) else str(error)) from None
        require_whole_frames(recipe)
        self._use(Bank(bounded(recipe), checked_rate(false_accept)))

    def _use(self, bank: Bank) -> None:
        self._bank = bank
        self._changed: set[str] = set()

    @classmethod
    def load(cls, path: Location) -> Self:
        recognizer = cls.__new__(cls)
        recognizer._use(read_bank(path))
        return recognizer

    @classmethod
    @contextmanager
    def editing(cls, path: Location, *, create: bool = True) -> Iterator[Self]:
        """Open or create a bank, and save it if the block ends well. Other editors wait their turn."""
        if not create:
            read_bank(path)
        _require_replaceable(path)  # Before a mistaken path gets a folder and a lock file.
        with exclusive(path):
            recognizer = cls.load(path) if _taken(path) or not create else cls()
            yield recognizer
            recognizer.save(path)

    def save(self, path: Location) -> None:
        """Write the bank. A file at `path` is replaced only if it is a bank."""
        _require_replaceable(path)
        if self._bank.recordings:
            self._trained()
        else:
            self._bank.trained = None
        write_bank(self._bank, path)

    @property
    def speakers(self) -> dict[str, float]:
        """Each speaker's seconds of enrolment audio, in order of name."""
        return {speaker: total_s(own) for speaker, own in self._bank.recordings.items()}

    @property
    def false_accept(self) -> float:
        """The share of strangers' recordings that may get a name. With 1, the best speaker always does."""
        return self._bank.false_accept

    @false_accept.setter
    def false_accept(self, rate: float) -> None:
        self._bank.false_accept = checked_rate(rate)

    def _add(self, new: Mapping[str, list[Recording]], *, skip_bad: bool = False) -> list[str]:
        changed, notes = enrolment.merged(
            self._bank.recordings, new, most_s=self._bank.recipe.enroll_most_s, skip_bad=skip_bad
        )
        everyone = self._bank.recordings | changed
        notes += enrolment.band_notes(self._bank.recordings, changed, recipe=self._bank.recipe)
        self._bank.recordings = {name: everyone[name] for name in sorted(everyone, key=natural_key)}
        self._changed.update(changed)
        return notes

    def enroll(self, speaker: str, audio: Audio | Iterable[Audio], *, rate: int | None = None) -> list[str]:
        """Add a speaker, or more audio for one, from files, folders or arrays. Returns notes, if any."""
        given = [audio] if isinstance(audio, str | os.PathLike | np.ndarray) else list(audio)
        several = [own for source in given for own in enrolment.audio_in(source)]
        if not several:
            raise VoxflowError(f"No audio is given for `{speaker}`.")
        most_rate = enrolment.most_rate(self._bank.recipe)
        recordings = [recording_of(own, rate=rate, most_rate=most_rate) for own in several]
        return self._add({enrolment.speaker_name(speaker): recordings})

    def enroll_corpus(
        self, path: Location, *, pattern: str | None = None, skip_bad: bool = False
    ) -> list[str]:
        """Add a folder of speakers, or a manifest's training rows. Returns notes on how it was read."""
        settings = CorpusSettings(path=os.fspath(path), pattern=pattern, skip_bad=skip_bad, labels="none")
        clips, notes = enrolment.training_clips(settings)
        new = enrolment.kept_audio(clips, recipe=self._bank.recipe)
        return notes + self._add(new, skip_bad=skip_bad)

    def enrolled_name(self, speaker: str) -> str:
        """The name as the bank spells it. One that is not enrolled is refused with the nearest."""
        name = enrolment.speaker_name(speaker)
        self.require_speakers()
        if name not in self._bank.recordings:
            raise VoxflowError(f"`{name}` is not in the bank. {suggestion(name, self._bank.recordings)}")
        return name

    def remove(self, speaker: str) -> None:
        """Take a speaker and their audio out of the bank."""
        name = self.enrolled_name(speaker)
        del self._bank.recordings[name]
        self._changed.add(name)

    def require_speakers(self) -> None:
        if not self._bank.recordings:
            raise VoxflowError("The bank is empty. Enroll some speakers first.")

    def _trained(self) -> TrainedSystem:
        self.require_speakers()
        trained = self._bank.trained
        if self._changed or trained is None:
            trained, self._changed = self._bank.retrain(self._changed), set()
        return trained

    def caution(self) -> str | None:
        """A sentence on why the false-accept rate cannot be relied on, or None where it can."""
        if self.false_accept == 1 or not self._bank.recordings:
            return None
        trained = self._trained()
        count, tables = len(trained.speakers), [own.thresholds for own in trained.environments]
        if not all(tables):
            return (
                f"This bank is too small to calibrate a threshold (speakers: {count}), so every answer is "
                f"unknown. Enroll {openset.ENOUGH_SPEAKERS} or more speakers, or ask for a false-accept rate "
                "of 1 (--false-accept 1) to always get the best candidate."
            )
        if count < openset.ENOUGH_SPEAKERS:
            return (
                f"This bank is too small to calibrate reliably ({count} speakers): it may accept more than "
                f"{self.false_accept:.1%} of strangers. Enroll {openset.ENOUGH_SPEAKERS} or more speakers."
            )
        trials = min(np.interp(2, table["seconds"], table["trials"]) for table in tables)
        if self.false_accept * trials < 1:
            return (
                f"This bank is too small to calibrate for {self.false_accept:.2%}: its audio gives "
                f"{trials:.0f} trials of strangers. Enroll more speakers or more audio."
            )
        return None

    def _identify(self, samples: Callable[[int], Float32]) -> Identification:
        """From a recording at any rate."""
        trained = self._trained()
        heard = trained.hear(samples)
        scores = trained.score(heard)[:, 0]
        if np.isnan(scores).all():
            return Identification(None, (), "too little speech")
        order = np.argsort(-scores, kind="stable")
        candidates = tuple(Candidate(trained.speakers[row], float(scores[row])) for row in order)
        lead, table = openset.claim_lead(scores, order[0]), trained.environments[heard.environment].thresholds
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

    def identify(self, audio: Audio, *, rate: int | None = None) -> Identification:
        """Who speaks in a recording of one speaker. An array needs its `rate`."""
        with one_blas_thread():
            return self._identify(functools.cache(lambda to_rate: load(audio, rate=rate, to_rate=to_rate)))

    def verify(self, speaker: str, audio: Audio, *, rate: int | None = None) -> Verification:
        """Whether a recording is of `speaker`: accepted exactly when `identify` would name them."""
        name, found = self.enrolled_name(speaker), self.identify(audio, rate=rate)
        if not found.candidates:
            return Verification(name, 0.0, False, found.reason)
        place = [candidate.speaker for candidate in found.candidates].index(name)
        score = openset.claim_lead(np.array([candidate.score for candidate in found.candidates]), place)
        reason = found.reason or ("another speaker fits better" if place else None)
        return Verification(name, score, reason is None, reason, found.threshold)

    def timeline(self, audio: Audio, *, rate: int | None = None) -> list[Turn]:
        """Who speaks when in a long recording, to half a second. Stretches without speech are left out."""
        with one_blas_thread():
            top = max(own.rate for own in self._trained().system.front_ends())

            def identify(window: Float32) -> Identification:
                return self._identify(lambda to_rate: resample(window, rate=top, to_rate=to_rate))

            return turns(load(audio, rate=rate, to_rate=top), rate=top, identify=identify)
