import csv
import io

import pytest

from voxflow.report.columns import pieces
from voxflow.report.document import Part, Table
from voxflow.report.formats import csv_file, footnotes, shown_text
from voxflow.report.latex import latex_file, latex_text
from voxflow.report.rough import Rough, Withheld


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("+x", "'+x"),
        ("\t=1", "\\t=1"),
        ("-5", "-5"),
        ("007", "007"),
        ('Zoë, "Z"', 'Zoë, "Z"'),
        ("caf\udce9", "caf\\udce9"),
        (-1.5, "-1.50"),
        (-0.001, "0.00"),
        (float("nan"), ""),
        (None, ""),
    ],
)
def test_csv_cells(value, cell):
    text = csv_file([{"=a": value, "b": 1}]).decode()
    assert list(csv.reader(io.StringIO(text))) == [["'=a", "b"], [cell, "1"]]


def test_latex_commands_and_specials_stay_text():
    assert latex_text(r"\input{x} 5% a_b & $") == r"\textbackslash{}input\{x\} 5\% a\_b \& \$"
    assert latex_text("[1] a--b") == "{[}1{]} a-{}-b"


@pytest.mark.parametrize(("rows", "environment"), [(3, "tabular"), (80, "longtable")])
def test_a_long_table_breaks_across_pages(rows, environment):
    table = Table("t", "Title", "Caption.", [{"system": "a", "accuracy": 1.0}] * rows)
    table.caveat = "Set `join`."
    text = latex_file(table, Part("mine", "mine/", [], "Synthetic speech.")).decode()
    assert rf"\begin{{{environment}}}{{lr}}" in text
    assert r"{Title. Caption. Set “join”. Synthetic speech.}\label{tab:mine:t}" in text
    assert text.count(r"a & 1.00 \\") == rows


def test_a_rough_figure_is_marked_for_a_reader_and_plain_for_a_program():
    rates = [50.0, Rough(100), Withheld(100)]
    table = Table("t", "", "", [{"correct": 1, "total": 1, "accuracy": rate} for rate in rates])
    assert [shown_text(table, rate, "accuracy") for rate in rates] == ["50.00", "100.00†", "few"]
    assert [note.split()[0] for note in footnotes(table)] == ["†", "“few”"]
    assert r"100.00\rlap{$^\dagger$}" in latex_file(table, Part("", "", [])).decode()
    assert csv_file(table.rows[:2]).split()[1:] == [b"1,1,50.00,no", b"1,1,100.00,yes"]


def test_a_wide_table_goes_into_pieces_that_each_name_their_rows():
    row = {"system": "a long name " * 9} | {f"condition {k}": 99.5 for k in range(20)}
    found = pieces(Table("t", "", "", [row]), room=77)
    assert [column for piece in found for column in [*piece][1:]] == [*row][1:]
    assert all(next(iter(piece)) == "system" and sum(piece.values()) < 77 for piece in found)
