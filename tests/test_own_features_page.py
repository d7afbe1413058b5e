"""The examples of docs/own-features.md work as they are printed."""

import re
import shlex
import shutil
import sys

import soundfile as sf
import yaml

from projects import CHECKOUT, Project
from voxflow.config.run import overlay


def blocks(language):
    page = (CHECKOUT / "docs/own-features.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def test_files_and_a_module_go_through_jobs_into_a_report_and_a_bank(tmp_path):
    project = Project(tmp_path, speakers=2)
    for k, path in enumerate(sorted(project.corpus.rglob("S[AI]*.WAV"))):
        (folder := tmp_path / "recordings" / path.parent.name).mkdir(parents=True, exist_ok=True)
        sf.write(folder / f"{k}.wav", *sf.read(path))
    shutil.copy(path, tmp_path / "call.wav")
    *files, program = blocks("python")
    for text in files:
        (tmp_path / text.split()[1]).write_text(text)
    project.call(sys.executable, "embed.py")
    # The second is fenced as `yml`, since it cannot be checked without its module as other configs are.
    project.config = overlay(*map(yaml.safe_load, blocks("yaml") + blocks("yml")))
    project.save()
    project.voxflow("run")
    assert [(row["segment_s"], row["accuracy"]) for row in project.rows("mine")] == [
        ("file", "100.00"),
        ("joined", "100.00"),
    ]
    assert [row["system"] for row in project.rows("bands")] == ["bands-8 centroid", "bands-16 centroid"]

    export, (variable, *identify) = map(shlex.split, blocks("sh")[0].splitlines())
    project.call(*export)
    assert project.call(sys.executable, "-c", program).strip() == path.parent.name
    project.environment.update([variable.split("=")])
    assert path.parent.name in project.call(*identify)
