"""Finding recordings and speakers by what a user calls them."""

import os
import unicodedata
from collections.abc import Iterator, Sequence

from voxflow.corpus.clips import Clip
from voxflow.corpus.tree import audio_stem


def _plain(name: str) -> str:
    return os.path.normpath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def _loose(name: str) -> str:
    """Corpora are converted to other formats and to lower case, and their lists are not."""
    folder, file = os.path.split(_plain(name).casefold())
    return os.path.join(folder, audio_stem(file) or file)


def _endings(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[k:]) for k in range(len(parts)))


class Lookup:
    def __init__(self, clips: Sequence[Clip], *, root: str) -> None:
        self._root = root
        self._exact: dict[str, list[Clip]] = {}
        self._loose: dict[str, list[Clip]] = {}
        self._speakers: dict[str, list[str]] = {}
        for clip in clips:
            path = os.path.relpath(clip.utterance.path, root)
            names = {clip.name, f"{clip.speaker}/{clip.name}"}
            for name in {*map(_plain, (path, *names))}:
                self._exact.setdefault(name, []).append(clip)
            for name in {*_endings(_loose(f"{os.path.basename(root)}/{path}")), *map(_loose, names)}:
                self._loose.setdefault(name, []).append(clip)
        for speaker in dict.fromkeys(clip.speaker for clip in clips):
            self._speakers.setdefault(_plain(speaker).casefold(), []).append(speaker)

    def recordings(self, name: str) -> list[Clip]:
        """By the path from the corpus's folder or an end of that path, or by the utterance's name."""
        name = os.path.relpath(name, self._root) if os.path.isabs(name) else name
        return self._exact.get(_plain(name)) or self._loose.get(_loose(name), [])

    def speaker(self, name: str) -> str | None:
        alike = self._speakers.get(_plain(name).casefold(), [])
        return name if name in alike else alike[0] if len(alike) == 1 else None
