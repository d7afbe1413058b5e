"""Kaldi data folders: `wav.scp` and `utt2spk`, with `segments`, `text` and `spk2gender` if present."""

import math
import os
import re
from collections import Counter

from voxflow.base.errors import VoxflowError
from voxflow.corpus.commands import Decoding, understand
from voxflow.corpus.fields import channel_of, normal_fields, parse_seconds, parse_span
from voxflow.corpus.notes import all_listed, listed
from voxflow.corpus.parts import join_parts
from voxflow.corpus.texts import Texts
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
            parts[name], own_notes = _read_folder(folder, tree)
            notes += own_notes
    deeper = [tree.relative(folder) for folder in folders if len(tree.folders[folder]) > depth]
    utterances, part_notes = join_parts(parts) if len(parts) > 1 else (next(iter(parts.values())), [])
    notes += part_notes + all_listed("Skipped Kaldi data folders further down", deeper)
    return Corpus(tree.root, "Kaldi data folder", utterances, notes=notes)


def read_entries(path: str | None, texts: Texts) -> Entries:
    """A table of `key rest of the line`; empty if there is no file."""
    entries: Entries = {}
    for number, line in enumerate(texts.read(path).split("\n") if path else [], 1):
        if words := line.split(None, 1):
            where = f"{path}, line {number}"
            if words[0] in entries:
                raise VoxflowError(f"{where}: {words[0][:60]} is listed twice. Remove one of the lines.")
            entries[words[0]] = ("".join(words[1:]).strip(), where)
    return entries


def _read_folder(folder: str, tree: Tree) -> tuple[list[Utterance], list[str]]:
    recordings, speakers, segments, words, sexes, sides = (
        read_entries(tree.listings.find(folder, name), tree.texts)
        for name in ("wav.scp", "utt2spk", "segments", "text", "spk2gender", "reco2file_and_channel")
    )
    if not speakers:
        raise VoxflowError(
            f"{folder}: utt2spk is missing or empty. Give it a line `utterance speaker` for each utterance."
        )
    sources = _with_sides(
        {key: _source(*own, folder, tree.listings) for key, own in recordings.items()}, sides
    )
    utterances = []
    for name, (speaker, where) in speakers.items():
        if len(speaker.split()) != 1:
            raise VoxflowError(f"{where}: expected an utterance and one speaker. Correct or remove the line.")
        recording, span_s, channel = name, None, None
        if segments:
            if name not in segments:
                raise VoxflowError(f"{where}: {name} is not in segments. Add it there, or remove this line.")
            rest, where = segments[name]
            recording, span_s, channel = _segment(rest, where)
        if recording not in sources:
            raise VoxflowError(f"{where}: {recording} is not in wav.scp. Add it there, or remove this line.")
        source = sources[recording]
        if source.channel or source.mixed:
            if channel not in (None, 1):
                raise VoxflowError(f"{where}: wav.scp gives {recording} one channel. Remove the fifth field.")
            channel = source.channel
        fields = {"session": recording if segments else "", "sex": sexes.get(speaker, ("", ""))[0]}
        utterances.append(
            Utterance(
                speaker,
                name,
                source.path,
                span_s,
                transcript=words.get(name, ("", ""))[0] or None,
                fields=normal_fields(fields, where=where),
                channel=channel,
            )
        )
    own = os.path.basename(folder)
    unused = [key for key in segments or recordings if key not in speakers]
    resampled = [key for key, source in sources.items() if source.resampled]
    return utterances, [
        *listed(f"Left out entries that have no speaker in {own}/utt2spk", unused),
        *listed(f"Kept the sample rate of files that a command in {own}/wav.scp would resample", resampled),
    ]


def _segment(line: str, where: str) -> tuple[str, tuple[float, float] | None, int | None]:
    """The recording, the stretch and the channel. Kaldi counts channels from 0, and ends a file at -1."""
    match = re.fullmatch(r"(\S+)\s+(\S+)\s+(\S+)(?:\s+([0-9]{1,3}|[AB]))?", line)
    if match is None:
        raise VoxflowError(
            f"{where}: expected an utterance, a recording, a start, an end and perhaps a channel. Correct it."
        )
    recording, start, end, side = match.groups()
    channel = None if side is None else int(side) + 1 if side.isdecimal() else channel_of(side)
    if not re.fullmatch(r"-1([.,]0*)?", end):
        return recording, parse_span(start, end, where=where), channel
    start_s = parse_seconds(start, where=where)
    return recording, (start_s, math.inf) if start_s else None, channel


def _source(written: str, where: str, folder: str, listings: Listings) -> Decoding:
    source = understand(written, where=where) if written.endswith("|") else Decoding(written.strip('"'))
    if source.path in ("", "-") or re.search(r"^\||\.ark:\d+$", source.path):
        raise VoxflowError(
            f"{where}: {written[:80]!r} is not the path of an audio file. "
            "Give the file's own path: SPHERE and FLAC need no conversion."
        )
    path = source.path.replace("\\", "/")
    # Kaldi's relative paths start at the recipe's folder, usually two above the data folder.
    guesses = [os.path.normpath(os.path.join(folder, "../" * up, path)) for up in range(4)]
    return source._replace(path=next(filter(None, map(listings.locate, guesses)), guesses[0]))


def _with_sides(sources: dict[str, Decoding], sides: Entries) -> dict[str, Decoding]:
    """The sides in `reco2file_and_channel` count only where nothing else tells two recordings apart."""
    counts = Counter(sources.values())
    return {
        key: source._replace(channel=channel_of(sides[key][0][-1:]) or None)
        if key in sides and counts[source] > 1 and not (source.channel or source.mixed)
        else source
        for key, source in sources.items()
    }
