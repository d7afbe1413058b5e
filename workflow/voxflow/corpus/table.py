"""The rows of a manifest, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from voxflow.base.errors import VoxflowError
from voxflow.corpus.texts import Texts

_REQUIRED = {
    "path": ("file", "filename", "file_name", "filepath", "file_path", "audio", "audio_path", "wav"),
    "speaker": ("speaker_id", "speakerid", "speaker_name", "spk", "spk_id"),
}
_TITLE_LINES = 50
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")


@dataclass(slots=True)
class Table:
    path: str
    delimiter: str
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]]
    """Each row's line number, and its cells by column name, always as text."""
    notes: list[str]
    is_common_voice: bool

    def values(self, column: str) -> set[str]:
        """The column's cells that are not blank."""
        return {cell for _, row in self.rows if (cell := row.get(column))}


def sheet_text(path: str, texts: Texts) -> str:
    """Of a table that a spreadsheet may have saved, without the characters that nobody sees."""
    if path.lower().endswith((".xlsx", ".xls", ".ods", ".numbers")):
        raise VoxflowError(f"{path}: is a workbook. Save the sheet as CSV and point at that file.")
    return _INVISIBLE.sub("", texts.read(path))


def read_table(path: str, texts: Texts) -> Table:
    """Everything below the first line that names a path column and a speaker column."""
    lines = io.StringIO(sheet_text(path, texts)).readlines()
    first, delimiter, header = _find_header(lines, path)
    columns = _columns(header)
    is_common_voice = _names(header)[columns.index("speaker")] == "client_id"
    # Common Voice quotes nothing, so a sentence may open a quote that it never closes.
    quoted = not (is_common_voice and delimiter == "\t" and '"' not in lines[first - 1])
    if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise VoxflowError(f"{path}, line {first}: two columns are named {twice[0]!r}. Rename one.")
    rows = []
    unnamed = False
    for number, cells in _records(lines, first, delimiter, path, quoted=quoted):
        if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if cells[columns.index("path") :][:1] and "." not in "".join(cells) and _columns(cells) == columns:
            continue  # the header again, where two tables were joined
        if any(cells[len(columns) :]):
            remedy = "Put quotes around any value that contains" if quoted else "Remove any stray"
            raise VoxflowError(
                f"{path}, line {number}: has {len(cells)} cells, but the header has {len(columns)}. "
                f"{remedy} {delimiter!r}."
            )
        row = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
        unnamed |= bool(row.pop("", ""))
        rows.append((number, row))
    notes = ["Ignored a manifest column that has no name."] if unnamed else []
    return Table(path, delimiter, [name for name in columns if name], rows, notes, is_common_voice)


def _records(
    lines: list[str], first: int, delimiter: str, path: str, *, quoted: bool
) -> Iterator[tuple[int, list[str]]]:
    quote = '"' if quoted else None
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True, quotechar=quote)
    number = first + 1
    try:
        for cells in reader:
            last = first + reader.line_num
            # An open quote swallows the rows below it, up to the next quote or the end of the file.
            if any(_swallows_rows(cell, delimiter, len(cells)) for cell in cells if "\n" in cell):
                raise csv.Error
            yield number, [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
            number = last + 1
    except csv.Error:
        raise VoxflowError(f"{path}, line {number}: a quote is never closed. Close or remove it.") from None


def _swallows_rows(cell: str, delimiter: str, width: int) -> bool:
    return any(
        line.count(delimiter) >= max(width - 1, 1) and re.search(r"\w\.\w", line)
        for line in cell.split("\n")[1:]
    )


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"\W+", "_", unicodedata.normalize("NFC", cell).lower()).strip("_") for cell in cells]


def _columns(cells: list[str]) -> list[str]:
    names = _names(cells)
    for name, others in _REQUIRED.items():
        present = [other for other in others if other in names]
        if name not in names and len(present) == 1:
            names[names.index(present[0])] = name
    if "client_id" in names and not {"speaker", *_REQUIRED["speaker"]} & set(names):
        names[names.index("client_id")] = "speaker"
    return names


def _find_header(lines: list[str], path: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_TITLE_LINES], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True))
            if _REQUIRED.keys() <= set(_columns(cells)):
                return number, delimiter, cells
    top = next((line.strip()[:80] for line in lines if line.strip()), None)
    raise VoxflowError(
        f"{path}: has no header with the columns path and speaker; "
        f"{f'it starts with {top!r}' if top else 'it is empty'}. "
        "Start it with the line `path,speaker`, and separate cells by commas, semicolons or tabs."
    )
