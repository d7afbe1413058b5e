"""Lets a benchmark build hundreds of banks from the same recordings, by computing each feature only once."""

import functools
from collections.abc import Callable
from typing import Any

import xxhash

from voxflow.features import speech
from voxflow.features.cepstra import Cepstra
from voxflow.features.network import Network
from voxflow.system import workshop
from voxflow.system.hearing import Request, hear


def _by_content(function: Callable[..., Any]) -> Callable[..., Any]:
    """Of a function whose last argument is an array."""
    known: dict[Any, Any] = {}

    def remembered(*arguments: Any) -> Any:
        key = *arguments[:-1], xxhash.xxh3_128_digest(arguments[-1].tobytes())
        if key not in known:
            known[key] = function(*arguments)
        return known[key]

    return functools.wraps(function)(remembered)


def remember_features() -> None:
    """The results stay the same, and times mean nothing afterwards."""
    heard: dict[Any, Any] = {}

    def hear_once(requests: list[Request], kept: Any = None) -> Any:
        keys = [(own.speaker, own.recording.digest, own.front_end, own.treatment) for own in requests]
        if not all(key in heard for key in keys):
            heard.update((keys[number], features) for number, features in hear(requests, kept))
        return enumerate(heard[key] for key in keys)

    for owner, name, replacement in [
        (workshop, "hear", hear_once),
        (Network, "embed", _by_content(Network.embed)),
        (Cepstra, "extract", _by_content(Cepstra.extract)),
        (speech, "has_speech", _by_content(speech.has_speech)),
    ]:
        setattr(owner, name, replacement)
