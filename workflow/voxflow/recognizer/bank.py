"""A speaker bank: a trained system with the recordings that it was trained on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from voxflow.base.arrays import Arrays
from voxflow.base.errors import UnavailableError, VoxflowError
from voxflow.base.machine import one_blas_thread, parallel
from voxflow.base.naming import natural_key
from voxflow.base.spool import Spool
from voxflow.config.features import Signature
from voxflow.config.system import System
from voxflow.evaluation.protocol import Protocol
from voxflow.features.weights import VARIABLE
from voxflow.recognizer.bands import resolved
from voxflow.recognizer.cores import over_environments, over_speakers
from voxflow.recognizer.ears import ears_of
from voxflow.recognizer.encoder_evidence import EncoderEvidence, measured_stream
from voxflow.recognizer.evidence import Evidence
from voxflow.recognizer.mixture_evidence import MixtureEvidence
from voxflow.recognizer.outsiders import shipped_outsiders
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.second_names import twins_among
from voxflow.recognizer.voices import Voice
from voxflow.system.trained import TrainedSystem
from voxflow.system.training import Training
from voxflow.system.workshop import InMemory

_LIMITS = {"enroll_most_s": 180, "background_most_s": 6000}
"""More adds little accuracy, and every later enrolment would pay for it."""
_LEAST_SETTLED, _MOST_CHANGED = 9, 0.2
"""A bank of this size keeps its thresholds until this share of its speakers has changed."""
_MANY = 30
"""Among fewer, mixtures need a background that knows everyone. A newcomer to it would attract strangers."""


def bounded(system: System) -> System:
    """With a bank's limits, where the system sets none."""
    return system.model_copy(update={name: getattr(system, name) or most for name, most in _LIMITS.items()})


def portable(system: System) -> System:
    """A file that the settings name may be gone. The bank's signatures then vouch for its stand-in."""
    return bounded(system).with_front_ends(lambda own: own.portable())


def signatures_of(system: System) -> list[Signature]:
    return [found for own in system.front_ends() if (found := own.signature())]


def _is_tabled(system: System, speakers: int) -> bool:
    has_encoder = measured_stream(system, shipped_outsiders()) is not None
    return speakers <= (EncoderEvidence if has_encoder else MixtureEvidence).sizes[-1]


def from_scratch(training: Training[Any]) -> TrainedSystem:
    """With thresholds of its own only if it has more speakers than the outsiders' tables cover."""
    tabled = _is_tabled(training.system, len(training.enrolled))
    return training.enrol().load() if tabled else training.calibrated()


def _decoded(speakers: dict[str, Sequence[Recording]]) -> dict[str, Sequence[Recording]]:
    """Every environment hears them again, and a forked worker must not read the bank's file."""
    spool = Spool()
    with parallel() as mapper:
        decoded = mapper(lambda each: [own.decoded_into(spool) for own in each], speakers.values())
        return dict(zip(speakers, decoded, strict=True))


def _with_thresholds(trained: TrainedSystem, *, of: TrainedSystem) -> TrainedSystem:
    for own, theirs in zip(trained.environments, of.environments, strict=True):
        own.thresholds = theirs.thresholds
    return trained


def _with_twins(training: Training[Any], twins: Sequence[tuple[str, str]]) -> TrainedSystem:
    """With the thresholds that it would have if each voice had one name. A second name is no stranger."""
    people, trained = dict(training.enrolled), training.enrol().load()
    for first, second in twins:
        people[first] = people[first] + people.pop(second)
    merged = Training(training.system, Protocol(people, people), training.workshop, training.seed)
    return (
        trained
        if _is_tabled(merged.system, len(people))
        else _with_thresholds(trained, of=merged.calibrated())
    )


