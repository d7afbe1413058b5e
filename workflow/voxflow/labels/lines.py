"""Formats with one label a line: TIMIT's .PHN, HTK, Festival and Audacity."""

import re
from collections.abc import Iterable

from voxflow.base.errors import VoxflowError
from voxflow.labels.intervals import Row

HTK_TICKS_PER_S = 10_000_000
_MAX_TIME = 1e15
_FESTIVAL_HEADER_END = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)
_AUDACITY_LINE = re.compile(r"\s*\d+[.,]\d+\t\d+[.,]\d+(\t|$)", re.MULTILINE)
_TIMED_LINE = re.compile(
    r"^[ \t]*\d[\d.,e+-]*[ \t]+\d[\d.,e+-]*[ \t]+[^\s\d]\S*([ \t]+-?\d.*)?[ \t]*$", re.MULTILINE
)


def is_audacity(text: str) -> bool:
    return bool(_AUDACITY_LINE.match(text))


def holds_labels(text: str, *, suffix: str) -> bool:
    """Whether a `.lab` or `.txt` file has timed labels; both suffixes are also used for transcripts."""
    if is_audacity(text) or text.lstrip().startswith(("File type", "#!MLF!#")):
        return True
    timed_lines = len(_TIMED_LINE.findall(text, 0, 4096))
    # A single timed line in a .txt file is TIMIT's way to write a transcript.
    return timed_lines >= (2 if suffix == ".txt" else 1)


def parse_time(word: str, *, path: str, line: int) -> float:
    """A finite number, with a decimal point or, as Audacity writes in some locales, a decimal comma."""
    if "," in word and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", word):
        raise VoxflowError(
            f"{path}, line {line}: the comma in {word[:40]} may mark thousands or decimals. "
            "Write times as 7812 or 7.812."
        )
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        value = _MAX_TIME
    if not abs(value) < _MAX_TIME:
        raise VoxflowError(f"{path}, line {line}: {word[:40]!r} is not a time. Correct or remove the line.")
    return value


def parse_lines(text: str, *, path: str, label_rate: int) -> list[Row]:
    """Rows in seconds from a file in any of the line formats."""
    lines = list(enumerate(text.split("\n"), 1))
    if header := _FESTIVAL_HEADER_END.search(text):
        return _festival(lines[text.count("\n", 0, header.end()) + 1 :], path=path)
    return parse_start_end(lines, path=path, label_rate=label_rate)


def parse_start_end(lines: Iterable[tuple[int, str]], *, path: str, label_rate: int) -> list[Row]:
    """Rows in seconds from numbered `start end symbol` lines in samples, HTK ticks or seconds."""
    rows: list[Row] = []
    decimals = False
    for number, line in lines:
        words = line.split()
        if len(words) == 3 and len(line) < 30 and words[0].isdecimal() and words[1].isdecimal():
            rows.append((float(words[0]), float(words[1]), words[2].strip('"'), number))  # Nearly every line.
            continue
        if not words or words[0] == "\\":  # Audacity's frequency range for the label above
            continue
        if words == ["///"]:  # HTK: alternatives to the best labelling follow
            break
        if line.rstrip().count("\t") <= 2 and _AUDACITY_LINE.match(
            line
        ):  # the label may be empty or hold spaces
            words[2:] = [" ".join(words[2:])]
        if len(words) < 3:
            raise VoxflowError(
                f"{path}, line {number}: expected a start, an end and a phone, separated by spaces or tabs, "
                f"but found {line.strip()[:60]!r}. Correct or remove the line."
            )
        if words[0].isdecimal() and words[1].isdecimal() and len(words[0]) + len(words[1]) < 30:
            start, end = float(words[0]), float(words[1])
        else:
            start, end = (parse_time(word, path=path, line=number) for word in words[:2])
            decimals = True
        rows.append((start, end, _symbol(words[2:], path=path, line=number), number))
    per_s = _units_per_second(rows, decimals=decimals, path=path, label_rate=label_rate)
    return [(start / per_s, end / per_s, symbol, number) for start, end, symbol, number in rows]


def _symbol(words: list[str], *, path: str, line: int) -> str:
    """HTK may put a score and a word after the phone; a further time means that two lines ran together."""
    if len(words) > 3 and words[1].isdecimal() and words[2].isdecimal():
        raise VoxflowError(f"{path}, line {line}: holds more than one label. Put each on a line of its own.")
    return words[0].strip('"')


def _units_per_second(rows: list[Row], *, decimals: bool, path: str, label_rate: int) -> int:
    """A phone lasts about 0.1 s, 1,000 samples or 1,000,000 HTK ticks, so its length tells the unit."""
    lengths = sorted(end - start for start, end, _, _ in rows if end > start)
    typical = lengths[(len(lengths) - 1) // 2] if lengths else 0
    if decimals and typical < 20:
        return 1
    # A .PHN file may mark a few long stretches, which are no reason to doubt its suffix.
    if path.lower().endswith(".phn") and (len(rows) < 5 or any(row[1] % 1000 for row in rows[:-1])):
        return label_rate
    return HTK_TICKS_PER_S if typical >= 50_000 else label_rate


def _festival(lines: list[tuple[int, str]], *, path: str) -> list[Row]:
    rows: list[Row] = []
    for number, line in lines:
        if not (words := line.split()):
            continue
        if len(words) < 3:
            raise VoxflowError(
                f"{path}, line {number}: expected Festival's end time, colour and phone, "
                f"but found {line.strip()[:60]!r}. Correct or remove the line."
            )
        end = parse_time(words[0], path=path, line=number)
        rows.append((rows[-1][1] if rows else 0.0, end, words[2], number))
    return rows
