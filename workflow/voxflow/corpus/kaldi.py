"""Kaldi data folders: `wav.scp` and `utt2spk`, with `segments`, `text` and `spk2gender` if present."""

import os
import re

from voxflow.base.errors import VoxflowError
from voxflow.base.text import read_text
from voxflow.corpus.fields import normal_fields, parse_span
from voxflow.corpus.folders import join_parts
from voxflow.corpus.notes import listed
from voxflow.corpus.tree import Listings, Tree
from voxflow.corpus.utterance import Corpus, Utterance

Entries = dict[str, tuple[str, str]]
"""By key: the rest of the line, and the file and line number in words."""


def read(tree: Tree, *, forced: bool) -> Corpus | None:
    """The topmost data folder, or several side by side such as `train/` and `test/`."""
    folders = [os.path.dirname(path) for path in tree.named("wav.scp")]
    if not folders:
        return None
    depth = min(len(tree.folders[folder]) for folder in folders)
    parts, notes = {}, []
    for folder in sorted(folders):
        if len(tree.folders[folder]) == depth:
            name = os.path.basename(folder)
            if name in parts:
                raise VoxflowError(
                    f"{tree.root}: holds several Kaldi data folders named {name}. Point at one."
                )
            parts[name], unused = _read_folder(folder, tree.listings)
            notes += listed(f"Left out entries that {name}/utt2spk gives no speaker", unused)
    deeper = [tree.relative(folder) for folder in folders if len(tree.folders[folder]) > depth]
    utterances, part_notes = join_parts(parts) if len(parts) > 1 else (next(iter(parts.values())), [])
    notes += part_notes + listed("Skipped Kaldi data folders further down", deeper)
    return Corpus(tree.root, "Kaldi data folder", utterances, notes=notes)


def read_entries(path: str | None) -> Entries:
    """A table of `key rest of the line`; empty if there is no file."""
    entries: Entries = {}
    for number, line in enumerate(read_text(path).split("\n") if path else [], 1):
        if words := line.split(None, 1):
            where = f"{path}, line {number}"
            if words[0] in entries:
                raise VoxflowError(f"{where}: {words[0][:60]} is listed twice. Remove one of the lines.")
            entries[words[0]] = ("".join(words[1:]).strip(), where)
    return entries


def _read_folder(folder: str, listings: Listings) -> tuple[list[Utterance], list[str]]:
    recordings, speakers, segments, words, sexes = (
        read_entries(listings.find(folder, name))
        for name in ("wav.scp", "utt2spk", "segments", "text", "spk2gender")
    )
    if not speakers:
        raise VoxflowError(
            f"{folder}: utt2spk is missing or empty. Give it a line `utterance speaker` for each utterance."
        )
    paths = {key: _audio_path(*entry, folder, listings) for key, entry in recordings.items()}
    utterances = []
    for name, (speaker, where) in speakers.items():
        if len(speaker.split()) != 1:
            raise VoxflowError(f"{where}: expected an utterance and one speaker. Correct or remove the line.")
        recording, span_s = name, None
        if segments:
            if name not in segments:
                raise VoxflowError(f"{where}: {name} is not in segments. Add it there, or remove this line.")
            rest, where = segments[name]
            if len(cells := rest.split()) != 3:
                raise VoxflowError(
                    f"{where}: expected an utterance, a recording, a start and an end. Correct it."
                )
            recording = cells[0]
            whole = re.fullmatch(r"0(\.0*)? -1(\.0*)?", " ".join(cells[1:]))
            span_s = None if whole else parse_span(cells[1], cells[2], where=where)
        if recording not in paths:
            raise VoxflowError(f"{where}: {recording} is not in wav.scp. Add it there, or remove this line.")
        fields = {"session": recording if segments else "", "sex": sexes.get(speaker, ("", ""))[0]}
        utterances.append(
            Utterance(
                speaker,
                name,
                paths[recording],
                span_s,
                transcript=words.get(name, ("", ""))[0] or None,
                fields=normal_fields(fields, where=where),
            )
        )
    return utterances, [key for key in segments or recordings if key not in speakers]


def _audio_path(written: str, where: str, folder: str, listings: Listings) -> str:
    if not written or written == "-" or "|" in (written[0], written[-1]) or re.search(r"\.ark:\d+$", written):
        raise VoxflowError(
            f"{where}: {written[:80]!r} is not the path of an audio file, and commands are never run. "
            "Give the file's own path: SPHERE and FLAC need no conversion."
        )
    written = written.strip('"').replace("\\", "/")
    # Kaldi's relative paths start at the recipe's folder, usually two above the data folder.
    guesses = [os.path.normpath(os.path.join(folder, "../" * up, written)) for up in range(4)]
    return next((found for guess in guesses if (found := listings.locate(guess))), guesses[0])
