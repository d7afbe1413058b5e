"""A CSV file that lists the recordings."""

import os
import re
from collections import Counter
from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import normal_fields, parse_span, single_spaced
from voxflow.corpus.notes import listed
from voxflow.corpus.table import read_table
from voxflow.corpus.tree import Listings, as_text, audio_stem
from voxflow.corpus.utterance import Corpus, Utterance


def read_manifest(path: str, listings: Listings) -> Corpus:
    """A file that is listed but missing stays in the corpus, so that the audit names it with the rest."""
    table = read_table(path)
    if not table.rows:
        raise VoxflowError(f"{path}: lists no recordings. Add a row for each below the header.")
    root = os.path.dirname(path)
    has_roles = any(row.get("role") for _, row in table.rows)
    respelt: list[str] = []

    def resolve(written: str) -> str:
        joined = os.path.normpath(os.path.join(root, os.path.expanduser(written.replace("\\", "/"))))
        found = listings.locate(joined) or joined
        if found != joined and os.path.basename(found).isascii():
            respelt.append(written)
        return found

    utterances = []
    lines: dict[tuple[str, tuple[float, float] | None], int] = {}
    for number, row in table.rows:
        where = f"{path}, line {number}"
        for column in ("path", "speaker", "role") if has_roles else ("path", "speaker"):
            if not row[column]:
                raise VoxflowError(f"{where}: the {column} is blank. Fill it in, or remove the row.")
        if re.match(r"[A-Za-z]:[\\/]|\w+://", row["path"]):
            raise VoxflowError(
                f"{where}: {row['path']} is not a path on this computer. Write it relative to the manifest."
            )
        audio, speaker = resolve(row.pop("path")), single_spaced(row.pop("speaker"))
        span_s = _span(row.pop("start_s", ""), row.pop("end_s", ""), table.delimiter, where)
        if (earlier := lines.setdefault((audio, span_s), number)) != number:
            raise VoxflowError(f"{where}: {audio} is already listed on line {earlier}. Remove one row.")
        labels, words_file, words = (
            row.pop(key, "") for key in ("label_path", "transcript_path", "transcript")
        )
        utterances.append(
            Utterance(
                speaker=speaker,
                name=_name(audio.removeprefix(root + "/"), speaker, row.get("session", ""))
                + _stretch(span_s),
                path=audio,
                span_s=span_s,
                label_path=resolve(labels) if labels else None,
                transcript_path=resolve(words_file) if words_file else None,
                transcript=words or None,
                fields=normal_fields(row, where=where),
            )
        )
    notes = [
        *table.notes,
        *listed("Found files whose letter case differs from the manifest's", respelt),
        *listed(
            "Left out audio that lies beside listed files but is not listed",
            _unlisted(utterances, listings, root),
        ),
    ]
    return Corpus(root, f"manifest ({os.path.basename(path)})", _distinct(utterances), notes=notes)


def _span(start: str, end: str, delimiter: str, where: str) -> tuple[float, float] | None:
    if not start and not end:
        return None
    for time in (start, end):
        if delimiter == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", time):
            raise VoxflowError(
                f"{where}: the comma in {time} may mark thousands or decimals. Write the seconds as 1234.5."
            )
    return parse_span(start, end, where=where)


def _stretch(span_s: tuple[float, float] | None) -> str:
    return f"_{span_s[0]:.12g}-{span_s[1]:.12g}" if span_s else ""


def _name(relative: str, speaker: str, session: str) -> str:
    """The path below the speaker's folder, as the folder layouts name it; else the file's own name."""
    *folders, file = as_text(relative).split("/")
    below = folders[len(folders) - folders[::-1].index(speaker) :] if speaker in folders else []
    if session and session not in below:
        below.insert(0, session)
    return "/".join([*below, audio_stem(file) or file])


def _distinct(utterances: list[Utterance]) -> list[Utterance]:
    """Where a speaker's names collide, use as much of the path as differs."""
    counts = Counter(utterance.id for utterance in utterances)
    groups: dict[tuple[str, str], list[str]] = {}
    for utterance in utterances:
        if counts[utterance.id] > 1:
            groups.setdefault(utterance.id, []).append(os.path.dirname(utterance.path))
    shared = {key: os.path.commonpath(folders) for key, folders in groups.items()}
    return [
        replace(u, name=os.path.relpath(u.path, shared[u.id]) + _stretch(u.span_s)) if u.id in shared else u
        for u in utterances
    ]


def _unlisted(utterances: list[Utterance], listings: Listings, root: str) -> list[str]:
    paths = {utterance.path for utterance in utterances}
    return [
        f"{folder}/{name}".removeprefix(root + "/")
        for folder in {path.rpartition("/")[0] for path in paths}
        for name in listings.of(folder)[0]
        if name[0] != "." and audio_stem(name) and f"{folder}/{name}" not in paths
    ]
