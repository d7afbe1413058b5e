"""A bank in HDF5. docs/reference/banks.md describes the format."""

import functools
import io
import json
from collections.abc import Mapping, Sequence
from typing import IO, Any

import h5py
import numpy as np

from voxflow.base.arrays import Arrays
from voxflow.base.on_demand import OnDemand
from voxflow.config.features import Signature
from voxflow.config.recipes import DEFAULT, FALLBACK
from voxflow.config.system import System
from voxflow.recognizer import room
from voxflow.recognizer.bank import Bank, portable
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.voices import VOICEPRINT, Voice
from voxflow.system.trained import Addition, EnvironmentModels, StreamModels, TrainedSystem

FORMAT_VERSION = 2
"""Of a file with room for additions. One without is still of version 1."""
_LEAST_WITH_ROOM, _ROOM_SHARE, _MOST_ROOM = 50 << 20, 0.1, 32 << 20
"""A smaller file is written again in a moment. What the room holds is read whenever the bank is opened."""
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


def _put_models(file: Any, models: Sequence[Sequence[Sequence[Arrays]]]) -> None:
    for number, streams in enumerate(models):
        for k, speakers in enumerate(streams):
            group = file.create_group(f"environments/{number}/streams/{k}/speakers")
            datasets = {
                name: group.create_dataset(name, (len(speakers), *array.shape), array.dtype)
                for name, array in speakers[0].items()
            }
            for row, model in enumerate(speakers):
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


def stored_facts(bank: Bank, voice: Voice) -> Arrays:
    facts = [*voice.facts.items()]  # Another thread may be adding one.
    return {name: own for name, own in facts if bank.sealed_with or name.startswith(_LASTING_FACTS)}


def _put_voices(file: Any, bank: Bank, voices: Mapping[str, Voice]) -> None:
    file.attrs.update(
        speakers=json.dumps(list(voices)),
        recording_names=json.dumps([own.name for voice in voices.values() for own in voice.recordings]),
        changes=bank.changes,
        twins=json.dumps(bank.twins),
    )
    _put_recordings(file, [voice.recordings for voice in voices.values()])
    for number, voice in enumerate(voices.values()):
        if facts := stored_facts(bank, voice):
            _put(file, f"voices/{number}", facts)


def dump_bank(bank: Bank, stream: IO[bytes], *, with_room: bool = False) -> None:
    with h5py.File(stream, "w") as file:
        file.attrs.update(
            format_version=1,
            kind="speaker bank",
            recipe=bank.recipe.model_dump_json(),
            false_accept=bank.false_accept,
        )
        _put_voices(file, bank, bank.voices)
        if (trained := bank.trained) is None:
            return
        file.attrs.update(
            system=trained.system.model_dump_json(), kinds=json.dumps(_releases(trained.system))
        )
        for number, (name, values) in enumerate(bank.signatures):
            file.create_dataset(f"encoders/{number}", data=values).attrs["name"] = name
        if bank.sealed_with:
            _put(file, "outsiders", bank.sealed_with)
        for number, own in enumerate(trained.environments):
            for name in ("picker", "cohort", "thresholds"):
                _put(file, f"environments/{number}/{name}", getattr(own, name))
            for k, enrolled in enumerate(own.streams):
                _put(file, f"environments/{number}/streams/{k}/background", enrolled.background)
        _put_models(file, trained.speaker_models())
        if with_room and not bank.sealed_with and (size := file.id.get_filesize()) >= _LEAST_WITH_ROOM:
            room.reserve(file, min(int(size * _ROOM_SHARE), _MOST_ROOM))
            file.attrs["format_version"] = FORMAT_VERSION


def dump_addition(bank: Bank, trained: TrainedSystem, speakers: Sequence[str]) -> bytes:
    """An HDF5 file like a bank's, with only what belongs to these speakers."""
    rows = [*map(trained.speakers.index, speakers)]
    with h5py.File(stream := io.BytesIO(), "w") as file:
        _put_voices(file, bank, {name: bank.voices[name] for name in speakers})
        _put_models(file, [[[own[row] for row in rows] for own in each] for each in trained.speaker_models()])
    return stream.getvalue()


