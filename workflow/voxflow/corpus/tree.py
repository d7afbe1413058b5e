"""One pass over a corpus's folders. It runs at every start, so it keeps to `os.scandir` and strings."""

import os
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.corpus.notes import all_listed, listed
from voxflow.corpus.texts import Texts

# In order of preference among twins: lossless first.
_AUDIO = (
    "wav wave flac sph nist wv1 aif aiff aifc w64 rf64 caf au snd "
    "ogg oga opus m4a mp4 aac webm mka mp3 wma amr 3gp"
)
AUDIO_RANK = {suffix: rank for rank, suffix in enumerate(_AUDIO.split())}
RESULTS_MARKER = ".voxflow"
MAX_FILES = 5_000_000
_DEBRIS = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir", "system volume information"}
_HEADER_BYTES = 1024


def fold(name: str) -> str:
    """The same for names that differ in case, or in how macOS and other systems store accents."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).lower()


def as_text(name: str) -> str:
    """A file name as it can be shown and stored: accents composed, and bytes that are not UTF-8 escaped."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", name).encode(errors="backslashreplace").decode()


def audio_stem(name: str) -> str | None:
    """`SA1` for `SA1.WAV` and `SA1.WAV.wav`; None for a file that is not named as audio."""
    stem, _, suffix = name.rpartition(".")
    if not stem or suffix.lower() not in AUDIO_RANK:
        return None
    return (audio_stem(stem) or stem) if "." in stem else stem


class Recording(NamedTuple):
    folders: tuple[str, ...]
    """From the root down."""
    stem: str
    path: str


class Listings:
    """The names in each folder, read once and looked up in any case."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[set[str], dict[str, str]]] = {}

    def add(self, folder: str, names: list[str]) -> None:
        self._folders[folder] = set(names), {fold(name): name for name in sorted(names)}

    def of(self, folder: str) -> tuple[set[str], dict[str, str]]:
        """The names as they are, and by their folded form. A missing folder is empty."""
        if folder not in self._folders:
            try:
                self.add(folder, os.listdir(folder or "/"))
            except OSError, ValueError:
                self.add(folder, [])
        return self._folders[folder]

    def find(self, folder: str, name: str) -> str | None:
        exact, folded = self.of(folder)
        found = name if name in exact else folded.get(fold(name))
        return found and f"{folder.rstrip('/')}/{found}"

    def locate(self, path: str) -> str | None:
        """An absolute path as the disk spells it, or None if nothing is there."""
        folder, name = os.path.split(path)
        if name in self.of(folder)[0] or os.path.exists(path):
            return path
        found: str | None = "/"
        for part in path.strip("/").split("/"):
            if found is not None:
                exact = os.path.join(found, part)
                found = exact if os.path.exists(exact) else self.find(found, part)
        return found


@dataclass(slots=True)
class Tree:
    root: str
    listings: Listings
    recordings: list[Recording] = field(default_factory=list)
    folders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each folder's path, and its names from the root down."""
    notes: list[str] = field(default_factory=list)
    texts: Texts = field(default_factory=Texts)

    def named(self, name: str) -> list[str]:
        """Every file of this name, in any case."""
        return [path for folder in self.folders if (path := self.listings.find(folder, name))]

    def ending(self, *suffixes: str) -> Iterator[str]:
        """Every file with one of these lower-case suffixes, in any case."""
        for folder in self.folders:
            for folded, name in self.listings.of(folder)[1].items():
                if folded.endswith(suffixes):
                    yield f"{folder}/{name}"

    def relative(self, path: str) -> str:
        return path.removeprefix(self.root + "/")


def scan(root: str, listings: Listings) -> Tree:
    """Every recording below `root`, with twins counted once."""
    tree = Tree(root, listings)
    debris: list[str] = []
    hidden: set[str] = set()
    results: list[str] = []
    twins: list[str] = []
    repeats: list[str] = []
    seen: set[tuple[int, int]] = set()
    # Links wait at the far end of the queue, so that a folder is known by its own name if it has one.
    queue: deque[tuple[str, tuple[str, ...]]] = deque([(root, ())])
    above_root = os.path.realpath(root) + "/"
    count = 0
    while queue:
        folder, parts = queue.pop()
        identity, entries = _entries(folder)
        if identity in seen:
            repeats.append("/".join(parts))
            continue
        seen.add(identity)
        if parts and any(entry.name == RESULTS_MARKER for entry in entries):
            results.append("/".join(parts))
            continue
        if (count := count + len(entries)) > MAX_FILES:
            raise VoxflowError(f"{root}: holds over {MAX_FILES:,} files, the limit. Point at a part of it.")
        files, subfolders = [], []
        for entry in entries:
            name = entry.name
            if name[0] == "." or name.lower() in _DEBRIS:
                debris.append("/".join((*parts, name)))
                if name[0] == "." and _is_folder(entry):
                    hidden.add(name)
            elif _is_folder(entry):
                subfolders.append(entry)
            else:
                files.append(name)
        for entry in sorted(subfolders, key=lambda entry: entry.name):
            below = (entry.path, (*parts, as_text(entry.name)))
            if not entry.is_symlink():
                queue.append(below)
            elif above_root.startswith(os.path.realpath(entry.path).rstrip("/") + "/"):
                repeats.append("/".join(below[1]))
            else:
                queue.appendleft(below)
        tree.folders[folder] = parts
        listings.add(folder, files + [entry.name for entry in subfolders])
        for stem, names in _by_stem(files).items():
            paths = [f"{folder}/{name}" for name in names]
            best = paths[0] if len(paths) == 1 else best_twin(paths)
            twins += [tree.relative(path) for path in paths if path != best]
            tree.recordings.append(Recording(parts, stem, best))
    tree.recordings.sort()
    tree.notes += listed("Skipped hidden and system files", debris)
    tree.notes += all_listed("Skipped hidden folders", hidden)
    tree.notes += all_listed(f"Skipped folders that a {RESULTS_MARKER} file marks as results", results)
    tree.notes += all_listed("Skipped links to folders that are already read", repeats)
    tree.notes += listed(TWINS_NOTE, twins)
    return tree


TWINS_NOTE = "Skipped files whose name differs from another recording's only in its ending"


def best_twin(paths: list[str]) -> str:
    """The copy to read: not a bare header left by a failed conversion, lossless, and the original."""

    def rank(path: str) -> tuple[bool, int, int, str]:
        try:
            hollow = os.stat(path).st_size <= _HEADER_BYTES
        except OSError:
            hollow = True
        return hollow, AUDIO_RANK[path.rpartition(".")[2].lower()], len(path), path

    return min(paths, key=rank)


def _entries(folder: str) -> tuple[tuple[int, int], list[os.DirEntry[str]]]:
    try:
        status = os.stat(folder)
        with os.scandir(folder) as entries:
            return (status.st_dev, status.st_ino), list(entries)
    except OSError as error:
        raise VoxflowError(
            f"{folder}: cannot be listed ({error.strerror}). Check its permissions, or move it out."
        ) from None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _by_stem(names: list[str]) -> dict[str, list[str]]:
    stems: dict[str, list[str]] = {}
    for name in names:
        if stem := audio_stem(name):
            stems.setdefault(as_text(stem), []).append(name)
    return stems
