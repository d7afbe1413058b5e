"""Compiling a report's LaTeX tables, as the author of a paper would."""

import re
import shutil
import subprocess

import pytest


def overfull_boxes(reports, folder):
    """What sticks out of an A4 article that holds every table. Each table's label must be found, once."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    tables = [path.read_text(encoding="utf-8") for path in sorted(reports.rglob("*.tex"))]
    preamble = r"\documentclass[a4paper]{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (folder / "paper.tex").write_text("\n\\clearpage\n".join([preamble, *tables, r"\end{document}"]), "utf-8")
    for _ in range(2):  # A longtable knows its widths in the second pass.
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    labels = re.findall(r"\\newlabel\{(tab:.*?)\}\{\{(\d+)\}", (folder / "paper.aux").read_text("utf-8"))
    assert [int(number) for number in dict(labels).values()] == [*range(1, len(tables) + 1)]
    return re.findall(r"Overfull.*|.*Float too large.*", done.stdout)