def _stored_models(group: Any) -> Sequence[Arrays]:
    """Read when used, so that a recording loads only the models of its own environment."""
    datasets = dict(group)

    def model(row: int) -> Arrays:
        return {name: dataset[row] for name, dataset in datasets.items()}

    return OnDemand(functools.partial(model, row) for row in range(len(next(iter(datasets.values())))))


def _get(group: Any) -> Arrays:
    return {name: dataset[()] for name, dataset in group.items()}


def _numbered(group: Any) -> list[Any]:
    return [group[str(number)] for number in range(len(group))]


def _get_environment(group: Any) -> EnvironmentModels:
    streams = _numbered(group["streams"])
    enrolled = [StreamModels(_stored_models(own["speakers"]), _get(own["background"])) for own in streams]
    return EnvironmentModels(
        enrolled, _get(group["picker"]), _get(group["cohort"]), _get(group["thresholds"])
    )


def _bytes(audio: Any, start: int, end: int) -> bytes:
    return audio[start:end].tobytes()


def _get_system(text: str) -> System:
    """The first release's `default` is what `classic` is now."""
    system = portable(System.model_validate_json(text))
    return system.model_copy(update={"recipe": FALLBACK}) if system.recipe == DEFAULT else system


def _get_voices(file: Any, audio: Any) -> dict[str, Voice]:
    speakers: list[str] = json.loads(file.attrs["speakers"])
    recordings: list[list[Recording]] = [[] for _ in speakers]
    rows, start = file["recordings"][()].tolist(), 0
    names = json.loads(file.attrs.get("recording_names", "null")) or [""] * len(rows)
    for (number, digest, rate, seconds, peak, size, *content_rate), name in zip(rows, names, strict=True):
        flac = functools.partial(_bytes, audio, start, start + size)
        rates = rate, min([rate, *content_rate])  # The first release did not measure the content's.
        recordings[number].append(Recording(digest.decode(), *rates, seconds, peak, flac, name))
        start += size
    facts = (_get(file.get(f"voices/{number}", {})) for number in range(len(speakers)))
    return dict(zip(speakers, map(Voice, recordings, facts, strict=True), strict=True))


def _get_changes(file: Any, bank: Bank) -> None:
    bank.changes = int(file.attrs["changes"])
    bank.twins = [(first, second) for first, second in json.loads(file.attrs.get("twins", "[]"))]


def _take_addition(image: bytes, bank: Bank) -> Addition:
    """The bank gets the voices, and their models are returned."""
    with h5py.File(io.BytesIO(image)) as file:
        bank.voices |= (voices := _get_voices(file, file["audio"][()]))
        _get_changes(file, bank)
        environments = (_numbered(own["streams"]) for own in _numbered(file["environments"]))
        models = [[[*_stored_models(own["speakers"])] for own in streams] for streams in environments]
    return Addition([*voices], models)


def load_bank(file: Any, additions: Sequence[bytes] = ()) -> Bank:
    """From an open HDF5 file, which it goes on reading, and the entries of its room."""
    recipe, voices = _get_system(file.attrs["recipe"]), _get_voices(file, file["audio"])
    bank, speakers = Bank(recipe, float(file.attrs["false_accept"]), voices), [*voices]
    encoders = _numbered(file.get("encoders", {}))
    bank.signatures = [Signature(own.attrs["name"], own[()]) for own in encoders]
    bank.sealed_with = _get(file.get("outsiders", {})) or None
    # Models of another version of a kind are left unread, and so are trained again. The first release of
    # voxflow had only version 1 of its own kinds, and did not say so.
    first = json.dumps(sorted({f"{own.kind} 1" for own in recipe.kinds}))
    if speakers and json.loads(file.attrs.get("kinds", first)) == _releases(recipe):
        system = _get_system(file.attrs["system"])
        bank.trained = TrainedSystem(
            system, speakers, [*map(_get_environment, _numbered(file["environments"]))]
        )
        _get_changes(file, bank)
    if added := [_take_addition(own, bank) for own in additions]:
        bank.hold(bank.voices)
        bank.trained = bank.trained and bank.trained.joined(added)
    return bank
