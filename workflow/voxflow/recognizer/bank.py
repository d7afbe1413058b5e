"""A speaker bank, and its one HDF5 file. docs/recognizer.md describes the format."""

import functools
import json
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import h5py
import numpy as np
from pydantic import ValidationError

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.atomic import replacing
from voxflow.base.errors import UnavailableError, VoxflowError
from voxflow.base.machine import parallel
from voxflow.config.document import explain
from voxflow.config.features import Signature
from voxflow.config.recipes import DEFAULT, FALLBACK
from voxflow.config.system import System
from voxflow.evaluation.protocol import Protocol
from voxflow.features.weights import VARIABLE
from voxflow.recognizer.bands import resolved
from voxflow.recognizer.recordings import Recording
from voxflow.system.trained import EnvironmentModels, StreamModels, TrainedSystem
from voxflow.system.training import Training
from voxflow.system.workshop import InMemory

_RECORDING = np.dtype(
    [
        ("speaker", "<i4"),
        ("digest", "S64"),
        ("rate", "<i4"),
        ("seconds", "<f8"),
        ("peak", "<f8"),
        ("bytes", "<i8"),
        ("content_rate", "<i4"),
    ]
)
_LIMITS = {"enroll_most_s": 180, "background_most_s": 6000}
"""More adds little accuracy, and every later enrolment would pay for it."""
_LEAST_SETTLED, _MOST_CHANGED = 30, 0.2
"""A bank of this size keeps its backgrounds and thresholds until this share of its speakers has changed."""


def bounded(system: System) -> System:
    """With a bank's limits, where the system sets none."""
    return system.model_copy(update={name: getattr(system, name) or most for name, most in _LIMITS.items()})


def portable(system: System) -> System:
    """A file that the settings name may be gone. The bank's signatures then vouch for its stand-in."""
    return bounded(system).with_front_ends(lambda own: own.portable())


def signatures_of(system: System) -> list[Signature]:
    return [found for own in system.front_ends() if (found := own.signature())]


@dataclass(slots=True)
class Bank:
    """A trained system with the recordings that it was trained on."""

    recipe: System
    false_accept: float
    recordings: dict[str, list[Recording]] = field(default_factory=dict)
    """By speaker."""
    trained: TrainedSystem | None = None
    changes: int = 0
    """Speakers added, extended or removed since the backgrounds and thresholds were learnt."""
    signatures: list[Signature] = field(default_factory=list)
    """Of the encoders that it was trained with."""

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

    def retrain(self, changed: Collection[str]) -> TrainedSystem:
        """The `changed` speakers are new, have new audio, or are gone since it was last trained."""
        self.require_encoders()
        speakers, changes = self.recordings, self.changes + len(changed)
        system = resolved(self.recipe, speakers)
        settled = (
            self.trained is not None
            and self.trained.system == system
            and not system.norms_models
            and len(speakers) >= _LEAST_SETTLED
            and changes <= _MOST_CHANGED * len(speakers)
        )
        with parallel() as mapper:
            training = Training(system, Protocol(speakers, speakers), InMemory(mapper), seed=0)
            earlier = self.trained if settled else None
            trained = training.updated(earlier, changed) if earlier else training.calibrated()
        if lacking := [name for name in speakers if name not in trained.speakers]:
            raise VoxflowError(
                f"`{lacking[0]}` has too little speech for a model. Enroll a few seconds more."
            )
        self.trained, self.changes = trained, changes if settled else 0
        self.signatures = signatures_of(system)
        return trained


def _releases(system: System) -> list[str]:
    return sorted({own.release for own in system.kinds})


def _put(parent: Any, name: str, arrays: Arrays) -> None:
    group = parent.create_group(name)
    for key, array in arrays.items():
        group[key] = array


def _put_stream(group: Any, stream: StreamModels) -> None:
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
            (number, own.digest, own.source_rate, own.duration_s, own.scale, len(stream), own.content_rate)
            for own, stream in zip(recordings, streams, strict=True)
        ]
        data = np.frombuffer(b"".join(streams), np.uint8)
        audio.resize((len(audio) + len(data),))
        audio[-len(data) :] = data
    file["recordings"] = np.array(rows, _RECORDING)


