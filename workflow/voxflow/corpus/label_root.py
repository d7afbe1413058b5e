"""Labels that are kept apart from the audio: in a folder of their own, or in CTM and MLF files."""

import os
import re
from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.corpus.sidecars import LABEL_SUFFIXES, SHARED_SUFFIXES, is_label_file
from voxflow.corpus.texts import Texts
from voxflow.corpus.tree import Listings, audio_stem, scan
from voxflow.corpus.utterance import Utterance
from voxflow.labels.archives import has_archive_suffix, read_archive
from voxflow.labels.matching import EntryIndex


def attach_label_root(
    utterances: list[Utterance], label_root: str, listings: Listings, texts: Texts
) -> list[Utterance]:
    """The utterances with labels from `label_root` alone."""
    root = os.path.abspath(os.path.expanduser(label_root))
    if not os.path.exists(root):
        raise VoxflowError(f"{root}: does not exist. Correct corpus.label_root.")
    files = _folder_entries(root, listings, texts) if os.path.isdir(root) else archive_entries([root], texts)
    attached = attach(utterances, files)
    if not any(utterance.label_path for utterance in attached):
        if cut := [entry for entry in files if re.search(r"[._]part\d+-\d+(~\w+)?$", entry)]:
            raise VoxflowError(
                f"{root}: {min(cut)} labels only a part of a recording, which a split by time cut. "
                "Make the automatic labels again with a split that keeps recordings whole."
            )
        example = utterances[0]
        raise VoxflowError(
            f"{root}: holds no labels for any recording{f'; it has {min(files)}' if files else ''}. "
            f"Name them as {example.speaker}/{example.name}, or correct corpus.label_root."
        )
    return attached


def archive_entries(paths: list[str], texts: Texts) -> dict[str, str]:
    """The file that holds each entry of these CTM or MLF files."""
    files: dict[str, str] = {}
    for path in paths:
        for entry in read_archive(path, encoding=texts.encoding).entries:
            if files.setdefault(entry, path) != path:
                raise VoxflowError(
                    f"{path}: labels {entry}, and so does {files[entry]}. Set corpus.label_root to one file."
                )
    return files


def attach(utterances: list[Utterance], files: dict[str, str]) -> list[Utterance]:
    """Give each utterance the file of the entry that names it best. Two recordings never share an entry."""
    index = EntryIndex(files)
    claims: dict[str, list[tuple[bool, int]]] = {}
    for position, utterance in enumerate(utterances):
        entries, named = index.find(speaker=utterance.speaker, name=utterance.name, audio_path=utterance.path)
        if len(entries) > 1:
            raise VoxflowError(
                f"{utterance.path}: its labels could be {entries[0]} or {entries[1]} ({files[entries[1]]}). "
                "Remove one, or point corpus.label_root at one copy."
            )
        if entries:
            claims.setdefault(entries[0], []).append((named, position))
    chosen: dict[int, str] = {}
    for entry, claimants in claims.items():
        best = max(claimants)[0]
        positions = [position for named, position in claimants if named == best]
        # One sentence through several handsets is still one labelling.
        owners = {
            (u.speaker, u.fields.get("text", u.path)): u.path for u in (utterances[i] for i in positions)
        }
        if len(set(owners.values())) > 1:
            first, second = sorted(set(owners.values()))[:2]
            raise VoxflowError(
                f"{files[entry]}: the labels named {entry} fit both {first} and {second}. "
                "Put the speaker before the name, as speaker_name or speaker/name."
            )
        chosen |= dict.fromkeys(positions, files[entry])
    return [replace(utterance, label_path=chosen.get(i)) for i, utterance in enumerate(utterances)]


def _folder_entries(root: str, listings: Listings, texts: Texts) -> dict[str, str]:
    tree = scan(root, listings)
    files: dict[str, str] = {}
    archives = []
    for suffix in LABEL_SUFFIXES + SHARED_SUFFIXES:
        for path in tree.ending(suffix.lower()):
            entry = tree.relative(path)[: -len(suffix)]
            entry = audio_stem(entry) or entry
            if has_archive_suffix(path):
                archives.append(path)
            elif entry not in files and (suffix in LABEL_SUFFIXES or is_label_file(path, texts)):
                files[entry] = path
    return files or archive_entries(archives, texts)
