"""The one procedure that enrols speakers and calibrates thresholds, for studies and banks alike."""

import functools
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from voxflow.base.arrays import Float64
from voxflow.base.machine import Mapper, parallel
from voxflow.base.spool import Spool
from voxflow.config.features import FrontEnd
from voxflow.config.system import Environment, Stream, System
from voxflow.evaluation.protocol import Protocol
from voxflow.models.cosine import Cosine
from voxflow.system import openset
from voxflow.system.amounts import at_most, background_sample, total_s, within_limit
from voxflow.system.bands import covers, usual_rate
from voxflow.system.enrolment import Enrolment, Steps, assemble
from voxflow.system.hearing import Recording, hears_spectra, treatment_of
from voxflow.system.held import Held, put_aside
from voxflow.system.impostors import MOST_IMPOSTORS, FitCohort, as_recording, stranger_leads
from voxflow.system.steps import Made, Selection, Speech, TrainBackground, TrainSpeaker, View
from voxflow.system.trained import Addition, EnvironmentModels, TrainedSystem
from voxflow.system.workshop import InMemory, Workshop

_FOLDS = 5
_MOST_RETRAINED = 100
_MOST_FULLY_TRIED = 200
_STRANGERS, _FEWER_STRANGERS = (MOST_IMPOSTORS, 30), (150, 10)
"""How many strangers set the thresholds, and the seconds of each. Their cost grows with the bank."""
_LEAST_COPY_S = 6

Voice = list[Sequence[Speech]]
"""One speaker's speech by stream, and then for the picker; each by copy. One that counts more is repeated."""


def selection(system: System, front_end: FrontEnd, most_s: float | None, seed: int) -> Selection:
    return Selection(
        system.phone_class,
        front_end.frames_in(most_s) if most_s else None,
        seed if system.limit.pick == "random" else None,
        tuple(system.limit.equal_among.split()),
    )


def draws_at_random(system: System) -> bool:
    """Whether it is worth repeating with other seeds."""
    owners: list[Environment | Stream] = [*system.enroll_on.values(), *system.streams]
    copies = (copy for own in owners for copy in own.copies.values())
    models = any(stream.model.draws_at_random for stream in system.streams)
    return models or system.limit.pick == "random" or any(copy.changed() for copy in copies)


class _Copy(NamedTuple):
    view: View
    audio: Sequence[Recording]
    weight: int = 1


def _dealt(stream: Stream, views: Sequence[View], audio: Sequence[Recording]) -> list[_Copy]:
    """Where n degraded copies take turns, one gets every n-th recording, and counts as if it had them all."""
    copies = [_Copy(own, audio) for own in views]
    if not (isinstance(stream.model, Cosine) and stream.model.copies_take_turns):
        return copies
    treated = {k: own.treatment.degradation for k, own in enumerate(views) if own.treatment}
    degraded = {k: how for k, how in treated.items() if how.changed()}
    for turn, (k, how) in enumerate(degraded.items()):
        share = audio[turn :: len(degraded)]
        # A narrow band moves an embedding furthest, so its copy is the one that needs all of the audio.
        if total_s(share) >= _LEAST_COPY_S and not how.high_hz:
            copies[k] = _Copy(views[k], share, round(total_s(audio) / total_s(share)))
    return copies


class Training[M: Made]:
    """Of a system with resolved rates and bands. The workshop decides where each step's result goes."""

    def __init__(self, system: System, roles: Protocol[Recording], workshop: Workshop[M], seed: int) -> None:
        def limited(speakers: Mapping[str, Sequence[Recording]]) -> dict[str, list[Recording]]:
            return {speaker: within_limit(own, system.enroll_most_s) for speaker, own in speakers.items()}

        self.system, self.workshop, self.seed = system, workshop, seed
        self.enrolled, self.apart = limited(roles.enrolled), roles.apart
        background = self.enrolled if roles.background == roles.enrolled else limited(roles.background)
        self.background = background_sample(background, system.background_most_s)
        self._shared: dict[tuple[object, ...], Sequence[Speech]] = {}
        self._hearing: dict[tuple[object, ...], threading.Lock] = {}
        self._spool = Spool()

    def shared_speech(
        self, speaker: str, wanted: Sequence[tuple[View, Sequence[Recording]]]
    ) -> Sequence[Speech]:
        """Of a stream with its own copies, which are heard once for all environments."""
        key = (speaker, *((view, *audio) for view, audio in wanted))
        with self._hearing.setdefault(key, threading.Lock()):
            if key not in self._shared:
                self._shared[key] = put_aside(self.workshop.speech(speaker, wanted), self._spool)
        return self._shared[key]

    def _environments(self) -> Iterator[_InEnvironment[M]]:
        """One at a time, so that only one's speech takes room."""
        return (_InEnvironment(self, name) for name in self.system.enroll_on)

    def enrol(self, mapper: Mapper = map) -> Enrolment[M]:
        """The mapper takes the environments."""
        return Enrolment(self.system, [*self.enrolled], [*mapper(_InEnvironment.steps, self._environments())])

    def calibrated(self) -> TrainedSystem:
        """The same, with thresholds."""
        return assemble(
            self.system, [*self.enrolled], [*map(_InEnvironment.calibrated, self._environments())]
        )

    def updated(self, earlier: TrainedSystem, changed: Collection[str]) -> TrainedSystem:
        """With new models for the `changed` speakers, and everything else as it was."""
        names = [name for name in self.enrolled if name in changed]
        both = [*zip(self._environments(), earlier.environments, strict=True)]
        # Environments run side by side, since there may be only one speaker.
        found = [*self.workshop.map(lambda pair: pair[0].added(pair[1], names), both)]
        rows = sorted(set.intersection(*(set(own.modelled()) for own in found)))
        models = [[stream.speakers for stream in own.of(rows).streams] for own in found]
        addition = Addition([names[row] for row in rows], models)
        return earlier.joined([addition], without=set(changed) - set(addition.speakers))


