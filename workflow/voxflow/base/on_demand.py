"""A sequence whose items may be on disk."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any


class OnDemand[T](Sequence[T]):
    """An item is read each time that it is used, and is not kept."""

    def __init__(self, readers: Iterable[Callable[[], T]]) -> None:
        self.readers = list(readers)

    def __len__(self) -> int:
        return len(self.readers)

    def __getitem__(self, place: Any) -> Any:
        return OnDemand(self.readers[place]) if isinstance(place, slice) else self.readers[place]()


def gathered[T](places: Iterable[tuple[Sequence[T], int]]) -> OnDemand[T]:
    """Items of other sequences, none of which is read yet."""
    return OnDemand(
        items.readers[k] if isinstance(items, OnDemand) else functools.partial(items.__getitem__, k)
        for items, k in places
    )
