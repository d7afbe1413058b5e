"""Nonsense sentences whose phonetic classes take about the same share of time as in TIMIT."""

import numpy as np

from voxflow.demo import phones

_VOWELS_PER_CLAUSE = 12
_CONSONANTS_PER_CLAUSE = (
    (phones.SEMIVOWELS, 4),
    (phones.NASALS, 3),
    (phones.FRICATIVES, 5),
    (phones.STOPS, 5),
)


def compose(rng: np.random.Generator, *, clauses: int = 1, affricate: bool = False) -> list[str]:
    """Phones of one sentence, about 3 s a clause. Every class but the affricates is in every clause."""
    sentence = ["h#"]
    for number in range(clauses):
        if number:
            sentence.append("pau")
        sentence += _clause(rng, affricate=affricate or rng.random() < 0.3)
    return [*sentence, "h#"]


def _clause(rng: np.random.Generator, *, affricate: bool) -> list[str]:
    consonants = [phone for group, count in _CONSONANTS_PER_CLAUSE for phone in _draw(rng, group, count)]
    consonants += _draw(rng, phones.AFFRICATES, int(affricate))
    rng.shuffle(consonants)
    clause = []
    for syllable, vowel in enumerate(_draw(rng, phones.VOWELS, _VOWELS_PER_CLAUSE)):
        for consonant in consonants[syllable::_VOWELS_PER_CLAUSE]:
            if consonant in phones.CLOSURE_BEFORE:
                clause.append(phones.CLOSURE_BEFORE[consonant])
            clause.append(consonant)
        clause.append(vowel)
        if syllable == _VOWELS_PER_CLAUSE // 2:
            clause.append("pau" if rng.random() < 0.6 else "epi")
    return clause


def _draw(rng: np.random.Generator, group: dict[str, phones.Phone], count: int) -> list[str]:
    names = list(group)
    return [names[i] for i in rng.integers(len(names), size=count)]
