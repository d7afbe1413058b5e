"""The report of a trial list, on vectors in which one recording sounds like another speaker."""

from itertools import combinations

import numpy as np

from projects import Project, read_rows


def test_the_report_finds_the_odd_recording(tmp_path):
    systems = [{"features": {"kind": "files", "path": "vectors"}}, {"features": "ltas"}]
    project = Project(tmp_path, speakers=3, studies={"small": {"trials": "trials.txt", "systems": systems}})
    paths = sorted(path.relative_to(project.corpus) for path in project.corpus.rglob("*.WAV"))
    folders = sorted({path.parent for path in paths})
    for k, path in enumerate(paths):
        (tmp_path / "vectors" / path.parent).mkdir(parents=True, exist_ok=True)
        owner = 0 if path == paths[-1] else folders.index(path.parent)
        np.save(tmp_path / "vectors" / path.with_suffix(".npy"), np.eye(3)[owner] + 0.001 * k)
    trials = (f"{int(a.parent == b.parent)} {a} {b}" for a, b in combinations(paths, 2))
    (tmp_path / "trials.txt").write_text("\n".join(trials))
    output, reports = " ".join(project.run().split()), project.results / "reports"

    assert "files cosine has the lowest equal error rate (EER)" in output and "%† (" in output
    hardest = read_rows(reports / "small/hardest-speakers.csv")[0]
    assert hardest["speaker"] == folders[-1].name.lower()
    assert hardest["taken_for"].startswith(f"{folders[0].name.lower()} (")
    assert read_rows(reports / "small/failed-files.csv")[0]["path"] == str(paths[-1])
    assert {row["rough"] for row in read_rows(reports / "small/verification.csv")} == {"yes"}
    assert "<title>Speaker verification report</title>" in (reports / "index.html").read_text()
    methods = (reports / "small/methods.txt").read_text()
    assert "encoder" not in methods and "onnxruntime" not in methods