class _InEnvironment[M: Made]:
    def __init__(self, training: Training[M], name: str) -> None:
        self._training, self._workshop, self._seed = training, training.workshop, training.seed
        self._system = system = training.system
        environment = system.enroll_on[name]
        self._streams, self._front_ends = system.streams, system.front_ends(environment)
        self._views = [
            self._copies(own, stream if stream.copies else environment)
            for stream, own in zip(self._streams, self._front_ends, strict=True)
        ]
        self._picker_views = [
            View(own.front_end, own.treatment, for_picker=True)
            for own in self._copies(system.picker.features, environment)
        ]
        self._impostor_copies = [
            [*own.copies].index(name) if name in own.copies else 0 for own in self._streams
        ]

    def _copies(self, front_end: FrontEnd, owner: Environment | Stream) -> list[View]:
        system, seed = self._system, self._seed
        frames = selection(system, front_end, system.limit.train_s, seed)
        quick = system.copies_quickly and hears_spectra(front_end)
        treatments = (
            treatment_of(how, system.enroll_piece_s, seed, quick=quick) for how in owner.copies.values()
        )
        return [View(front_end, own, frames) for own in treatments]

    def _has_the_band(self, audio: Sequence[Recording]) -> bool:
        """If so, the speaker's narrower recordings are passed over here. If not, they lend nothing."""
        return covers(usual_rate(audio), self._front_ends)

    def _voice(self, speaker: str, audio: Sequence[Recording], *, for_picker: bool = False) -> Voice:
        fitting, streams = audio, list(zip(self._streams, self._views, strict=True))
        if self._has_the_band(audio):
            fitting = [own for own in audio if covers(own.content_rate, self._front_ends)]
        dealt = [(own, _dealt(own, views, audio if own.copies else fitting)) for own, views in streams]
        wanted = [(own.view, own.audio) for stream, copies in dealt if not stream.copies for own in copies]
        if for_picker and len(self._system.enroll_on) > 1:
            first = fitting[: self._system.picker.files_used([own.duration_s for own in fitting])]
            wanted += [(view, first) for view in self._picker_views]
        speech = iter(self._workshop.speech(speaker, wanted))
        voice: Voice = []
        for stream, copies in dealt:
            if stream.copies:
                heard = self._training.shared_speech(speaker, [(own.view, own.audio) for own in copies])
            else:
                heard = [next(speech) for _ in copies]
            repeats = (own for own, copy in zip(heard, copies, strict=True) for _ in range(copy.weight - 1))
            voice.append([*heard, *repeats])
        return [*voice, list(speech)]

    @functools.cached_property
    def _lent(self) -> dict[str, Voice]:
        """By the background's speakers."""
        audio = {name: own for name, own in self._training.background.items() if self._has_the_band(own)}
        spool = Spool()

        def lend(speaker: str) -> Voice:
            return self._voice(speaker, audio[speaker], for_picker=True)

        # No variable holds the map, so that an error ends its workers.
        return {
            speaker: [put_aside(copies, spool) for copies in voice]
            for speaker, voice in zip(audio, self._workshop.map(lend, audio), strict=True)
        }

    def _as_impostor(self, speaker: str) -> list[Speech]:
        return [copies[k] for copies, k in zip(self._lent[speaker], self._impostor_copies, strict=False)]

    def _models(
        self, speaker: str, voice: Voice, backgrounds: list[Any], workshop: Workshop[Any]
    ) -> list[Any]:
        models = []
        for stream, copies, background in zip(self._streams, voice, backgrounds, strict=False):
            # A model that draws nothing is shared by all repeats.
            seed = self._seed if stream.model.draws_at_random or stream.model.learns_background else 0
            models.append(workshop.make(TrainSpeaker(stream.model, speaker, copies, background, seed)))
        return models

    def _enrol(self, lenders: Iterable[str], speakers: Iterable[str], workshop: Workshop[Any]) -> Steps[Any]:
        """Backgrounds from the lenders' speech, and then the speakers' models."""
        voices, backgrounds = [self._lent[own] for own in lenders], []
        for k, stream in enumerate(self._streams):
            step = TrainBackground(stream.model, [voice[k] for voice in voices], self._seed)
            backgrounds.append(workshop.make(step) if stream.model.learns_background else None)

        def models(speaker: str) -> list[Any]:
            audio = self._training.enrolled[speaker]
            lent = speaker in self._lent and self._training.background.get(speaker) == audio
            voice = self._lent[speaker] if lent else self._voice(speaker, audio)
            return self._models(speaker, voice, backgrounds, workshop)

        spool = Spool()
        return Steps(backgrounds, [put_aside(own, spool) for own in workshop.map(models, speakers)])

    def steps(self) -> Steps[M]:
        system, workshop, speakers = self._system, self._workshop, [*self._training.enrolled]
        steps = self._enrol(self._lent, speakers, workshop)
        if self._training.apart and system.needs_rivals:
            cohort_speakers = at_most(MOST_IMPOSTORS, [*self._lent])
            rivals = [
                self._models(own, self._lent[own], steps.backgrounds, workshop) for own in cohort_speakers
            ]
            steps = replace(steps, rivals=rivals)
        if system.norms_models:
            speech = {speaker: self._as_impostor(speaker) for speaker in self._lent}
            cohort = FitCohort(system, self._front_ends, speakers, steps, speech)
            steps = replace(steps, cohort=workshop.make(cohort))
        if len(system.enroll_on) > 1:
            picker = TrainBackground(
                system.picker.model, [own[-1] for own in self._lent.values()], self._seed
            )
            steps = replace(steps, picker=workshop.make(picker))
        return steps

    def added(self, earlier: EnvironmentModels, speakers: Sequence[str]) -> EnvironmentModels:
        """The models of these speakers alone, from the backgrounds of `earlier`."""
        enrolled, backgrounds = self._training.enrolled, [Held(own.background) for own in earlier.streams]
        voices = ((own, self._voice(own, enrolled[own])) for own in speakers)
        return Steps(
            [*backgrounds], [self._models(*own, backgrounds, self._workshop) for own in voices]
        ).load()

    def calibrated(self) -> EnvironmentModels:
        """Thresholds from training audio alone: background speakers in turn are strangers to the others."""
        system, names, models = self._system, [*self._training.enrolled], self.steps().load()
        most, most_s = _STRANGERS if len(names) <= _MOST_FULLY_TRIED else _FEWER_STRANGERS
        modelled, lenders = models.modelled(), at_most(most, [*self._lent])
        if len(modelled) < openset.LEAST_SPEAKERS:
            return models
        folds = min(len(lenders), _FOLDS)
        # A small bank's background knows the stranger's voice, which would make strangers look easy.
        retrains = len(names) <= _MOST_RETRAINED and self._training.background == self._training.enrolled

        def fold_leads(strangers: Sequence[str], mapper: Mapper = map) -> list[tuple[list[Float64], float]]:
            rows = [row for row in modelled if names[row] not in strangers]
            others, bank = [names[row] for row in rows], models.of(rows)
            if retrains and any(own.background for own in bank.streams):
                again = self._enrol([own for own in others if own in self._lent], others, InMemory()).load()
                bank = replace(bank, streams=again.streams) if len(again.modelled()) == len(rows) else bank
            trained = TrainedSystem(system, others, [bank])

            def leads(stranger: str) -> tuple[list[Float64], float]:
                heard = as_recording(self._as_impostor(stranger), self._front_ends)
                return stranger_leads(trained, heard, most_s=most_s)

            return [*mapper(leads, strangers)]

        groups = [lenders[k::folds] for k in range(folds)]
        with parallel() as mapper:
            # A fold holds all of its models in memory, so those of a large bank take turns.
            each = mapper(fold_leads, groups) if retrains else (fold_leads(own, mapper) for own in groups)
            found = [one for own in each for one in own]
        leads, seconds = zip(*found, strict=True)
        return replace(models, thresholds=openset.thresholds(leads, seconds=seconds))
