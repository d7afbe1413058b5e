"""A bank's one HDF5 file. docs/reference/banks.md describes the format."""

import functools
import json
import os
from collections.abc import Sequence
from typing import IO, Any

import h5py
import numpy as np
from pydantic import ValidationError

from voxflow.base import store
from voxflow.base.arrays import Arrays
from voxflow.base.atomic import replacing
from voxflow.base.errors import VoxflowError
from voxflow.config.document import explain
from voxflow.config.features import Signature
from voxflow.config.recipes import DEFAULT, FALLBACK
from voxflow.config.system import System
from voxflow.recognizer.bank import Bank, portable
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.voices import VOICEPRINT, Voice
from voxflow.system.trained import EnvironmentModels, StreamModels, TrainedSystem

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
_LASTING_FACTS = ("narrow", VOICEPRINT)
"""The others depend on the shipped outsiders, which a later release may change, and do not name them."""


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
        audio[len(audio) - len(data) :] = data
    file["recordings"] = np.array(rows, _RECORDING)


def dump_bank(bank: Bank, stream: IO[bytes]) -> None:
    trained, voices = bank.trained, list(bank.voices.values())
    with h5py.File(stream, "w") as file:
        file.attrs.update(
            format_version=store.FORMAT_VERSION,
            kind="speaker bank",
            recipe=bank.recipe.model_dump_json(),
            false_accept=bank.false_accept,
            speakers=json.dumps(list(bank.voices)),
            recording_names=json.dumps([own.name for voice in voices for own in voice.recordings]),
        )
        _put_recordings(file, [voice.recordings for voice in voices])
        if trained is None:
            return
        file.attrs.update(
            system=trained.system.model_dump_json(),
            changes=bank.changes,
            twins=json.dumps(bank.twins),
            kinds=json.dumps(_releases(trained.system)),
        )
        for number, (name, values) in enumerate(bank.signatures):
            file.create_dataset(f"encoders/{number}", data=values).attrs["name"] = name
        for number, voice in enumerate(voices):
            facts = {
                name: own
                for name, own in [*voice.facts.items()]
                if bank.sealed_with or name.startswith(_LASTING_FACTS)
            }
            if facts:
                _put(file, f"voices/{number}", facts)
        if bank.sealed_with:
            _put(file, "outsiders", bank.sealed_with)
        for number, own in enumerate(trained.environments):
            group = file.create_group(f"environments/{number}")
            for name in ("picker", "cohort", "thresholds"):
                _put(group, name, getattr(own, name))
            for k, enrolled in enumerate(own.streams):
                _put_stream(group.create_group(f"streams/{k}"), enrolled)


def write_bank(bank: Bank, path: str | os.PathLike[str]) -> None:
    """The old file stays whole until the new one is."""
    with replacing(os.path.realpath(path), durable=True) as stream:
        dump_bank(bank, stream)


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


def _get_voices(file: Any, count: int) -> list[Voice]:
    recordings: list[list[Recording]] = [[] for _ in range(count)]
    rows, audio, start = file["recordings"][()].tolist(), file["audio"], 0
    names = json.loads(file.attrs.get("recording_names", "null")) or [""] * len(rows)
    for (number, digest, rate, seconds, peak, size, *content_rate), name in zip(rows, names, strict=True):
        flac = functools.partial(_bytes, audio, start, start + size)
        rates = rate, min([rate, *content_rate])  # The first release did not measure the content's.
        recordings[number].append(Recording(digest.decode(), *rates, seconds, peak, flac, name))
        start += size
    return [Voice(own, _get(file.get(f"voices/{number}", {}))) for number, own in enumerate(recordings)]


def load_bank(file: Any) -> Bank:
    """From an open HDF5 file, which it goes on reading."""
    speakers: list[str] = json.loads(file.attrs["speakers"])
    recipe, voices = _get_system(file.attrs["recipe"]), _get_voices(file, len(speakers))
    bank = Bank(recipe, float(file.attrs["false_accept"]), dict(zip(speakers, voices, strict=True)))
    encoders = (file[f"encoders/{k}"] for k in range(len(file.get("encoders", ()))))
    bank.signatures = [Signature(own.attrs["name"], own[()]) for own in encoders]
    bank.sealed_with = _get(file.get("outsiders", {})) or None
    # Models of another version of a kind are left unread, and so are trained again. The first release of
    # voxflow had only version 1 of its own kinds, and did not say so.
    first = json.dumps(sorted({f"{own.kind} 1" for own in recipe.kinds}))
    if speakers and json.loads(file.attrs.get("kinds", first)) == _releases(recipe):
        system = _get_system(file.attrs["system"])
        environments = [_get_environment(file[f"environments/{k}"]) for k in range(len(system.enroll_on))]
        bank.trained, bank.changes = TrainedSystem(system, speakers, environments), int(file.attrs["changes"])
        bank.twins = [(first, second) for first, second in json.loads(file.attrs.get("twins", "[]"))]
    return bank


def read_bank(path: str | os.PathLike[str]) -> Bank:
    """The file stays open while the bank is in use, so a later enrolment cannot change it underfoot."""
    if not os.path.exists(path):
        raise VoxflowError(f"There is no bank at {path}. Make one with `voxflow enroll`.")
    try:
        # HDF5 shares a file among all who open it with one driver, and then refuses any other way of locking.
        file = h5py.File(path, "r", driver="stdio", locking=False)
        store.require_known_format(path, int(file.attrs["format_version"]))
        return load_bank(file)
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


def holds_something(path: str | os.PathLike[str]) -> bool:
    """An empty file, such as a fresh temporary one, holds nothing to lose."""
    return os.path.exists(path) and (not os.path.isfile(path) or os.path.getsize(path) > 0)


def require_replaceable(path: str | os.PathLike[str], *, by_a_sealed_bank: bool = False) -> None:
    if not holds_something(path):
        return
    if not read_bank(path).sealed_with and by_a_sealed_bank:
        raise VoxflowError(
            f"{path} is a bank whose audio would be lost, and is left as it is. Name another file."
        )
    if not os.stat(path).st_mode & 0o222:  # A rename would get past the protection.
        raise VoxflowError(f"{path} is read-only, and is left as it is. Allow writing, or change a copy.")
