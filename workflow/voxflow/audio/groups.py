"""Things that belong together, directly or through others."""

from collections.abc import Iterable

import numpy as np


class Groups:
    """Of the numbers below `count`, which start apart."""

    def __init__(self, count: int) -> None:
        self.of = np.arange(count)
        """(count,): equal for the members of one group."""
        self._members: dict[int, list[int]] = {}

    def join(self, pairs: Iterable[Iterable[int]]) -> None:
        for pair in pairs:
            owners = (int(self.of[number]) for number in pair)
            small, large = sorted((self._members.setdefault(own, [own]) for own in owners), key=len)
            if small is not large:
                self.of[small] = large[0]
                large += self._members.pop(small[0])

    def shared(self) -> list[list[int]]:
        """The groups of more than one, all sorted."""
        return sorted(sorted(members) for members in self._members.values() if len(members) > 1)
