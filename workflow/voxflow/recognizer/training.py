"""Learning a bank's models from its recordings, with the code that studies use."""

import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import Mapper, parallel
from voxflow.base.seeds import generator
from voxflow.config.system import Environment, System
from voxflow.models import train_background, train_speaker
from voxflow.recognizer.bank import EnvironmentModels, Models
from voxflow.recognizer.recordings import Recording, total_s
from voxflow.system import norms, openset
from voxflow.system.copies import degraded_pieces, piecewise_features
from voxflow.system.trained import Enrolled, Streams, SystemScorer, fit_cohort

Speakers = Mapping[str, Sequence[Recording]]

_SAMPLE_SPEAKERS, _SAMPLE_S = 100, 6000
"""Backgrounds and thresholds learn from an even sample: this many speakers, or this much audio if more."""
_FOLDS, _MOST_LEFT_OUT_SINGLY = 5, 7
_STRANGER_S = 30
_LEAST_SETTLED, _MOST_CHANGED = 30, 0.2
"""A bank of this size keeps its backgrounds and thresholds until this share of its speakers has changed."""


class Frames(NamedTuple):
    """One speaker in one environment."""

    pooled: Streams
    """All copies."""
    first_copy: Streams
    picker: Float32


def _frames(system: System, environment: Environment, recordings: Sequence[Recording]) -> Frames:
    front_ends, picker = system.front_ends(environment), system.picker
    rate = front_ends[0].rate
    picked = picker.files_used([own.seconds for own in recordings]) if len(system.enroll_on) > 1 else 0
    audio = [recording.samples(rate) for recording in recordings]
    streams: list[list[Float32]] = [[] for _ in front_ends]
    for_picker = []
    for copy in environment.copies.values():
        for k, (recording, samples) in enumerate(zip(recordings, audio, strict=True)):
            rng = generator(recording.digest, copy.changed())
            pieces = degraded_pieces(
                samples, rate=rate, degradation=copy, piece_s=system.enroll_piece_s, rng=rng
            )
            for own, front_end in zip(streams, front_ends, strict=True):
                own.append(piecewise_features(pieces, front_end).frames)
            if k < picked:
                for_picker.append(piecewise_features(pieces, picker.features).frames)
    pooled, first = [np.concatenate(own) for own in streams], sum(map(len, streams[0][: len(recordings)]))
    return Frames(pooled, [own[:first] for own in pooled], np.concatenate(for_picker or [pooled[0][:0]]))


def _loaders(frames: Iterable[Float32]) -> list[Callable[[], Float32]]:
    return [functools.partial(np.asarray, own) for own in frames]


def _backgrounds(system: System, sample: Collection[Frames]) -> list[Arrays]:
    return [
        train_background(_loaders(own.pooled[k] for own in sample), stream.model, seed=0)
        if stream.model.has_background
        else {}
        for k, stream in enumerate(system.streams)
    ]


def _speaker_models(
    system: System, backgrounds: Sequence[Arrays], speaker: str, frames: Frames
) -> list[Arrays]:
    models = [
        train_speaker(own, stream.model, background=background, speaker=speaker, seed=0)
        for own, stream, background in zip(frames.pooled, system.streams, backgrounds, strict=True)
    ]
    if not all(models):
        raise VoxflowError(f"`{speaker}` has too little speech for a model. Enroll a few seconds more.")
    return models


def _enrolled(models: Sequence[Sequence[Arrays]], backgrounds: Sequence[Arrays]) -> list[Enrolled]:
    """From models by speaker, then stream."""
    return [Enrolled([own[k] for own in models], background) for k, background in enumerate(backgrounds)]


def _sample(speakers: Speakers) -> list[str]:
    names, mean_s = list(speakers), np.mean([total_s(own) for own in speakers.values()])
    count = min(len(names), max(_SAMPLE_SPEAKERS, int(_SAMPLE_S / mean_s)))
    return [names[k] for k in np.linspace(0, len(names) - 1, count).round().astype(int)]


