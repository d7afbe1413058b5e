"""The recognizer's Python interface, on which its commands are built."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from voxflow.audio import talker_channels
from voxflow.base.atomic import exclusive
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.base.naming import natural_key
from voxflow.config.base import suggestion
from voxflow.config.corpus import CorpusSettings
from voxflow.config.document import explain
from voxflow.config.sweep import make_system
from voxflow.config.system import System
from voxflow.recognizer import enrolment
from voxflow.recognizer.answers import Identification, Turn, Verification
from voxflow.recognizer.bands import band_notes, narrow_speakers
from voxflow.recognizer.bank import Bank, bounded, read_bank, write_bank
from voxflow.recognizer.identifier import Identifier
from voxflow.recognizer.recordings import Recording, recording_of
from voxflow.recognizer.sound import Audio, Sound, is_file
from voxflow.system import openset
from voxflow.system.amounts import total_s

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
    """A bank of enrolled speakers. Models are trained when they are first needed after a change.

    Any number of threads may use one. Each answer comes from the bank as it was at one moment.
    """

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
        self._narrow: dict[str, int] | None = None
        self._lock = threading.RLock()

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
        with self._lock:
            _require_replaceable(path)
            if self._bank.recordings:
                self._identifier()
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
        with self._lock:
            known, recipe = self._bank.recordings, self._bank.recipe
            changed, notes = enrolment.merged(known, new, most_s=recipe.enroll_most_s, skip_bad=skip_bad)
            everyone, notes = known | changed, notes + band_notes(known, changed, recipe=recipe)
            self._bank.recordings = {name: everyone[name] for name in sorted(everyone, key=natural_key)}
            self._changed.update(changed)
            return notes

    def enroll(
        self,
        speaker: str,
        audio: Audio | Iterable[Audio],
        *,
        rate: int | None = None,
        channel: int | None = None,
    ) -> list[str]:
        """Add a speaker, or more audio for one, from files, folders or arrays. Returns notes, if any."""
        most_rate, recordings, notes = self._bank.recipe.most_rate, [], []
        for source in [audio] if isinstance(audio, str | os.PathLike | np.ndarray) else audio:
            several, skipped = enrolment.audio_in(source)
            recordings += [
                recording_of(own, rate=rate, channel=channel, most_rate=most_rate) for own in several
            ]
            notes += skipped
        if not recordings:
            raise VoxflowError(f"No audio is given for `{speaker}`.")
        return notes + self._add({enrolment.speaker_name(speaker): recordings})

    def enroll_corpus(
        self,
        path: Location,
        *,
        pattern: str | None = None,
        skip_bad: bool = False,
        channel: int | None = None,
    ) -> list[str]:
        """Add a folder of speakers, or a manifest's training rows. Returns notes on how it was read."""
        if channel is not None and channel < 1:
            raise VoxflowError(f"Channels are counted from 1, so there is no channel {channel}.")
        settings = CorpusSettings(
            path=os.fspath(path), pattern=pattern, skip_bad=skip_bad, labels="none", channel=channel
        )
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
        with self._lock:
            name = self.enrolled_name(speaker)
            # A new mapping, since another thread may be reading the old one.
            self._bank.recordings = {
                own: audio for own, audio in self._bank.recordings.items() if own != name
            }
            self._changed.add(name)

    def require_speakers(self) -> None:
        if not self._bank.recordings:
            raise VoxflowError("The bank is empty. Enroll some speakers first.")

    def _identifier(self) -> Identifier:
        """Trains first, if anything has changed."""
        with self._lock:
            self.require_speakers()
            bank, trained = self._bank, self._bank.trained
            if self._changed or trained is None:
                trained, self._changed, self._narrow = bank.retrain(self._changed), set(), None
            if self._narrow is None:
                self._narrow = narrow_speakers(trained.system, bank.recordings)
            return Identifier(trained, self._narrow, bank.false_accept)

    def caution(self) -> str | None:
        """A sentence on why the false-accept rate cannot be relied on, or None where it can."""
        if self.false_accept == 1 or not self._bank.recordings:
            return None
        trained = self._identifier().trained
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

    def channels(self, audio: Audio, *, rate: int | None = None) -> list[int]:
        """The channels, counted from 1, that hold different talkers. Empty where the audio can be mixed."""
        is_file(audio, rate)
        return talker_channels(audio, rate=rate)

    def identify(
        self, audio: Audio, *, rate: int | None = None, channel: int | None = None
    ) -> Identification:
        """Who speaks in a recording of one speaker. An array needs its `rate`."""
        with one_blas_thread():
            identifier, sound = self._identifier(), Sound(audio, rate=rate, channel=channel)
            return identifier.identify(sound.samples, sound.content_rate)

    def verify(
        self, speaker: str, audio: Audio, *, rate: int | None = None, channel: int | None = None
    ) -> Verification:
        """Whether a recording is of `speaker`: accepted exactly when `identify` would name them."""
        with self._lock:
            name, identifier = self.enrolled_name(speaker), self._identifier()
        with one_blas_thread():
            return identifier.verify(name, Sound(audio, rate=rate, channel=channel))

    def timeline(self, audio: Audio, *, rate: int | None = None, channel: int | None = None) -> list[Turn]:
        """Who speaks when in a long recording, to half a second. Stretches without speech are left out."""
        with one_blas_thread():
            return self._identifier().timeline(Sound(audio, rate=rate, channel=channel))
