"""The examples of docs/reference/own-features.md work as they are printed."""

import re
import runpy
import shlex
import shutil
import sys

import pytest
import soundfile as sf
import yaml

from projects import CHECKOUT, Project
from voxflow.cli import app
from voxflow.config import modules
from voxflow.config.run import overlay


def blocks(language):
    page = (CHECKOUT / "docs/reference/own-features.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("in_jobs", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_files_and_a_module_give_a_report_and_a_bank(tmp_path, monkeypatch, capsys, in_jobs):
    monkeypatch.setattr(modules, "_kinds", {})
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path, speakers=2)
    for k, path in enumerate(sorted(project.corpus.rglob("S[AI]*.WAV"))):
        (folder := tmp_path / "recordings" / path.parent.name).mkdir(parents=True, exist_ok=True)
        sf.write(folder / f"{k}.wav", *sf.read(path))
    shutil.copy(path, tmp_path / "call.wav")
    *files, program = blocks("python")
    for text in files:
        (tmp_path / text.split()[1]).write_text(text)
    runpy.run_path("embed.py")
    # The second is fenced as `yml`, since it cannot be checked without its module as other configs are.
    project.config = overlay(*map(yaml.safe_load, blocks("yaml") + blocks("yml")))
    project.save()
    project.voxflow("run") if in_jobs else project.run()
    assert [(row["segment_s"], row["accuracy"]) for row in project.rows("mine")] == [
        ("file", "100.00"),
        ("joined", "100.00"),
    ]
    assert [row["system"] for row in project.rows("bands")] == ["bands-8 centroid", "bands-16 centroid"]

    export, (variable, *identify) = map(shlex.split, blocks("sh")[0].splitlines())
    app(export[1:], standalone_mode=False)
    modules._kinds.clear()
    exec(program, {})
    assert capsys.readouterr().out.splitlines()[-1] == path.parent.name
    project.environment.update([variable.split("=")])
    assert path.parent.name in project.call(*identify)
