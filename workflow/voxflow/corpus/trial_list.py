"""A list of verification trials, in VoxCeleb's form, in Kaldi's, or as a table with a header."""

import csv
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Ints
from voxflow.base.errors import VoxflowError
from voxflow.corpus.table import sheet_text
from voxflow.corpus.texts import Texts

MOST_TRIALS = 10_000_000
TARGET, NON_TARGET, UNLABELLED = 1, 0, -1
_LABELS = (
    dict.fromkeys(("1", "1.0", "target", "tgt", "true", "yes", "same", "genuine"), TARGET)
    | dict.fromkeys(("0", "0.0", "nontarget", "non-target", "non_target", "imp", "false"), NON_TARGET)
    | dict.fromkeys(("no", "different", "impostor", "imposter"), NON_TARGET)
    | {"": UNLABELLED}
)
_HEADINGS = (
    re.compile(r"(enroll?(ment)?|model|reference)(id|path|file|utt|wav)?"),
    re.compile(r"(test|segment|probe)(id|path|file|utt|wav)?"),
    re.compile(r"label.*|(is)?(target(type)?|same(speaker)?)|key|truth"),
)
_DELIMITERS = ",;|\t "
_TITLE_LINES = 50
_FORMS = (
    "Write each trial as `1 a.wav b.wav`, as `a b target`, or without a label as `a.wav b.wav`; or start a "
    "CSV file with the line `enroll,test,label`. Put quotes around a name with a space."
)


@dataclass(frozen=True, slots=True)
class TrialList:
    """The arrays have one entry for each trial, in the order of the file."""

    path: str
    names: list[str]
    """As the list spells them."""
    enroll: Ints
    test: Ints
    """Like `enroll`, places in `names`."""
    labels: Ints
    lines: Ints

    def fault(self, trials: Ints, problem: str) -> VoxflowError:
        """For the first of these trials, with the lines of the next few."""
        first, *others = self.lines[trials[:6]].tolist()
        listed = ", ".join(map(str, others)) + (f" and {len(trials) - 6:,} more" if len(trials) > 6 else "")
        also = f" The same kind of fault is on line{'s' if len(others) > 1 else ''} {listed}."
        return VoxflowError(f"{self.path}, line {first}: {problem}{also if others else ''}")


class _Form(NamedTuple):
    delimiter: str
    columns: tuple[int, ...]
    """Of the enrolment side, the test side and, if there is one, the label."""
    width: int
    header: list[str]
    first_line: int = 1


def _cells(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True))
    else:
        blank = delimiter == " " or (delimiter == "\t" and "\t" not in line)
        cells = line.split(None if blank else delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that hold something, with their numbers."""
    lines = enumerate((match[0] for match in re.finditer(r"(?m)^.*", text)), 1)
    return ((number, line) for number, line in lines if line.strip(_DELIMITERS + '"')[:1] not in ("", "#"))


def _refuse_hidden_labels(path: str, header: list[str], first_row: list[str], used: tuple[int, ...]) -> None:
    for k, (name, cell) in enumerate(zip(header, first_row, strict=False)):
        if k not in used and cell and cell.casefold() in _LABELS:
            raise VoxflowError(
                f"{path}: the column `{name}` may hold the labels. If it does, name it `label`. If not, add "
                "an empty column `label`."
            )


def _headed_form(path: str, top: list[tuple[int, str]]) -> _Form | None:
    for place, (number, line) in enumerate(top, 1):
        for delimiter in _DELIMITERS:
            header = _cells(line, delimiter)
            words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
            found = [[k for k, word in enumerate(words) if own.fullmatch(word)] for own in _HEADINGS]
            if found[0] and found[1]:
                columns = tuple(own[0] for own in found if own)
                if not found[2] and place < len(top):
                    _refuse_hidden_labels(path, header, _cells(top[place][1], delimiter), columns)
                return _Form(delimiter, columns, len(header), header, number)
    return None


def _bare_form(path: str, top: list[tuple[int, str]]) -> _Form:
    """The label is the first or the last of three cells. A speaker may be called `1`, so words go first."""
    split = {own: [_cells(line, own) for _, line in top] for own in _DELIMITERS if own in top[0][1]}
    for delimiter, rows in split.items():
        if len(rows[0]) == 3:
            ends = {k: [row[k].casefold() for row in rows if len(row) == 3] for k in (0, 2)}
            fitting = [k for k, cells in ends.items() if cells[0] in _LABELS]
            if len(fitting) == 2:
                fitting = [k for k in fitting if set(ends[k]) <= _LABELS.keys()]
            if len(fitting) == 2 and not (fitting := [k for k in fitting if ends[k][0][:1].isalpha()]):
                raise VoxflowError(
                    f"{path}: both its first and its last column could be the labels. "
                    "Start it with a line that names the columns, such as `label enroll test`."
                )
            if fitting:
                return _Form(delimiter, (1, 2, 0) if fitting == [0] else (0, 1, 2), 3, [])
    for delimiter, rows in split.items():
        if len(rows[0]) == 2:
            return _Form(delimiter, (0, 1), 2, [])
    raise VoxflowError(f"{path}, line {top[0][0]}: {top[0][1].strip()[:80]!r} is not a trial. {_FORMS}")


def read_trial_list(path: str, *, encoding: str) -> TrialList:
    text = sheet_text(path, Texts(encoding))
    if text.count("\n") > MOST_TRIALS + _TITLE_LINES:
        raise VoxflowError(f"{path}: is over the limit of {MOST_TRIALS:,} trials. Split it among studies.")
    places: dict[str, int] = {}
    found = array("i")
    if top := list(islice(_lines(text), _TITLE_LINES)):
        delimiter, columns, width, header, first_line = _headed_form(path, top) or _bare_form(path, top)
        (enroll, test, *label), least = columns, max(columns[:2]) + 1
        for number, line in _lines(text):
            if number < first_line or (cells := _cells(line, delimiter)) == header:
                continue
            if not (least <= len(cells) <= width and cells[enroll] and cells[test]):
                raise VoxflowError(
                    f"{path}, line {number}: {line.strip()[:80]!r} is not like the trials above it. {_FORMS}"
                )
            word = cells[label[0]] if label and label[0] < len(cells) else ""
            if (truth := _LABELS.get(word.casefold())) is None:
                raise VoxflowError(
                    f"{path}, line {number}: {word[:80]!r} is not a label. Write `1` or `target` for one "
                    "speaker, and `0` or `nontarget` for two."
                )
            first = places.setdefault(cells[enroll], len(places))
            found.extend((first, places.setdefault(cells[test], len(places)), truth, number))
    if not found:
        raise VoxflowError(f"{path}: holds no trial. {_FORMS}")
    return TrialList(path, list(places), *np.array(found).reshape(-1, 4).T.copy())