@dataclass(slots=True)
class Bank:
    recipe: System
    false_accept: float
    voices: dict[str, Voice] = field(default_factory=dict)
    """By speaker, in order of name. It is replaced and never changed, since another thread may be reading."""
    trained: TrainedSystem | None = None
    changes: int = 0
    """Speakers added, extended or merged since it was trained afresh."""
    signatures: list[Signature] = field(default_factory=list)
    """Of the encoders that it was trained with."""
    sealed_with: Arrays | None = None
    """A bank without audio keeps the outsiders that its speakers were measured against."""
    twins: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of names that sounded like one person when it was trained."""

    @property
    def recordings(self) -> dict[str, Sequence[Recording]]:
        return {speaker: voice.recordings for speaker, voice in self.voices.items()}

    @property
    def outsiders(self) -> Arrays:
        return self.sealed_with or shipped_outsiders()

    def require_audio(self) -> None:
        if self.sealed_with:
            raise VoxflowError(
                "This bank is sealed and holds no audio, so it cannot be trained. Change the bank that it "
                "was made from, and seal that again."
            )

    def encoder_stream(self) -> int | None:
        """The stream with the published encoder, if there is one."""
        return measured_stream(self.recipe, self.outsiders)

    def evidence(self, trained: TrainedSystem) -> Evidence:
        if (stream := self.encoder_stream()) is None:
            return MixtureEvidence(self.outsiders, [self.voices[name] for name in trained.speakers])
        return EncoderEvidence(self.outsiders, trained, stream)

    def hold(self, voices: dict[str, Voice]) -> None:
        self.voices = {name: voices[name] for name in sorted(voices, key=natural_key)}

    def rename(self, old: str, new: str) -> None:
        """The models stay as they are."""
        self.hold({new if name == old else name: voice for name, voice in self.voices.items()})
        self.twins = [(new if a == old else a, new if b == old else b) for a, b in self.twins]
        if trained := self.trained:
            places = {name: row for row, name in enumerate(trained.speakers)}
            rows = [places[old if name == new else name] for name in self.voices]
            environments = [own.of(rows) for own in trained.environments]
            self.trained = TrainedSystem(trained.system, list(self.voices), environments)

    def require_encoders(self) -> None:
        """Models mean nothing to another encoder than the one that made them."""
        if not self.signatures:
            return
        names = " and ".join(own.name for own in self.signatures)
        try:
            present = signatures_of(self.recipe)
        except UnavailableError as error:
            raise VoxflowError(f"This bank was made with the encoder {names}. {error}") from None
        for own, found in zip(self.signatures, present, strict=True):
            if not own.matches(found):
                raise VoxflowError(
                    f"This bank was made with the encoder {own.name}, and {found.name} computes other "
                    f"embeddings. Name the first in {VARIABLE}. To change encoders, train it again with "
                    f"`voxflow enroll BANK --recipe {self.recipe.recipe or 'default'}`."
                )

    def _find_twins(self) -> list[tuple[str, str]]:
        """Only where they would cost the other speakers: among few, and without the encoder."""
        if not 2 < len(self.voices) < _MANY or self.encoder_stream() is not None:
            return []
        return twins_among(ears_of(self.recipe, self.outsiders), self.voices)

    def retrain(self, changed: Collection[str]) -> TrainedSystem:
        """The `changed` speakers are new, have new audio, or are gone since it was last trained."""
        self.require_audio()
        self.require_encoders()
        speakers, changes = self.recordings, self.changes + len(changed)
        system = resolved(self.recipe, speakers)
        settled = (
            self.trained is not None
            and self.trained.system == system
            and all(own.thresholds for own in self.trained.environments) != _is_tabled(system, len(speakers))
            and not system.norms_models
            and len(speakers) >= _LEAST_SETTLED
            and changes <= _MOST_CHANGED * len(speakers)
        )
        keeps_models = settled and (len(speakers) >= _MANY or self.encoder_stream() is not None)
        twins, audio = self._find_twins(), speakers if keeps_models else _decoded(speakers)
        known = {key: own for voice in self.voices.values() for key, own in voice.known.items()}
        with one_blas_thread():
            training = Training(
                system, Protocol(audio, audio), InMemory(over_speakers(system), known), seed=0
            )
            if not (settled and self.trained):
                trained = _with_twins(training, twins) if twins else from_scratch(training)
            elif keeps_models:
                trained = training.updated(self.trained, changed)
            else:
                training.workshop = InMemory(map if len(system.enroll_on) > 1 else over_speakers(system))
                trained = _with_thresholds(training.enrol(over_environments(system)).load(), of=self.trained)
        if lacking := sorted(speakers.keys() - set(trained.speakers), key=natural_key):
            raise VoxflowError(
                f"`{lacking[0]}` has too little speech for a model. Enroll a few seconds more."
            )
        self.trained, self.changes, self.twins = trained, changes if settled else 0, twins
        self.signatures = signatures_of(system)
        return trained
