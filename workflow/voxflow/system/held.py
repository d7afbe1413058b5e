"""A bank's speech and models while it trains: in memory, or put aside in a spool until they are needed."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from voxflow.base.arrays import Arrays
from voxflow.base.on_demand import OnDemand
from voxflow.base.spool import Spool
from voxflow.config.features import Features
from voxflow.features.embedder import end_to_end
from voxflow.system.steps import Made, Speech


@dataclass(slots=True)
class Held:
    values: Arrays

    def arrays(self) -> Arrays:
        return self.values


class HeldSpeech(list[Features]):
    def joined(self) -> Features:
        return end_to_end(self)


@dataclass(slots=True)
class _Spooled:
    read: Callable[[], bytes]

    def arrays(self) -> Arrays:
        return pickle.loads(self.read())

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker's spool ends with the worker."""
        return Held, (self.arrays(),)


@dataclass(slots=True)
class _SpooledSpeech:
    read: Callable[[], bytes]

    def joined(self) -> Features:
        return pickle.loads(self.read())


def put_aside(items: Sequence[Speech | Made], spool: Spool) -> list[Any]:
    """A study's are in files already, and stay as they are."""

    def aside(own: Speech | Made) -> Speech | Made:
        if isinstance(own, HeldSpeech):
            return _SpooledSpeech(spool.keep(pickle.dumps(own.joined())))
        return _Spooled(spool.keep(pickle.dumps(own.values))) if isinstance(own, Held) else own

    return [*map(aside, items)]


def loaded(models: Sequence[Made]) -> Sequence[Arrays]:
    """What was put aside stays there."""
    if any(isinstance(own, _Spooled) for own in models):
        return OnDemand(own.arrays for own in models)
    return [own.arrays() for own in models]
