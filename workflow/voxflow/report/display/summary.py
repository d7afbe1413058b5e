"""The plain text that a run prints at its end. It leads with the result, and fits one screen."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voxflow.report.analysis.findings import POOLED, Findings
from voxflow.report.display.accuracy import class_window_note, summary_cell
from voxflow.report.document import Row, Table, Verdict
from voxflow.report.formats import heading, shown_columns, shown_text
from voxflow.report.rough import MARK, WITHHELD, WITHHELD_NOTE, Rough
from voxflow.report.wording import counted, printable, segment_heading, segment_phrase

WIDTH, HEIGHT = 80, 22
"""A terminal has 24 lines, and the report's path takes two."""
_NAME_WIDTH = 44
_LEAST_ROWS, _MOST_SUPPORT = 4, 3
_ROUGH = f"{MARK} marks a rough figure, from few speakers or trials."


class Headline(NamedTuple):
    """A study on the first screen of the page, and in the terminal."""

    name: str
    verdicts: Sequence[Verdict]
    caveats: Sequence[str]
    table: Table
    """For the terminal, with the most important rows and columns first."""

    @property
    def is_marked(self) -> bool:
        """Whether a verdict has a rough figure."""
        texts = (text for own in self.verdicts for text in (own.claim, *own.support))
        rates = (row["rate"] for own in self.verdicts for row in own.leaders)
        return any(MARK in text for text in texts) or any(isinstance(rate, Rough) for rate in rates)


def _wrapped(text: str, *, bullet: str = "") -> list[str]:
    indent = " " * len(bullet)
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def accuracy_grid(findings: Findings) -> Table:
    """The first verdict's systems in its order, and then the others from the best."""
    if not findings.standings:
        return Table("", "", "", [])
    widest, telling = findings.standings[0]
    by_condition = len(findings.conditions) > 1
    results = findings.where(segment=telling.best.segment) if by_condition else findings.results
    results = [*(telling.ranked if telling.best.entry.condition == POOLED else []), *results]
    rest = sorted(
        findings.where(segment=findings.main_segment), key=lambda r: -r.tally.rate if r.speakers else 1
    )
    order = [*telling.ranked, *widest.ranked, *([] if telling.comparison else rest)]
    cells: dict[str, dict[str, float | None]] = {}
    for result in sorted(results, key=lambda result: result.segment != telling.best.segment):
        column = result.entry.condition if by_condition else segment_heading(result.segment)
        cells.setdefault(f" {column}", {})[result.entry.name] = summary_cell(result)
    rows: list[Row] = [
        {"system": name, **{column: own.get(name) for column, own in cells.items()}}
        for name in dict.fromkeys(result.entry.name for result in order)
    ]
    note = "" if telling.comparison else class_window_note(results)
    title = "Accuracy (%)" + (f" on {segment_phrase(telling.best.segment)}" if by_condition else "")
    headings = {column: column.strip().replace(POOLED, "pooled") for column in cells}
    return Table("", "", note, rows, headings | {"system": title}, coarse=True)


def _grid(table: Table, count: int) -> Iterator[str]:
    """Its first rows, with the columns that fit."""
    first, *columns = shown_columns(table)
    rows = table.rows[:count]
    names = [heading(table, first), *(printable(str(row[first])) for row in rows)]
    name_width = min(max(map(len, names)), _NAME_WIDTH)
    lines, dropped = [""] * len(names), 0
    for column in columns:
        texts = [
            printable(heading(table, column))[:20],
            *(shown_text(table, row[column], column) or "-" for row in rows),
        ]
        texts = [text if text.endswith(MARK) else f"{text} " for text in texts]
        width = max(map(len, texts)) + 1
        if dropped or name_width + len(lines[0]) + width > WIDTH:
            dropped += 1
        else:
            lines = [line + text.rjust(width) for line, text in zip(lines, texts, strict=True)]
    for name, line in zip(names, lines, strict=True):
        *above, last = textwrap.wrap(name, name_width, subsequent_indent="  ")
        yield from (*above, (last.ljust(name_width) + line).rstrip())
    yield from _wrapped(table.caption)
    if any(WITHHELD in line.split() for line in lines[1:]):
        yield WITHHELD_NOTE
    yield from _wrapped(
        _more({"system": len(table.rows) - len(rows), "column": dropped}, "The full table has")
    )


def _more(counts: dict[str, int], start: str) -> str:
    parts = [counted(count, f"more {noun}") for noun, count in counts.items() if count > 0]
    return f"{start} {' and '.join(parts)}." if parts else ""


def _study_lines(study: Headline, *, height: int) -> list[str]:
    """The claim always stays. Then come a few rows, the notes, and further rows, as far as there is room."""
    verdict, table = study.verdicts[0], study.table

    def lines(support: int, rows: int, notes: int) -> list[str]:
        title = f"{study.name} ({verdict.comparison})" if verdict.comparison else study.name
        found = _wrapped(" ".join([f"{title}:", verdict.claim, *verdict.support[:support]]))
        found += ["", *_grid(table, rows)] if rows and table.rows else []
        found += [_ROUGH] if any(MARK in line for line in found) else []
        found += [line for note in study.caveats[:notes] for line in _wrapped(note, bullet="- ")]
        rest = {"comparison": len(study.verdicts) - 1, "note": len(study.caveats) - notes}
        return found + _wrapped(_more(rest, "The report has"), bullet="- ")

    amounts = [0, 0, 0]
    wishes = [
        (0, _MOST_SUPPORT),
        (1, _LEAST_ROWS),
        (2, len(study.caveats)),
        (1, len(table.rows)),
        (0, len(verdict.support)),
    ]
    for place, wish in wishes:
        for amount in range(amounts[place] + 1, min(wish, height) + 1):
            tried = [*amounts[:place], amount, *amounts[place + 1 :]]
            amounts = tried if len(lines(*tried)) <= height else amounts
    return lines(*amounts)


def summary_text(studies: Sequence[Headline], corpus_caveats: Sequence[str]) -> bytes:
    closing = [line for caveat in corpus_caveats for line in _wrapped(caveat)]
    height = (HEIGHT - len(closing) + 1) // len(studies) - 1
    text = "\n\n".join("\n".join(_study_lines(study, height=height)) for study in studies)
    return "\n".join([text, *closing, ""]).encode()
