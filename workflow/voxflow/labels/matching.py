"""Which of many label files, or of the entries in one, belongs to an utterance."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import takewhile

from voxflow.base.naming import file_name

_SEPARATORS = re.compile(r"[-_/\\ ]+")
_TIMIT_REGION = re.compile(r"(?<![^/])(dr[1-8])[-_](?=[fm][a-z]{3}\d)")
_AUDIO_SUFFIX = r"(\.(wav|sph|flac))?\.[^./]*$"


def _key(name: str) -> str:
    return _SEPARATORS.sub("_", unicodedata.normalize("NFC", name).lower())


class EntryIndex:
    """Entries named like paths without a suffix, found by their last parts in any case or separator."""

    def __init__(self, entries: Iterable[str]) -> None:
        split = {e: _TIMIT_REGION.sub(r"\1/", e.lower().replace("\\", "/")).split("/") for e in entries}
        levels = zip(*(parts[:-1] for parts in split.values()), strict=False)
        shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
        self._by_ending: dict[str, list[str]] = {}
        self._by_whole: dict[str, list[str]] = {}
        self._by_folder_and_file: dict[tuple[str, ...], list[str]] = {}
        for entry, parts in split.items():
            last_two = tuple(unicodedata.normalize("NFC", entry).split("/")[-2:])
            self._by_folder_and_file.setdefault(last_two, []).append(entry)
            self._by_whole.setdefault(_key("/".join(parts[shared:])), []).append(entry)
            for first in range(len(parts)):
                self._by_ending.setdefault(_key("/".join(parts[first:])), []).append(entry)

    def find(self, *, speaker: str, name: str, audio_path: str) -> tuple[list[str], bool]:
        """The entries that fit best, and whether they name the speaker.

        One that does not must fit whole, so that `bob/sa1` never labels somebody else's `sa1`.
        """
        # Automatic labels are written under these names.
        if exact := self._by_folder_and_file.get((file_name(speaker), file_name(name))):
            return exact, True
        parts = re.sub(_AUDIO_SUFFIX, "", audio_path, flags=re.IGNORECASE).split("/")
        own = [name, *("/".join(parts[-count:]) for count in (4, 3, 2, 1))]
        short = [f"{speaker}/{last}" for last in (name.rpartition("/")[2], parts[-1])]
        keys = [_key(attempt) for attempt in (f"{speaker}/{name}", *own, *short)]
        token = f"_{_key(speaker)}_"
        fits = [(self._by_ending.get(key, []), True) for key in keys if token in f"_{key}_"]
        fits += [(self._by_whole.get(key, []), False) for key in keys]
        return min(
            (fit for fit in fits if fit[0]), key=lambda fit: (not fit[1], len(fit[0])), default=([], False)
        )


def names_stretch(entry: str, *, name: str, audio_path: str) -> bool:
    """Whether an entry is named after an utterance and not its audio file, and so is timed from its start."""
    last = _key(entry.rpartition("/")[2])
    stem = re.sub(_AUDIO_SUFFIX, "", audio_path.rpartition("/")[2], flags=re.IGNORECASE)
    return last in (_key(name.rpartition("/")[2]), _key(file_name(name))) and last != _key(stem)
