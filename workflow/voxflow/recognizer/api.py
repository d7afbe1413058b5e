"""The recognizer's Python interface, on which its commands are built."""

import itertools
from collections.abc import Iterator

import numpy as np

from voxflow.audio import resample, talker_channels
from voxflow.base.arrays import Float32
from voxflow.base.machine import one_blas_thread
from voxflow.features.embedder import Embedder
from voxflow.recognizer.answers import Identification, Turn, Verification
from voxflow.recognizer.bands import narrow_speakers
from voxflow.recognizer.bank import Bank
from voxflow.recognizer.bank_file import require_replaceable, write_bank
from voxflow.recognizer.hindsight import Hindsight
from voxflow.recognizer.identifier import Identifier
from voxflow.recognizer.roster import Roster
from voxflow.recognizer.sealing import sealed
from voxflow.recognizer.sound import Audio, Location, Sound, name_of, readable, sides_of, sound_of
from voxflow.recognizer.strangers import Strangers
from voxflow.recognizer.stream import Follower, Stream
from voxflow.recognizer.talkers import Talkers
from voxflow.recognizer.transcripts import Timeline
from voxflow.recognizer.voting import Voting

_LEAST_TABLED_RATE = 0.005


class Recognizer(Roster):
    """A bank of enrolled speakers. Models are trained when they are first needed after a change.

    Any number of threads may use one, and each answer comes from the bank as it was at one moment. It can be
    pickled, and so sent to another process.
    """

    def _use(self, bank: Bank) -> None:
        super()._use(bank)
        self._last: Identifier | None = None

    def _identifier(self) -> Identifier:
        with self._lock:
            bank, trained = self._bank, self._trained()
            bank.require_encoders()
            if self._last is None or self._last.trained is not trained:
                voices = [bank.voices[name] for name in trained.speakers]
                evidence = bank.evidence(trained)
                narrow = narrow_speakers(trained.system, bank.recordings)
                twins = [(trained.speakers.index(a), trained.speakers.index(b)) for a, b in bank.twins]
                self._last = Identifier(trained, voices, evidence, narrow, twins, bank.false_accept)
            return self._last._replace(false_accept=bank.false_accept)

    def prepare(self) -> None:
        """Do now what the first answer would: train if need be, and load and check the encoder."""
        self._identifier()

    def caution(self) -> str | None:
        """A sentence on why the false-accept rate cannot be relied on, or None where it can."""
        if self.false_accept == 1 or not self._bank.voices:
            return None
        identifier = self._identifier()
        if not identifier.calibrates_itself:
            if self.false_accept >= _LEAST_TABLED_RATE:
                return None
            return (
                f"This bank is too small to calibrate for {self.false_accept:.2%}, and the threshold is "
                "extrapolated from higher rates."
            )
        if len(identifier.voices) <= identifier.evidence.sizes[-1]:
            return (
                "This small bank has the thresholds of an earlier release, which may accept many strangers. "
                "Train it again with `voxflow enroll BANK --recipe default`."
            )
        tables = [own.thresholds for own in identifier.trained.environments]
        trials = min(np.interp(2, table["seconds"], table["trials"]) for table in tables)
        if self.false_accept * trials < 1:
            return (
                f"This bank is too small to calibrate for {self.false_accept:.2%}: its audio gives "
                f"{trials:.0f} trials of strangers. Enroll more speakers or more audio."
            )
        return None

    def seal(self, path: Location) -> None:
        """Write a copy that answers alike and holds no audio. It replaces no file but a sealed bank."""
        require_replaceable(path, by_a_sealed_bank=True)
        with self._lock:
            evidence = self._identifier().evidence
            write_bank(sealed(self._bank, evidence), path)

    def channels(self, audio: Audio, *, rate: int | None = None) -> list[int]:
        """The channels, counted from 1, that hold different talkers. Empty where the audio can be mixed."""
        with readable(audio, rate) as source:
            return talker_channels(source, rate=rate)

    def identify(
        self, audio: Audio, *, rate: int | None = None, channel: int | None = None
    ) -> Identification:
        """Who speaks in a recording of one speaker. An array needs its `rate`."""
        identifier = self._identifier()
        with one_blas_thread(), sound_of(audio, rate=rate, channel=channel) as sound:
            return identifier.identify(sound.samples, sound.content_rate)

    def verify(
        self, speaker: str, audio: Audio, *, rate: int | None = None, channel: int | None = None
    ) -> Verification:
        """Whether a recording is of `speaker`: accepted exactly when `identify` would name them."""
        with self._lock:
            name, identifier = self.enrolled_name(speaker), self._identifier()
        with one_blas_thread(), sound_of(audio, rate=rate, channel=channel) as sound:
            return identifier.verify(name, sound.samples, sound.content_rate)

    def _follower(self, content_rate: int, strangers: Iterator[int], *, live: bool) -> Follower:
        with self._lock:
            identifier, stream = self._identifier(), self._bank.encoder_stream()
        system = identifier.trained.system
        encoder = None if stream is None else system.streams[stream].features
        top = encoder.rate if encoder else max(own.rate for own in system.front_ends())

        def identify(window: Float32) -> Identification:
            return identifier.identify(lambda rate: resample(window, rate=top, to_rate=rate), content_rate)

        if isinstance(encoder, Embedder):
            return Talkers(identify, encoder.for_short_windows(), strangers=strangers)
        if live:
            return Voting(identify, Strangers(strangers, rate=top, content_rate=content_rate), rate=top)
        at_first = Strangers(itertools.count(1), rate=top, content_rate=content_rate)
        return Hindsight(identify, at_first, rate=top, numbers=strangers)

    def stream(self, rate: int) -> Stream:
        """For audio at `rate` Hz that is still coming. It answers from the bank as it is now."""
        return Stream(self._follower(rate, itertools.count(1), live=True), rate=rate)

    def _follow(self, sound: Sound, strangers: Iterator[int]) -> tuple[list[Turn], float]:
        """The turns, and the recording's duration."""
        follower = self._follower(sound.content_rate, strangers, live=False)
        stream = Stream(follower, rate=follower.rate)
        turns = [turn for block in sound.blocks(follower.rate) for turn in stream.feed(block)]
        return turns + stream.close(), stream.heard_s

    def timeline(self, audio: Audio, *, rate: int | None = None, channel: int | None = None) -> list[Turn]:
        """Who speaks when in a long recording. Stretches without speech are left out."""
        with sound_of(audio, rate=rate, channel=channel) as sound:
            return self._follow(sound, itertools.count(1))[0]

    def timelines(self, audio: Audio, *, rate: int | None = None, channel: int | None = None) -> Timeline:
        """The same for each channel of a call, ready to be written. No two strangers share a number."""
        found: dict[int | None, list[Turn]] = {}
        with readable(audio, rate) as source:
            strangers = itertools.count(1)
            for side in sides_of(source, rate=rate, channel=channel):
                sound = Sound(source, rate=rate, channel=side, name=name_of(audio))
                found[side], duration_s = self._follow(sound, strangers)
        return Timeline(found, duration_s)
