"""Files that label many utterances: Kaldi's CTM and HTK's master label file."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache

from voxflow.base.errors import VoxflowError
from voxflow.base.text import read_text
from voxflow.labels.intervals import Row
from voxflow.labels.lines import parse_start_end, parse_time
from voxflow.labels.matching import EntryIndex

_CTM_START = re.compile(
    r"(?:\s*+;;.*\n)*+\s*+\S++[ \t]++(?:\d|[AB])[ \t]++\d[\d.,e-]*+[ \t]++\d[\d.,e-]*+[ \t]++\S"
)

Lines = list[tuple[int, str]]


@dataclass(frozen=True, slots=True)
class Archive:
    """Numbered lines by entry. They are parsed on demand, so a bad line costs only its own utterance."""

    path: str
    entries: dict[str, Lines]
    index: EntryIndex
    is_mlf: bool

    def rows(self, entry: str, *, label_rate: int, channel: int | None) -> list[Row]:
        """The entry's rows in seconds. Where a CTM labels several channels of it, those of `channel`."""
        if self.is_mlf:
            return parse_start_end(self.entries[entry], path=self.path, label_rate=label_rate)
        lines = [(number, line.split()) for number, line in self.entries[entry]]
        sides = {words[1] for _, words in lines}
        if channel and len(sides) > 1:
            own = (str(channel - 1 if "0" in sides else channel), {1: "A", 2: "B"}.get(channel))
            lines = [(number, words) for number, words in lines if words[1] in own]
        return [self._ctm_row(number, words) for number, words in lines]

    def _ctm_row(self, number: int, words: list[str]) -> Row:
        start, length = (parse_time(word, path=self.path, line=number) for word in words[2:4])
        symbol = words[4]
        if symbol.isdecimal():
            table = phone_table_beside(self.path)
            symbol = _phone_table(table, _version(table)).get(symbol, "")
            if not symbol:
                raise VoxflowError(
                    f"{self.path}, line {number}: the phone is given as the number {words[4]}. "
                    "Put the model's phones.txt, which names that number, beside this file."
                )
        return start, round(start + length, 9), symbol, number


def phone_table_beside(archive: str) -> str:
    """The file from which Kaldi's phone numbers take their names. It need not exist."""
    return os.path.join(os.path.dirname(archive), "phones.txt")


def is_archive(text: str) -> bool:
    return text.lstrip().startswith("#!MLF!#") or bool(_CTM_START.match(text))


def has_archive_suffix(path: str) -> bool:
    return path.lower().endswith((".ctm", ".mlf"))


def read_archive(path: str, *, encoding: str) -> Archive:
    """Read once a process, and again only if the file changes."""
    return _read_archive(path, encoding, _version(path))


def _version(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=8)
def _read_archive(path: str, encoding: str, version: object) -> Archive:
    numbered = enumerate(read_text(path, encoding=encoding).split("\n"), 1)
    lines = [(number, text) for number, line in numbered if (text := line.strip())]
    is_mlf = bool(lines) and lines[0][1] == "#!MLF!#"
    entries = _mlf_entries(lines, path) if is_mlf else _ctm_entries(lines, path)
    return Archive(path, entries, EntryIndex(entries), is_mlf)


@lru_cache(maxsize=8)
def _phone_table(path: str, version: object) -> dict[str, str]:
    rows = [line.split() for line in read_text(path).split("\n")] if version else []
    return {row[1]: row[0] for row in rows if len(row) == 2}


def _ctm_entries(lines: Lines, path: str) -> dict[str, Lines]:
    entries: dict[str, Lines] = {}
    for number, line in lines:
        if line.startswith(";;"):
            continue
        words = line.split(None, 4)
        if len(words) < 5:
            raise VoxflowError(
                f"{path}, line {number}: expected a CTM line (utterance, channel, start, duration, phone) "
                f"but found {line[:60]!r}. Correct or remove the line; an MLF must start with #!MLF!#."
            )
        entries.setdefault(words[0], []).append((number, line))
    return entries


def _mlf_entries(lines: Lines, path: str) -> dict[str, Lines]:
    entries: dict[str, Lines] = {}
    current: Lines | None = None
    for number, line in lines:
        if current is None:
            if line == "#!MLF!#":
                continue
            if not re.fullmatch(r'"[^"]+"', line):
                raise VoxflowError(
                    f'{path}, line {number}: expected a file name in quotes, such as "*/sa1.lab", '
                    f"but found {line[:60]!r}. Correct the line."
                )
            name = os.path.splitext(line[1:-1])[0].removeprefix("*/")
            if name in entries:
                raise VoxflowError(
                    f"{path}, line {number}: {line} comes twice. Put the speaker's folder in each name."
                )
            current = entries[name] = []
        elif line == ".":
            current = None
        else:
            current.append((number, line))
    if current is not None:
        raise VoxflowError(
            f"{path}, line {lines[-1][0]}: the file is cut short: its last entry has no closing full stop. "
            "Restore the file."
        )
    return entries
