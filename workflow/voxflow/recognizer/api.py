"""The recognizer's Python interface, on which its commands are built."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import numpy as np

from voxflow.audio import talker_channels
from voxflow.base.atomic import exclusive
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.base.naming import natural_key
from voxflow.config.base import suggestion
from voxflow.config.corpus import CorpusSettings
from voxflow.config.recipes import DEFAULT
from voxflow.recognizer import enrolment
from voxflow.recognizer.answers import Identification, Turn, Verification
from voxflow.recognizer.bands import band_notes, narrow_speakers
from voxflow.recognizer.bank import Bank, read_bank, write_bank
from voxflow.recognizer.identifier import Identifier
from voxflow.recognizer.recipes import Recipe, bank_system
from voxflow.recognizer.recordings import Recording, recording_of
from voxflow.recognizer.sound import Audio, Sound, is_file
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

    def __init__(self, system: Recipe = DEFAULT, *, false_accept: float = FALSE_ACCEPT) -> None:
        """An empty bank. `system` is the name of a recipe, or one entry of a study's `systems`."""
        rate = checked_rate(false_accept)
        self._use(Bank(bank_system(system), rate))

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
    def editing(cls, path: Location, *, create: bool = True, recipe: Recipe = None) -> Iterator[Self]:
        """Open or create a bank, and save it if the block ends well. Other editors wait their turn.

        With a `recipe`, a bank that exists is trained again as `retrain` does it.
        """
        if not create:
            read_bank(path)
        _require_replaceable(path)  # Before a mistaken path gets a folder and a lock file.
        with exclusive(path):
            exists = _taken(path) or not create
            recognizer = cls.load(path) if exists else cls(recipe)
            if exists and recipe:
                recognizer.retrain(recipe)
            yield recognizer
            recognizer.save(path)

    def save(self, path: Location) -> None:
        """Write the bank. A file at `path` is replaced only if it is a bank."""
        with self._lock:
            _require_replaceable(path)
            if self._bank.recordings:
                self._trained()
            else:
                self._bank.trained, self._bank.signatures = None, []
            write_bank(self._bank, path)

    @property
    def recipe(self) -> str:
        """The name of the bank's recipe, never `default`. Empty for a system that starts from none."""
        return self._bank.recipe.recipe

    def retrain(self, recipe: Recipe = DEFAULT) -> None:
        """Change to another recipe or encoder. The models are trained from the audio that the bank keeps."""
        system = bank_system(recipe)
        with self._lock:
            self._bank = Bank(system, self._bank.false_accept, self._bank.recordings)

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
            self._bank.require_encoders()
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

    def _trained(self) -> TrainedSystem:
        """Trains first, if anything has changed."""
        with self._lock:
            self.require_speakers()
            trained = self._bank.trained
            if self._changed or trained is None:
                trained, self._changed, self._narrow = self._bank.retrain(self._changed), set(), None
            return trained

    def prepare(self) -> None:
        """Do now what the first answer would: train if need be, and load and check the encoder."""
        self._identifier()

    def _identifier(self) -> Identifier:
        with self._lock:
            bank, trained = self._bank, self._trained()
            bank.require_encoders()
            if self._narrow is None:
                self._narrow = narrow_speakers(trained.system, bank.recordings)
            return Identifier(trained, self._narrow, bank.false_accept)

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