def write_bank(bank: Bank, path: str | os.PathLike[str]) -> None:
    """The old file stays whole until the new one is."""
    trained = bank.trained
    with replacing(os.path.realpath(path), durable=True) as stream, h5py.File(stream, "w") as file:
        file.attrs.update(
            format_version=store.FORMAT_VERSION,
            kind="speaker bank",
            recipe=bank.recipe.model_dump_json(),
            false_accept=bank.false_accept,
            speakers=json.dumps(list(bank.recordings)),
        )
        _put_recordings(file, list(bank.recordings.values()))
        if trained is None:
            return
        file.attrs.update(
            system=trained.system.model_dump_json(),
            changes=bank.changes,
            kinds=json.dumps(_releases(trained.system)),
        )
        for number, (name, values) in enumerate(bank.signatures):
            file.create_dataset(f"encoders/{number}", data=values).attrs["name"] = name
        for number, own in enumerate(trained.environments):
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
    enrolled = [StreamModels(_StoredModels(own["speakers"]), _get(own["background"])) for own in streams]
    return EnvironmentModels(
        enrolled, _get(group["picker"]), _get(group["cohort"]), _get(group["thresholds"])
    )


def _bytes(audio: Any, start: int, end: int) -> bytes:
    return audio[start:end].tobytes()


def _get_system(text: str) -> System:
    """The first release's `default` is what `classic` is now."""
    system = portable(System.model_validate_json(text))
    return system.model_copy(update={"recipe": FALLBACK}) if system.recipe == DEFAULT else system


def _get_bank(file: Any) -> Bank:
    speakers: list[str] = json.loads(file.attrs["speakers"])
    recipe = _get_system(file.attrs["recipe"])
    bank = Bank(recipe, float(file.attrs["false_accept"]), {speaker: [] for speaker in speakers})
    encoders = (file[f"encoders/{k}"] for k in range(len(file.get("encoders", ()))))
    bank.signatures = [Signature(own.attrs["name"], own[()]) for own in encoders]
    audio, start = file["audio"], 0
    for number, digest, rate, seconds, peak, size, *content_rate in file["recordings"][()].tolist():
        flac = functools.partial(_bytes, audio, start, start + size)
        rates = rate, min([rate, *content_rate])  # The first release did not measure the content's.
        bank.recordings[speakers[number]].append(Recording(digest.decode(), *rates, seconds, peak, flac))
        start += size
    # Models of another version of a kind are left unread, and so are trained again. The first release of
    # voxflow had only version 1 of its own kinds, and did not say so.
    first = json.dumps(sorted({f"{own.kind} 1" for own in recipe.kinds}))
    if speakers and json.loads(file.attrs.get("kinds", first)) == _releases(recipe):
        system = _get_system(file.attrs["system"])
        environments = [_get_environment(file[f"environments/{k}"]) for k in range(len(system.enroll_on))]
        bank.trained, bank.changes = TrainedSystem(system, speakers, environments), int(file.attrs["changes"])
    return bank


def read_bank(path: str | os.PathLike[str]) -> Bank:
    """The file stays open while the bank is in use, so a later enrolment cannot change it underfoot."""
    if not os.path.exists(path):
        raise VoxflowError(f"There is no bank at {path}. Make one with `voxflow enroll`.")
    try:
        # HDF5 shares a file among all who open it with one driver, and then refuses any other way of locking.
        file = h5py.File(path, "r", driver="stdio", locking=False)
        store.require_known_format(path, int(file.attrs["format_version"]))
        return _get_bank(file)
    except ValidationError as error:
        raise VoxflowError(
            f"{path} uses a setting or a kind that is not installed here, and is left as it is. Upgrade "
            f"voxflow, or install the package that adds the kind.\n{explain(error)}"
        ) from None
    except (OSError, KeyError, TypeError, ValueError):
        raise VoxflowError(
            f"{path} is not a speaker bank, or is damaged or unreadable, and is left as it is. "
            "The bank's path comes first in every command."
        ) from None
