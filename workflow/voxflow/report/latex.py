"""A table as LaTeX for `\\input`, within the line of an A4 article."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping

from voxflow.base.naming import file_name
from voxflow.report.columns import pieces, text_width
from voxflow.report.document import Part, Table
from voxflow.report.formats import footnotes, heading, is_numeric, shown_text
from voxflow.report.rough import MARK
from voxflow.report.wording import printable, quoted

_ESCAPES = (
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # After a row's end they would be taken for its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {MARK: r"$^\dagger$"}
)
_LETTERS = "ßæÆøØœŒłŁı–—‘’“”…\u00a0"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ROOM, _ROOM_IF_SHRUNK = 78, 100
"""In digits of `\\footnotesize`. A float may shrink to the line, which a longtable cannot."""
_FLOAT_LINES, _LONGEST_WORD = 34, 24
_SIZE = r"\footnotesize\setlength{\tabcolsep}{3pt}"


def _in_every_font(c: str) -> bool:
    return c.isascii() or c in _LETTERS or (c < "ſ" and unicodedata.normalize("NFD", c)[-1] in _ACCENTS)


def _character(c: str) -> str:
    """pdfLaTeX stops at a letter that its fonts lack, so it alone gets the code point instead."""
    if c in _ESCAPES or _in_every_font(c):
        return _ESCAPES.get(c, c)
    return rf"\ifdefined\Umathchar {c}\else{{[}}U+{ord(c):04X}{{]}}\fi{{}}"


@functools.lru_cache(maxsize=1 << 12)
def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, printable(text))))


def _width(text: str) -> float:
    return text_width(text) + (0 if text.isascii() else 8 * sum(not _in_every_font(c) for c in text))


def _breakable(text: str, width: float) -> str:
    """A word that is wider than this may break anywhere."""
    return " ".join(
        r"\hspace{0pt plus 1pt}".join(map(latex_text, word)) if _width(word) > width else latex_text(word)
        for word in text.split()
    )


@functools.lru_cache(maxsize=1 << 12)
def _wrapped(text: str, width: float, *, place: str = "t", right: bool = False) -> str:
    if _width(text) <= width:
        return latex_text(text)
    side = r"\raggedleft" if right else r"\raggedright"
    return rf"\parbox[{place}]{{{width / 2:.1f}em}}{{{side}\strut {_breakable(text, width)}\strut}}"


def _rows(table: Table, widths: Mapping[str, float]) -> tuple[str, list[str], list[str]]:
    """The alignment, the head and the body of one piece."""
    numeric = {column: is_numeric(table, column) for column in widths}

    def cell(text: str, column: str) -> str:
        return (
            text.replace(MARK, rf"\rlap{{{_ESCAPES[MARK]}}}")
            if numeric[column]
            else _wrapped(text, widths[column])
        )

    titles = (_wrapped(heading(table, own), widths[own], place="b", right=numeric[own]) for own in widths)
    body = [
        " & ".join(cell(shown_text(table, row[own], own), own) for own in widths) + r" \\"
        for row in table.shown_rows
    ]
    alignment = "".join("r" if number else "l" for number in numeric.values())
    return alignment, [r"\toprule", " & ".join(titles) + r" \\", r"\midrule"], [*body, r"\bottomrule"]


def _lines(table: Table, widths: Mapping[str, float]) -> int:
    """About how many a piece takes."""
    texts = [column for column in widths if not is_numeric(table, column)]
    return 4 + sum(
        max((math.ceil(_width(str(row[own] or " ")) / widths[own]) for own in texts), default=1)
        for row in table.shown_rows
    )


def _float(table: Table, parts: list[dict[str, float]], caption: str) -> Iterator[str]:
    yield from (
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}\sloppy",
        caption,
        rf"\centering{_SIZE}",
    )
    for alignment, head, body in (_rows(table, widths) for widths in parts):
        yield r"\par\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        yield from (rf"\begin{{tabular}}{{{alignment}}}", *head, *body, r"\end{tabular}}")
    yield r"\end{table}"


def _long(table: Table, caption: str) -> Iterator[str]:
    yield from (
        r"% Needs \usepackage{booktabs,longtable}",
        rf"{{{_SIZE}\sloppy\setlength{{\LTcapwidth}}{{\linewidth}}",
    )
    for number, widths in enumerate(pieces(table, room=_ROOM)):
        alignment, head, body = _rows(table, widths)
        yield from [r"\addtocounter{table}{-1}"] if number else []
        yield rf"\begin{{longtable}}{{{alignment}}}"
        yield (r"\caption[]{Continued, with further columns.}" if number else caption) + r" \\"
        yield from (*head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}")
    yield "}"


def latex_file(table: Table, part: Part) -> bytes:
    """A float, or a longtable if it would not fit a page. The caption holds every caveat."""
    sentences = [f"{table.title}.", table.caption, *footnotes(table), table.caveat, part.stamp]
    label = re.sub(r"[^a-z0-9.:]+", "-", f"tab:{part.folder and file_name(part.title) + ':'}{table.name}")
    text = _breakable(quoted(" ".join(sentences)), _LONGEST_WORD)
    caption = rf"\caption[{{{latex_text(table.title)}}}]{{{text}}}\label{{{label}}}"
    parts = pieces(table, room=_ROOM_IF_SHRUNK) if len(table.shown_rows) < _FLOAT_LINES else []
    fits = parts and sum(_lines(table, widths) for widths in parts) <= _FLOAT_LINES
    return "\n".join([*(_float(table, parts, caption) if fits else _long(table, caption)), ""]).encode()
