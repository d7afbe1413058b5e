"""From a transcript as people type it to words as the pronouncing dictionary spells them."""

import re
import unicodedata
from collections.abc import Callable

_REMARK = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}")
# Digits and signs that are read aloud stay in, so that they count as unknown words instead of vanishing.
_TOKEN = re.compile(r"(?:[^\W_]|['&%$£€+=@])+(?:[-.][^\W_]+(?:'\w+)?)*")
_APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''")


def spoken_words(transcript: str, knows: Callable[[str], bool]) -> list[str]:
    """Lower-case words without accents, punctuation or remarks such as `[noise]`. Some may be unknown."""
    letters = unicodedata.normalize("NFKD", transcript.translate(_APOSTROPHES)).casefold()
    text = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))
    return [word for token in _TOKEN.findall(_REMARK.sub(" ", text)) for word in _spell(token, knows) if word]


def _spell(token: str, knows: Callable[[str], bool]) -> list[str]:
    """The token itself (`'em`), else without quotes, else with its full stop (`a.m.`), else in parts."""
    bare = token.strip("'")
    for spelling in (token, bare, f"{bare}."):
        if spelling and knows(spelling):
            return [spelling]
    return re.split(r"[-.]", bare)
