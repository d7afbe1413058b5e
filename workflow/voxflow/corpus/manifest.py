"""A CSV file that lists the recordings."""

import os
import re
from collections import Counter
from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import channel_of, normal_fields, single_spaced
from voxflow.corpus.notes import listed
from voxflow.corpus.role_column import settle_roles
from voxflow.corpus.table import Table, read_table
from voxflow.corpus.texts import Texts
from voxflow.corpus.time_columns import time_columns
from voxflow.corpus.tree import Listings, as_text, audio_stem
from voxflow.corpus.utterance import Corpus, Utterance, files_of_several_channels

_CHANNEL_COLUMNS = ("channel", "chan", "ch", "channel_id", "channel_number")
_COMMON_VOICE_COLUMNS = {"sentence": "transcript", "sentence_id": "text", "gender": "sex"}


def read_manifest(path: str, listings: Listings, texts: Texts) -> Corpus:
    """A file that is listed but missing stays in the corpus, so that the audit names it with the rest."""
    root = os.path.dirname(path)
    utterances, notes = read_rows(path, listings, texts)
    notes += unlisted_note(utterances, listings, root=root)
    return Corpus(root, f"manifest ({os.path.basename(path)})", utterances, notes=notes)


def read_rows(path: str, listings: Listings, texts: Texts) -> tuple[list[Utterance], list[str]]:
    """The utterances of one table, and notes on how it was read."""
    table = read_table(path, texts)
    if not table.rows:
        raise VoxflowError(f"{path}: lists no recordings. Add a row for each below the header.")
    root = os.path.dirname(path)
    if table.is_common_voice:
        _from_common_voice(table, has_clips=listings.find(root, "clips") is not None)
    times, channel_column = time_columns(table), _channel_column(table)
    settle_roles(table)
    required = ("path", "speaker", "role") if table.values("role") else ("path", "speaker")
    respelt: list[str] = []

    def resolve(written: str) -> str:
        joined = os.path.normpath(os.path.join(root, os.path.expanduser(written.replace("\\", "/"))))
        found = listings.locate(joined) or joined
        if found != joined and os.path.basename(found).isascii():
            respelt.append(written)
        return found

    utterances = []
    lines: dict[tuple[str, tuple[float, float] | None, int | None], int] = {}
    for number, row in table.rows:
        where = f"{path}, line {number}"
        for column in required:
            if not row[column]:
                raise VoxflowError(f"{where}: the {column} is blank. Fill it in, or remove the row.")
        if re.match(r"[A-Za-z]:[\\/]|\w+://", row["path"]):
            raise VoxflowError(
                f"{where}: {row['path']} is not a path on this computer. Write it relative to the manifest."
            )
        audio, speaker = resolve(row.pop("path")), single_spaced(row.pop("speaker"))
        span_s = times.take_span(row, delimiter=table.delimiter, where=where)
        channel = _channel(row.pop(channel_column, ""), where)
        if (earlier := lines.setdefault((audio, span_s, channel), number)) != number:
            raise VoxflowError(
                f"{where}: {audio} is already listed on line {earlier}. Remove one row, or tell the two "
                "apart by the columns start_s and end_s or by a column channel."
            )
        labels, words_file, words = (
            row.pop(key, "") for key in ("label_path", "transcript_path", "transcript")
        )
        utterances.append(
            Utterance(
                speaker=speaker,
                name=_name(audio.removeprefix(root + "/"), speaker, row.get("session", "")),
                path=audio,
                span_s=span_s,
                label_path=resolve(labels) if labels else None,
                transcript_path=resolve(words_file) if words_file else None,
                transcript=words or None,
                fields=normal_fields(row, where=where),
                channel=channel,
            )
        )
    notes = table.notes + listed("Found files whose letter case differs from the manifest's", respelt)
    return _distinct(utterances), notes


def _from_common_voice(table: Table, *, has_clips: bool) -> None:
    """Its paths start in `clips`, and in its first releases they have no suffix."""
    names = {old: new for old, new in _COMMON_VOICE_COLUMNS.items() if new not in table.columns}
    kept = [column for column in table.columns if not column.endswith("_votes")]
    table.columns = [names.get(column, column) for column in kept]
    table.rows = [(number, {names.get(c, c): row[c] for c in kept}) for number, row in table.rows]
    for _, row in table.rows:
        if has_clips and row["path"] and not re.search(r"[/\\]", row["path"]):
            row["path"] = f"clips/{row['path']}" if "." in row["path"] else f"clips/{row['path']}.mp3"
    table.notes.append("Read the column client_id as the speaker.")


def _channel_column(table: Table) -> str:
    """A column of words such as `telephone` and `studio` names no channel of a file, and is metadata."""
    for column in _CHANNEL_COLUMNS:
        if any(channel_of(value) is not None for value in table.values(column)):
            if column != "channel":
                table.notes.append(f"Read the column {column} as the channel of the file.")
            return column
    return ""


def _channel(text: str, where: str) -> int | None:
    channel = channel_of(text)
    if text and not channel:
        raise VoxflowError(
            f"{where}: the channel is {text[:40]!r}. Count channels from 1, or write A, B, left or right. "
            "If the column does not choose a channel of the file, rename it."
        )
    return channel


def _name(relative: str, speaker: str, session: str) -> str:
    """The path below the speaker's folder, as the folder layouts name it; else the file's own name."""
    *folders, file = as_text(relative).split("/")
    below = folders[len(folders) - folders[::-1].index(speaker) :] if speaker in folders else []
    if session and session not in below:
        below.insert(0, session)
    return "/".join([*below, audio_stem(file) or file])


def _distinct(utterances: list[Utterance]) -> list[Utterance]:
    """Add stretch and channel to the names. Where names collide, use as much of the path as differs."""
    divided = files_of_several_channels(utterances)

    def ending(u: Utterance) -> str:
        stretch = f"_{u.span_s[0]:.12g}-{u.span_s[1]:.12g}" if u.span_s else ""
        return f"{stretch}_ch{u.channel}" if u.channel and u.path in divided else stretch

    utterances = [replace(u, name=u.name + end) if (end := ending(u)) else u for u in utterances]
    counts = Counter(utterance.id for utterance in utterances)
    groups: dict[tuple[str, str], list[str]] = {}
    for utterance in utterances:
        if counts[utterance.id] > 1:
            groups.setdefault(utterance.id, []).append(os.path.dirname(utterance.path))
    shared = {key: os.path.commonpath(folders) for key, folders in groups.items()}
    return [
        replace(u, name=os.path.relpath(u.path, shared[u.id]) + ending(u)) if u.id in shared else u
        for u in utterances
    ]


def unlisted_note(utterances: list[Utterance], listings: Listings, *, root: str) -> list[str]:
    paths = {utterance.path for utterance in utterances}
    unlisted = [
        f"{folder}/{name}".removeprefix(root + "/")
        for folder in {path.rpartition("/")[0] for path in paths}
        for name in listings.of(folder)[0]
        if name[0] != "." and audio_stem(name) and f"{folder}/{name}" not in paths
    ]
    return listed("Left out audio that lies beside listed files but is not listed", unlisted)
