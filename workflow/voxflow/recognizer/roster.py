"""A bank's speakers: enrolling, renaming and removing them, and saving the result."""

import io
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Self

import h5py

from voxflow.audio import survey
from voxflow.base.atomic import exclusive
from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.config.corpus import CorpusSettings
from voxflow.config.recipes import DEFAULT
from voxflow.recognizer import enrolment
from voxflow.recognizer.answers import Enrolled
from voxflow.recognizer.bands import band_notes
from voxflow.recognizer.bank import Bank
from voxflow.recognizer.bank_file import (
    BankFile,
    holds_something,
    read_bank,
    require_bank,
    require_replaceable,
    write_bank,
)
from voxflow.recognizer.bank_format import dump_bank, load_bank
from voxflow.recognizer.listening import listen
from voxflow.recognizer.marked import marked_audio
from voxflow.recognizer.outsiders import checked_rate
from voxflow.recognizer.recipes import Recipe, bank_system
from voxflow.recognizer.recordings import Recording, recording_of
from voxflow.recognizer.sound import Audio, Location, audio_in
from voxflow.recognizer.voices import Voice
from voxflow.system.amounts import total_s
from voxflow.system.trained import TrainedSystem

FALSE_ACCEPT = 0.05
_ID_LENGTH = 8


class Roster:
    """The half of a `Recognizer` that changes its bank."""

    def __init__(self, system: Recipe = DEFAULT, *, false_accept: float = FALSE_ACCEPT) -> None:
        """An empty bank. `system` is the name of a recipe, or one entry of a study's `systems`."""
        rate = checked_rate(false_accept)
        self._use(Bank(bank_system(system), rate))

    def _use(self, bank: Bank) -> None:
        self._bank = bank
        self._changed: set[str] = set()
        self._lock = threading.RLock()

    @classmethod
    def _of(cls, bank: Bank) -> Self:
        recognizer = cls.__new__(cls)
        recognizer._use(bank)
        return recognizer

    @classmethod
    def load(cls, path: Location) -> Self:
        return cls._of(read_bank(path))

    @classmethod
    @contextmanager
    def editing(cls, path: Location, *, create: bool = True, recipe: Recipe = None) -> Iterator[Self]:
        """Open or create a bank, and save it if the block ends well. Other editors wait their turn.

        With a `recipe`, a bank that exists is trained again as `retrain` does it.
        """
        if not create:
            require_bank(path)
        require_replaceable(path)  # Before a mistaken path gets a folder and a lock file.
        with exclusive(path):
            file = BankFile(path) if holds_something(path) or not create else None
            recognizer = cls._of(file.bank) if file else cls(recipe)
            if file and recipe:
                recognizer.retrain(recipe)
            yield recognizer
            with recognizer._lock:
                if not (file and file.extend_to(recognizer._finished())):
                    recognizer.save(path)

    def _trained(self) -> TrainedSystem:
        """Trains first, if anything has changed."""
        with self._lock:
            self.require_speakers()
            trained = self._bank.trained
            if self._changed or trained is None:
                trained, self._changed = self._bank.retrain(self._changed), set()
            return trained

    def _finished(self) -> Bank:
        if self._bank.voices:
            self._trained()
        else:
            self._bank.trained, self._bank.signatures = None, []
        return self._bank

    def save(self, path: Location) -> None:
        """Write the bank. A file at `path` is replaced only if it is a bank."""
        with self._lock:
            require_replaceable(path, by_a_sealed_bank=bool(self._bank.sealed_with))
            write_bank(self._finished(), path)

    def __getstate__(self) -> bytes:
        """Another process gets the bank itself, since its file may have changed or be out of reach."""
        with self._lock:
            dump_bank(self._finished(), stream := io.BytesIO())
        return stream.getvalue()

    def __setstate__(self, state: bytes) -> None:
        self._use(load_bank(h5py.File(h5py.h5f.open_file_image(state))))

    @property
    def recipe(self) -> str:
        """The name of the bank's recipe, never `default`. Empty for a system that starts from none."""
        return self._bank.recipe.recipe

    def retrain(self, recipe: Recipe = DEFAULT) -> None:
        """Change to another recipe or encoder. The models are trained from the audio that the bank keeps."""
        self._bank.require_audio()
        system = bank_system(recipe)
        with self._lock:
            self._bank = Bank(system, self._bank.false_accept, dict(self._bank.voices))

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

    def require_speakers(self) -> None:
        if not self._bank.voices:
            raise VoxflowError("The bank is empty. Enroll some speakers first.")

    def enrolled_name(self, speaker: str) -> str:
        """The name as the bank spells it. One that is not enrolled is refused with the nearest."""
        name = enrolment.speaker_name(speaker)
        self.require_speakers()
        if name not in self._bank.voices:
            raise VoxflowError(f"`{name}` is not in the bank. {suggestion(name, self._bank.voices)}")
        return name

    def _require_trainable(self) -> None:
        self._bank.require_audio()
        self._bank.require_encoders()

    def _add(
        self,
        new: Mapping[str, Sequence[Recording]],
        *,
        force: bool,
        skip_bad: bool = False,
        without: str = "",
    ) -> list[str]:
        """The speaker `without` leaves the bank as the new audio comes."""
        with self._lock:
            self._require_trainable()
            bank, recipe = self._bank, self._bank.recipe
            known = {name: voice for name, voice in bank.voices.items() if name != without}
            audio = {name: voice.recordings for name, voice in known.items()}
            grown, notes = enrolment.merged(
                audio, new, most_s=recipe.enroll_most_s, skip_bad=skip_bad, force=force
            )
            changed = {name: Voice(own) for name, own in grown.items()}
            notes += band_notes(audio, grown, recipe=recipe)
            notes += [] if force else listen(recipe, bank.outsiders, known, changed)
            self._changed |= changed.keys() | (bank.voices.keys() - known.keys())
            bank.hold(known | changed)
            return notes

    def enroll(
        self,
        speaker: str,
        audio: Audio | Iterable[Audio],
        *,
        rate: int | None = None,
        channel: int | None = None,
        skip_bad: bool = False,
        force: bool = False,
    ) -> list[str]:
        """Add a speaker, or more audio for one. Returns notes, if any. `force` skips the listening."""
        (sources, notes), most_rate = audio_in(audio), self._bank.recipe.most_rate
        recordings = []
        for source in sources:
            try:
                recordings.append(recording_of(source, rate=rate, channel=channel, most_rate=most_rate))
            except VoxflowError as error:
                if not skip_bad:
                    raise
                notes.append(f"Left out: {error}")
        if not recordings:
            raise VoxflowError("\n".join([*notes, f"No audio is given for `{speaker}`."]))
        return notes + self._add({enrolment.speaker_name(speaker): recordings}, force=force)

    def enroll_corpus(
        self,
        path: Location,
        *,
        pattern: str | None = None,
        skip_bad: bool = False,
        channel: int | None = None,
        force: bool = False,
    ) -> list[str]:
        """Add a folder of speakers, or a manifest's training rows. Returns notes on how it was read."""
        if channel is not None and channel < 1:
            raise VoxflowError(f"Channels are counted from 1, so there is no channel {channel}.")
        self._require_trainable()
        settings = CorpusSettings(
            path=os.fspath(path), pattern=pattern, skip_bad=skip_bad, labels="none", channel=channel
        )
        clips, notes = enrolment.training_clips(settings)
        new = enrolment.kept_audio(clips, recipe=self._bank.recipe)
        return notes + self._add(new, force=force, skip_bad=skip_bad)

    def enroll_marked(
        self,
        audio: Audio,
        marks: Location,
        *,
        speaker: str | None = None,
        rate: int | None = None,
        channel: int | None = None,
        skip_bad: bool = False,
        force: bool = False,
    ) -> list[str]:
        """Add all who are marked in an RTTM file or in Audacity's labels, or only one `speaker` of them."""
        new, notes = marked_audio(
            audio,
            marks,
            rate=rate,
            channel=channel,
            most_rate=self._bank.recipe.most_rate,
            known=self._bank.voices,
        )
        if speaker is not None and (name := enrolment.speaker_name(speaker)) not in new:
            raise VoxflowError(
                f"In {marks}, `{name}` does not talk alone for a second. {suggestion(name, new)}"
            )
        if not new:
            raise VoxflowError(f"In {marks}, nobody with a name talks alone for a second. Mark more speech.")
        return notes + self._add(
            new if speaker is None else {name: new[name]}, force=force, skip_bad=skip_bad
        )

    def recordings(self, speaker: str) -> list[Enrolled]:
        """What the bank keeps of a speaker."""
        parts: dict[str, list[Recording]] = {}
        with self._lock:
            for own in self._bank.voices[self.enrolled_name(speaker)].recordings:
                parts.setdefault(own.source, []).append(own)
        return [Enrolled(source[:_ID_LENGTH], own[0].name, total_s(own)) for source, own in parts.items()]

    def remove(self, speaker: str, recording: Location | None = None) -> None:
        """Take a speaker out of the bank, or only one recording: by its id, its name, or its file."""
        with self._lock:
            self._require_trainable()
            name = self.enrolled_name(speaker)
            voices = {own: voice for own, voice in self._bank.voices.items() if own != name}
            if recording is not None:
                voices[name] = Voice(self._without(name, os.fspath(recording)))
            self._bank.hold(voices)
            self._bank.trained = None  # Even a large bank's backgrounds must forget the voice.

    def _without(self, speaker: str, recording: str) -> list[Recording]:
        enrolled = self.recordings(speaker)
        ids = [own.id for own in enrolled if recording in (own.id, own.name, os.path.basename(own.name))]
        if os.path.isfile(recording):  # What it holds counts before a name that another file may have had.
            digest = survey(recording).digest
            ids = [own.id for own in enrolled if digest.startswith(own.id)] or ids
        if len(ids) != 1 or not recording:
            raise VoxflowError(
                f"{len(ids) or 'No'} recordings of `{speaker}` match `{recording}`. Give an id "
                "that `voxflow speakers BANK --recordings` lists."
            )
        kept = [own for own in self._bank.voices[speaker].recordings if not own.source.startswith(ids[0])]
        if total_s(kept) < enrolment.LEAST_SPEAKER_S:
            raise VoxflowError(f"Too little of `{speaker}` would be left. Enroll more first, or remove them.")
        return kept

    def rename(self, old: str, new: str) -> None:
        """Nothing is trained again, so it works in a sealed bank too."""
        with self._lock:
            old, new = self.enrolled_name(old), enrolment.speaker_name(new)
            others = [name for name in self._bank.voices if name != old]
            if new in others:
                raise VoxflowError(
                    f"`{new}` is in the bank already. To make one speaker of the two, merge them."
                )
            enrolment.refuse_alike_names(others, [new])
            self._finished().rename(old, new)

    def merge(self, speaker: str, into: str, *, force: bool = False) -> list[str]:
        """Give all of one speaker's audio to another, and take the first name out. Returns notes, if any."""
        with self._lock:
            speaker, into = self.enrolled_name(speaker), self.enrolled_name(into)
            if speaker == into:
                raise VoxflowError(f"`{speaker}` is named twice. Name two speakers to merge.")
            return self._add({into: self._bank.voices[speaker].recordings}, force=force, without=speaker)