def _calibrate(
    system: System, own: EnvironmentModels, names: list[str], sample: Mapping[str, Frames], mapper: Mapper
) -> Arrays:
    """Thresholds from enrolment audio alone: each speaker in turn is a stranger to a bank without them."""
    if len(names) < (openset.LEAST_SPEAKERS if system.norm == "none" else norms.LEAST_SPEAKERS + 1):
        return {}
    folds = len(names) if len(names) <= _MOST_LEFT_OUT_SINGLY else _FOLDS
    most = system.frames_in(_STRANGER_S)

    def fold_leads(fold: int) -> list[tuple[list[Any], int]]:
        strangers = list(sample)[fold::folds]
        rows = [row for row, name in enumerate(names) if name not in strangers]
        streams = [Enrolled([each.speakers[row] for row in rows], each.background) for each in own.streams]
        # A small bank's background knows the stranger's voice, which would make strangers look easy.
        if len(names) <= _SAMPLE_SPEAKERS and any(each.background for each in own.streams):
            backgrounds = _backgrounds(system, [sample[names[row]] for row in rows])
            models = [_speaker_models(system, backgrounds, names[row], sample[names[row]]) for row in rows]
            streams = _enrolled(models, backgrounds)
        scorer = SystemScorer(system, [streams], {name: array[:, rows] for name, array in own.cohort.items()})
        trials = ([frames[:most] for frames in sample[name].first_copy] for name in strangers)
        return [(openset.stranger_leads(scorer, trial), len(trial[0])) for trial in trials]

    leads, counts = zip(*(one for found in mapper(fold_leads, range(folds)) for one in found), strict=True)
    return openset.thresholds(leads, seconds=np.array(counts) * system.streams[0].features.hop_ms / 1000)


def _sample_frames(
    system: System, environment: Environment, speakers: Speakers, mapper: Mapper
) -> dict[str, Frames]:
    names = _sample(speakers)
    return dict(
        zip(names, mapper(lambda name: _frames(system, environment, speakers[name]), names), strict=True)
    )


def _train_environment(
    system: System, environment: Environment, speakers: Speakers, mapper: Mapper
) -> EnvironmentModels:
    names, sample = list(speakers), _sample_frames(system, environment, speakers, mapper)
    backgrounds = _backgrounds(system, sample.values())

    def train(name: str) -> list[Arrays]:
        frames = sample.get(name) or _frames(system, environment, speakers[name])
        return _speaker_models(system, backgrounds, name, frames)

    own = EnvironmentModels(_enrolled(list(mapper(train, names)), backgrounds), {}, {}, {})
    if len(system.enroll_on) > 1:
        own.picker = train_background(
            _loaders(each.picker for each in sample.values()), system.picker.model, seed=0
        )
        if not own.picker:
            raise VoxflowError("There is too little speech for a bank. Enroll a few seconds more.")
    if system.norm in ("z", "s"):
        lent = [(names.index(name), frames.first_copy) for name, frames in sample.items()]
        own.cohort = fit_cohort(SystemScorer(system, [own.streams]), [lent])
    own.thresholds = _calibrate(system, own, names, sample, mapper)
    return own


def calibrate(models: Models, speakers: Speakers) -> None:
    """Give thresholds to models that were trained elsewhere on these recordings."""
    with parallel() as mapper:
        for own, environment in zip(models.environments, models.system.enroll_on.values(), strict=True):
            sample = _sample_frames(models.system, environment, speakers, mapper)
            own.thresholds = _calibrate(models.system, own, models.speakers, sample, mapper)


def _update_environment(
    models: Models, number: int, speakers: Speakers, changed: Collection[str], mapper: Mapper
) -> EnvironmentModels:
    system, own = models.system, models.environments[number]
    environment, backgrounds = list(system.enroll_on.values())[number], [s.background for s in own.streams]
    rows = {name: row for row, name in enumerate(models.speakers)}

    def model(name: str) -> list[Arrays]:
        if name not in changed:
            return [stream.speakers[rows[name]] for stream in own.streams]
        return _speaker_models(system, backgrounds, name, _frames(system, environment, speakers[name]))

    return replace(own, streams=_enrolled(list(mapper(model, speakers)), backgrounds))


def train(recipe: System, speakers: Speakers, *, previous: Models | None, changed: Collection[str]) -> Models:
    """Models for `speakers`, of whom the `changed` are new, have new audio, or are gone since `previous`."""
    system = recipe.for_rates({recording.source_rate for own in speakers.values() for recording in own})
    if system.norm != "none" and len(speakers) < norms.LEAST_SPEAKERS:
        raise VoxflowError(
            f"This bank normalises scores, which needs {norms.LEAST_SPEAKERS} speakers. Enroll more."
        )
    with parallel() as mapper:
        if (
            previous
            and previous.system == system
            and system.norm not in ("z", "s")
            and len(speakers) >= _LEAST_SETTLED
            and previous.changes + len(changed) <= _MOST_CHANGED * len(speakers)
        ):
            numbers = range(len(previous.environments))
            updated = [_update_environment(previous, k, speakers, changed, mapper) for k in numbers]
            return Models(system, list(speakers), updated, previous.changes + len(changed))
        trained = [_train_environment(system, own, speakers, mapper) for own in system.enroll_on.values()]
    return Models(system, list(speakers), trained)
