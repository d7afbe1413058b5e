"""The ISI layout: in a folder per speaker, a few takes of each of the texts that all speakers read."""

import re
from collections import Counter
from dataclasses import replace

from voxflow.corpus import folders
from voxflow.corpus.fields import role_of
from voxflow.corpus.tree import Tree
from voxflow.corpus.utterance import Corpus, Utterance

MAX_TAKES = 10
"""Longer runs of numbers count recordings, not repetitions of one text."""
_TAKE = r"(?:take|rep|t|r)?[-_ ]?(?P<take>\d{1,9})"
_IN_NAME = re.compile(rf"(?P<text>[^/]+?)[-_ ]{_TAKE}", re.IGNORECASE)
_IN_FOLDER = re.compile(rf"(?P<text>[^/]+)/(?:(?P=text)[-_ ])?{_TAKE}", re.IGNORECASE)
_ANY_IN_FOLDER = re.compile(r"(?P<text>[^/]+)/(?P<take>[^/]+)")
_NOT_A_TEXT = re.compile(
    r"(rec|recording|audio|clip|file|sample|track|take|mic|microphone|phone|room)[-_ ]?\d*", re.IGNORECASE
)
_OCCASION = re.compile(
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?|oct(ober)?"
    r"|(nov|dec)(ember)?|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|morning|afternoon|evening|before|after|pre|post)[-_ ]?\d*"
)


def read(tree: Tree, *, forced: bool) -> Corpus | None:
    """None unless several texts come back across speakers, each in a few takes."""
    corpus = folders.read(tree, forced=forced)
    if corpus is None:
        return None
    utterances = []
    for utterance in corpus.utterances:
        match = _IN_NAME.fullmatch(utterance.name) or _IN_FOLDER.fullmatch(utterance.name)
        match = match or (_ANY_IN_FOLDER.fullmatch(utterance.name) if forced else None)
        if match is None or "role" in utterance.fields:
            return None
        take = match["take"].lstrip("0") or "0"
        utterances.append(replace(utterance, fields={"text": match["text"].lower(), "take": take}))
    if not forced and not _repeats_texts(utterances):
        return None
    texts = ", ".join(sorted({u.fields["text"] for u in utterances})[:5])
    note = f"Read {texts} as texts that the speakers repeat. If they are not, set corpus.layout: folders."
    notes = corpus.notes if forced else [*corpus.notes, note]
    return Corpus(tree.root, "ISI (speaker, text, take)", utterances, convention="first", notes=notes)


def _repeats_texts(utterances: list[Utterance]) -> bool:
    takes = Counter((u.speaker, u.fields["text"]) for u in utterances)
    readers = Counter(text for _, text in takes)
    speakers = len({speaker for speaker, _ in takes})
    shared = [text for text, count in readers.items() if count >= max(2, speakers / 2)]
    # A folder named `1` or `s1` is more often a session than a sentence.
    numbered_folders = any("/" in u.name and re.fullmatch(r"s?\d+", u.fields["text"]) for u in utterances)
    occasions = all("/" in u.name and _OCCASION.fullmatch(u.fields["text"]) for u in utterances)
    return (
        len(shared) >= max(2, 0.8 * len(readers))
        and 2 <= max(takes.values()) <= MAX_TAKES
        and not (numbered_folders or occasions)
        and not any(
            folders.SESSION_NAME.fullmatch(t) or _NOT_A_TEXT.fullmatch(t) or role_of(t) for t in readers
        )
    )
