"""The plain text that a run prints at its end."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from voxflow.config.segment import FILE, JOINED
from voxflow.corpus.inputs import Inputs
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.analysis.trial_lists import ListFindings
from voxflow.report.display import trial_lists
from voxflow.report.display.caveats import corpus_caveats
from voxflow.report.display.verdicts import Verdict, verdict
from voxflow.report.formats import cell_text, heading
from voxflow.report.wording import counted, printable, segment_heading, segment_phrase

WIDTH = 100
MOST_SYSTEMS = 24
MOST_CAVEATS = 10
_NAME_WIDTH = 56


def _wrapped(text: str, *, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def _cell(result: Result, *, counts: bool) -> str:
    correct, total = result.tally.correct.sum(), result.tally.total.sum()
    rate = f"{100 * correct / total:.1f}" if total else "-"
    return f"{rate} ({correct}/{total})" if counts and total else rate


def _grid(names: Sequence[str], columns: dict[str, list[str]]) -> Iterator[str]:
    """Columns that do not fit go into a further table."""
    names = ["system", *map(printable, names)]
    name_width = min(max(map(len, names)), _NAME_WIDTH)
    tables: list[list[str]] = []
    for title, cells in columns.items():
        column = [printable(title)[: WIDTH - _NAME_WIDTH - 2], *cells]
        width = max(map(len, column)) + 2
        if not tables or name_width + len(tables[-1][0]) + width > WIDTH:
            tables.append([""] * len(names))
        tables[-1] = [line + cell.rjust(width) for line, cell in zip(tables[-1], column, strict=True)]
    for lines in tables:
        for name, line in zip(names, lines, strict=True):
            *above, last = textwrap.wrap(name, name_width, subsequent_indent="  ")
            yield from above
            yield last.ljust(name_width) + line
        yield ""


def study_lines(findings: Findings, caveats: Sequence[str]) -> Iterator[str]:
    by_condition = len(findings.conditions) > 1
    main = findings.where(segment=findings.main_segment, condition=findings.conditions[0])
    names = [result.entry.name for result in main]
    trials = f" on {segment_phrase(findings.main_segment)}" if by_condition else ""
    title = (
        f"{findings.plan.name}: accuracy in %{trials}, {counted(len(findings.roster.speakers), 'speaker')}"
    )
    if len(names) > MOST_SYSTEMS:
        main.sort(key=lambda result: -result.tally.rate if result.tally.total.any() else 1)
        title += f"; the top {MOST_SYSTEMS} of {len(names)} systems"
        names = [result.entry.name for result in main[:MOST_SYSTEMS]]
    results = findings.where(segment=findings.main_segment if by_condition else None)
    # Counts go with every rate if they fit, else with those of whole trials, else with none.
    for with_counts in (findings.roster.segments, (FILE, JOINED), ()):
        cells: dict[str, dict[str, str]] = {}
        for result in results:
            column = result.entry.condition if by_condition else segment_heading(result.segment)
            cells.setdefault(column, {})[result.entry.name] = _cell(
                result, counts=result.segment in with_counts
            )
        lines = list(_grid(names, {column: [own[name] for name in names] for column, own in cells.items()}))
        if lines.count("") == 1:
            break
    yield _wrapped(title)
    yield from lines
    yield from _closing_lines(verdict(findings), caveats)


def _closing_lines(found: Verdict, caveats: Sequence[str]) -> Iterator[str]:
    yield _wrapped(f"{found.claim} {found.support}")
    yield from (_wrapped(caveat, bullet="- ") for caveat in caveats[:MOST_CAVEATS])
    if len(caveats) > MOST_CAVEATS:
        yield f"- The report has {counted(len(caveats) - MOST_CAVEATS, 'more note')}."
    yield ""


def list_lines(findings: ListFindings, name: str, caveats: Sequence[str]) -> Iterator[str]:
    trials = counted(len(findings.listed.pairs.labels), "trial")
    yield _wrapped(f"{name}: verification on {trials}, {counted(findings.speakers, 'speaker')}")
    table = trial_lists.figure_table(findings)
    if rows := table.rows[:MOST_SYSTEMS]:
        shown = ("eer", "eer_low", "eer_high", "min_dcf", "cllr", "min_cllr")
        columns = {heading(table, own): [cell_text(row[own], own) or "-" for row in rows] for own in shown}
        yield from _grid([str(row["system"]) for row in rows], columns)
    yield from _closing_lines(trial_lists.verdict(findings), caveats)


def summary_text(studies: Iterable[str], inputs: Inputs) -> bytes:
    """From the lines of the studies."""
    return ("\n".join([*studies, *map(_wrapped, corpus_caveats(inputs))]).rstrip() + "\n").encode()
