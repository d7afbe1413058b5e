import csv
import io

import pytest

from voxflow.report.document import Table
from voxflow.report.formats import csv_file, latex_file, latex_text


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
    text = latex_file(table, stamp="Synthetic speech.").decode()
    assert rf"\begin{{{environment}}}{{lr}}" in text
    assert r"\caption{Title. Caption. Synthetic speech.}" in text
    assert text.count(r"a & 1.00 \\") == rows
