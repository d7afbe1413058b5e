"""Which of many label files, or of the entries in one, belongs to an utterance."""

import re
import unicodedata
from collections.abc import Iterable

_SEPARATORS = re.compile(r"[-_/\\ ]+")
_TIMIT_REGION = re.compile(r"(?<![^/])(dr[1-8])[-_](?=[fm][a-z]{3}\d)")
_AUDIO_SUFFIX = r"(\.(wav|sph|flac))?\.[^./]*$"


def _key(name: str) -> str:
    return _SEPARATORS.sub("_", unicodedata.normalize("NFC", name).lower())


class EntryIndex:
    """Entries named like paths without a suffix, found by their last parts in any case or separator."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for entry in entries:
            parts = _TIMIT_REGION.sub(r"\1/", entry.lower().replace("\\", "/")).split("/")
            for first in range(len(parts)):
                self._by_ending.setdefault(_key("/".join(parts[first:])), []).append(entry)

    def find(self, *, speaker: str, name: str, audio_path: str) -> tuple[list[str], int]:
        """The entries that fit best, and the rank of that fit: 0 names the speaker, 1 a folder, 2 neither."""
        parts = re.sub(_AUDIO_SUFFIX, "", audio_path, flags=re.IGNORECASE).split("/")
        endings = ["/".join(parts[-count:]) for count in (4, 3, 2)]
        attempts = [
            (f"{speaker}/{name}", 0),
            *((ending, 0 if speaker in ending else 1) for ending in endings),
            (f"{speaker}/{name.rpartition('/')[2]}", 0),
            (f"{speaker}/{parts[-1]}", 0),
            (name, 2),
            (parts[-1], 2),
        ]
        several: list[str] = []
        for attempt, rank in attempts:
            entries = self._by_ending.get(_key(attempt), [])
            if len(entries) == 1:
                return entries, rank
            if rank < 2:
                several = several or entries
        return several, 0


def names_stretch(entry: str, *, name: str, audio_path: str) -> bool:
    """Whether an entry is named after an utterance and not its audio file, and so is timed from its start."""
    last = _key(entry.rpartition("/")[2])
    stem = re.sub(_AUDIO_SUFFIX, "", audio_path.rpartition("/")[2], flags=re.IGNORECASE)
    return last == _key(name.rpartition("/")[2]) and last != _key(stem)
