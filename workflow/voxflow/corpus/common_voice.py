"""Common Voice: for each language, a folder `clips` and tables that name each clip's speaker."""

import os
import re
from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.corpus.manifest import read_rows, unlisted_note
from voxflow.corpus.notes import all_listed
from voxflow.corpus.tree import Tree
from voxflow.corpus.utterance import Corpus, Utterance

_TABLES = (("validated.tsv",), ("train.tsv", "dev.tsv", "test.tsv"), ("other.tsv",))
"""In order of preference. The first holds the second's clips, which are divided by speaker."""
_CLIP = re.compile(r"common_voice_[\w-]+_\d+")


def read(tree: Tree, *, forced: bool) -> Corpus | None:
    """One language or several. A speaker who has one id in two languages is one speaker."""
    languages = [os.path.dirname(folder) for folder in tree.folders if os.path.basename(folder) == "clips"]
    tables = {folder: found for folder in sorted(languages) if (found := _tables(folder, tree))}
    bare = {
        os.path.dirname(r.path)
        for r in tree.recordings
        if _CLIP.fullmatch(r.stem) and r.path.split("/")[-2] == "clips"
    }
    if untold := sorted(folder for folder in bare if os.path.dirname(folder) not in tables):
        raise VoxflowError(
            f"{untold[0]}: holds Common Voice clips, but no table beside the folder says who speaks. "
            "Put the language's validated.tsv there."
        )
    if not tables:
        return None
    utterances: list[Utterance] = []
    notes = []
    for folder, paths in tables.items():
        language = {"language": os.path.basename(folder)} if len(tables) > 1 else {}
        for path in paths:
            own, own_notes = read_rows(path, tree.listings, tree.texts)
            utterances += [replace(u, fields=u.fields | language) for u in own]
            notes += own_notes
    used = [os.path.relpath(path, tree.root) for paths in tables.values() for path in paths]
    elsewhere = {os.path.dirname(r.path) for r in tree.recordings} - {f"{folder}/clips" for folder in tables}
    notes = [
        *all_listed("Took the speakers from Common Voice's tables", used),
        *dict.fromkeys(notes),
        *unlisted_note(utterances, tree.listings, root=tree.root),
        *all_listed(
            "Skipped folders that no table lists", [os.path.relpath(f, tree.root) for f in elsewhere]
        ),
    ]
    return Corpus(tree.root, "Common Voice", utterances, notes=notes)


def _tables(folder: str, tree: Tree) -> list[str]:
    for names in _TABLES:
        paths = filter(None, (tree.listings.find(folder, name) for name in names))
        if found := [path for path in paths if _lists_clips(tree.texts.read(path))]:
            return found
    return []


def _lists_clips(text: str) -> bool:
    """A release may leave a table with only its header."""
    header, _, rows = text[:10_000].partition("\n")
    return "client_id" in header and bool(rows.strip())
