"""A speaker bank, and its one HDF5 file. docs/recognizer.md describes the format."""

import functools
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import h5py
import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.atomic import replacing
from voxflow.base.errors import VoxflowError
from voxflow.config.system import System
from voxflow.recognizer.recordings import Recording
from voxflow.system.trained import Enrolled, SystemScorer

_RECORDING = np.dtype(
    [
        ("speaker", "<i4"),
        ("digest", "S48"),
        ("rate", "<i4"),
        ("seconds", "<f8"),
        ("peak", "<f8"),
        ("bytes", "<i8"),
    ]
)


@dataclass(slots=True)
class EnvironmentModels:
    streams: list[Enrolled]
    picker: Arrays
    cohort: Arrays
    """Z-norm's `means` and `spreads`, each (1, speakers); empty without it."""
    thresholds: Arrays


@dataclass(slots=True)
class Models:
    """What was learnt from a bank's recordings."""

    system: System
    """With its rate and band resolved."""
    speakers: list[str]
    environments: list[EnvironmentModels]
    changes: int = 0
    """Speakers added, extended or removed since the backgrounds and thresholds were learnt."""

    def scorer(self) -> SystemScorer:
        own = self.environments
        cohort = {name: np.concatenate([each.cohort[name] for each in own]) for name in own[0].cohort}
        pickers = [each.picker for each in own if each.picker]
        return SystemScorer(self.system, [each.streams for each in own], cohort, pickers=pickers)


@dataclass(slots=True)
class Bank:
    recipe: System
    false_accept: float
    recordings: dict[str, list[Recording]] = field(default_factory=dict)
    """By speaker."""
    models: Models | None = None


def _put(parent: Any, name: str, arrays: Arrays) -> None:
    group = parent.create_group(name)
    for key, array in arrays.items():
        group[key] = array


def _put_stream(group: Any, stream: Enrolled) -> None:
    _put(group, "background", stream.background)
    stacked = group.create_group("speakers")
    datasets = {
        name: stacked.create_dataset(name, (len(stream.speakers), *array.shape), array.dtype)
        for name, array in stream.speakers[0].items()
    }
    for row, model in enumerate(stream.speakers):
        for name, array in model.items():
            datasets[name][row] = array


def _put_recordings(file: Any, speakers: Sequence[Sequence[Recording]]) -> None:
    audio, rows = file.create_dataset("audio", (0,), np.uint8, maxshape=(None,), chunks=(1 << 16,)), []
    for number, recordings in enumerate(speakers):
        streams = [recording.flac() for recording in recordings]
        rows += [
            (number, own.digest, own.source_rate, own.seconds, own.peak, len(stream))
            for own, stream in zip(recordings, streams, strict=True)
        ]
        data = np.frombuffer(b"".join(streams), np.uint8)
        audio.resize((len(audio) + len(data),))
        audio[-len(data) :] = data
    file["recordings"] = np.array(rows, _RECORDING)


def write_bank(bank: Bank, path: str | os.PathLike[str]) -> None:
    """The old file stays whole until the new one is."""
    models = bank.models
    with replacing(os.path.realpath(path), durable=True) as stream, h5py.File(stream, "w") as file:
        file.attrs.update(
            format_version=store.FORMAT_VERSION,
            kind="speaker bank",
            recipe=bank.recipe.model_dump_json(),
            false_accept=bank.false_accept,
            speakers=json.dumps(list(bank.recordings)),
        )
        _put_recordings(file, list(bank.recordings.values()))
        if models is None:
            return
        file.attrs.update(system=models.system.model_dump_json(), changes=models.changes)
        for number, own in enumerate(models.environments):
            group = file.create_group(f"environments/{number}")
            for name in ("picker", "cohort", "thresholds"):
                _put(group, name, getattr(own, name))
            for k, enrolled in enumerate(own.streams):
                _put_stream(group.create_group(f"streams/{k}"), enrolled)


class _StoredModels(Sequence[Arrays]):
    """Read when used, so that a recording loads only the models of its own environment."""

    def __init__(self, group: Any) -> None:
        self._datasets = dict(group)

    def __len__(self) -> int:
        return len(next(iter(self._datasets.values())))

    def __getitem__(self, row: Any) -> Any:
        return {name: dataset[row] for name, dataset in self._datasets.items()}


def _get(group: Any) -> Arrays:
    return {name: dataset[()] for name, dataset in group.items()}


def _get_environment(group: Any) -> EnvironmentModels:
    streams = (group[f"streams/{k}"] for k in range(len(group["streams"])))
    enrolled = [Enrolled(_StoredModels(own["speakers"]), _get(own["background"])) for own in streams]
    return EnvironmentModels(
        enrolled, _get(group["picker"]), _get(group["cohort"]), _get(group["thresholds"])
    )


def _bytes(audio: Any, start: int, end: int) -> bytes:
    return audio[start:end].tobytes()


def _get_bank(file: Any) -> Bank:
    speakers: list[str] = json.loads(file.attrs["speakers"])
    recipe = System.model_validate_json(file.attrs["recipe"])
    bank = Bank(recipe, float(file.attrs["false_accept"]), {speaker: [] for speaker in speakers})
    audio, start = file["audio"], 0
    for number, digest, rate, seconds, peak, size in file["recordings"][()].tolist():
        flac = functools.partial(_bytes, audio, start, start + size)
        bank.recordings[speakers[number]].append(Recording(digest.decode(), rate, seconds, peak, flac))
        start += size
    if speakers:
        system = System.model_validate_json(file.attrs["system"])
        environments = [_get_environment(file[f"environments/{k}"]) for k in range(len(system.enroll_on))]
        bank.models = Models(system, speakers, environments, int(file.attrs["changes"]))
    return bank


def read_bank(path: str | os.PathLike[str]) -> Bank:
    """The file stays open while the bank is in use, so a later enrolment cannot change it underfoot."""
    if not os.path.exists(path):
        raise VoxflowError(f"There is no bank at {path}. Make one with `voxflow enroll`.")
    try:
        with store.opened(path):  # Refuses a newer format.
            pass
        return _get_bank(h5py.File(path, "r", locking=False))
    except (store.DamagedFileError, OSError, KeyError, ValueError):
        raise VoxflowError(
            f"{path} is not a speaker bank, or is damaged or unreadable, and is left as it is. "
            "The bank's path comes first in every command."
        ) from None
