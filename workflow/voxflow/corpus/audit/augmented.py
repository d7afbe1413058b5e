"""Copies that say so in their names, as `sp0.9-seven` does. One word may be too short to hear it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from voxflow.audio import AudioFacts
from voxflow.corpus.utterance import Utterance

_TAG = re.compile(
    r"(?<![a-z])(?:(?:speed|tempo|(?:time[-_]?)?stretch|sp(?=\d\.\d))[-_]?(?P<factor>\d+(?:\.\d+)?)"
    r"|pitch(?:[-_]?shift(?:ed)?)?(?:[-_]?(?:up|down))?(?:_?[-+]?\d+(?:\.\d+)?)?"
    r"|aug(?:mented)?[-_]?\d*)(?![a-z])"
)
_SEPARATORS = re.compile(r"[-_. ]+")
LENGTH_SHARE = 0.002
LENGTH_S = 0.005
"""How closely a copy must have the length that its name implies. Nobody speaks to that measure."""


def named_copies(
    utterances: list[Utterance], facts: dict[tuple[str, str], AudioFacts]
) -> Iterator[tuple[Utterance, Utterance]]:
    """Pairs of a recording and a copy of it under the same speaker."""
    tags = [(u, tag) for u in utterances if (tag := _TAG.search(_stem(u)))]
    originals = defaultdict(list)
    for u in utterances if tags else ():
        originals[u.speaker, _words(_stem(u))].append(u)
    for u, tag in tags:
        factor = float(tag["factor"] or 1) or 1
        factor = factor / 100 if factor >= 50 else factor
        for original in originals.get((u.speaker, _words(_TAG.sub(" ", _stem(u)))), ()):
            before_s, after_s = facts[original.id].duration_s, facts[u.id].duration_s
            # Tools differ in whether a factor multiplies the speed or the length.
            misfit_s = min(abs(before_s / factor - after_s), abs(before_s * factor - after_s))
            if misfit_s <= LENGTH_S + LENGTH_SHARE * after_s:
                yield original, u


def _stem(utterance: Utterance) -> str:
    return utterance.name.rpartition("/")[2].lower()


def _words(stem: str) -> str:
    return _SEPARATORS.sub(" ", stem).strip()
