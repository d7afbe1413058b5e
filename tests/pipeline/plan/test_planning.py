"""Plans, made in this process: what their keys depend on, and what they leave on disk."""

import os
import shutil

import pytest

from projects import Project
from voxflow.base.errors import VoxflowError
from voxflow.config.features import FrontEnd
from voxflow.pipeline.launch import run_workflow
from voxflow.pipeline.plan.files import FeatureSet
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.workspace import Workspace
from voxflow.pipeline.status import status


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project", speakers=3)


def keys(project):
    return {stage: {task.file for task in own.values()} for stage, own in project.plan().tasks.items()}


def changed(before, after):
    return {stage for stage in before if before[stage] != after[stage]}


def test_lengths_in_frames_are_in_the_keys(project, monkeypatch):
    project.study["systems"] = [{"norm": "z"}]
    before = keys(project)
    monkeypatch.setattr(FrontEnd, "frames_in", lambda self, seconds: round(100 * seconds) - 2)
    assert changed(before, keys(project)) == {"fit_cohorts", "score_trials", "write_report"}


@pytest.mark.parametrize(("pick", "retrained"), [("first", False), ("random", True)])
def test_names_are_in_a_models_key_only_where_they_seed_a_draw(project, pick, retrained):
    project.study["systems"] = [{"limit": {"train_s": 2, "pick": pick}}]
    before = keys(project)
    last = max(min(project.corpus.rglob("SA1.WAV")).parent.glob("SI*.WAV"))
    last.rename(last.with_name("SI999.WAV"))
    assert ("train_models" in changed(before, keys(project))) == retrained


def test_the_report_follows_a_file_that_is_only_renamed(project):
    before = keys(project)
    path = min(project.corpus.rglob("SA1.WAV"))
    path.rename(path.with_suffix(".sph"))
    assert changed(before, keys(project)) == {"write_report"}


def test_a_damaged_demo_is_made_again(tmp_path):
    project = Project(tmp_path, speakers=0, corpus={"path": "demo-isi"})
    before, demo = keys(project), project.results / "corpora" / "demo-isi"
    os.truncate(min(demo.rglob("*.wav")), 5000)
    (demo / "SYNTHETIC.txt.1.voxflow-partial").touch()
    assert keys(project) == before


def test_a_run_leaves_the_users_own_logs_alone(tmp_path):
    workspace = Workspace(tmp_path)
    mine, its = (
        workspace.logs / "recorder" / "1-may.log",
        workspace.logs / "train_models" / f"0-{16 * 'a'}.log",
    )
    among_its = its.with_name("1-may.log")
    for log in (mine, its, among_its):
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(log.name)
    assert workspace.failures() == [its.name]
    workspace.begin()
    assert (mine.exists(), among_its.exists(), its.exists()) == (True, True, False)


@pytest.mark.parametrize("forwarded", [["--configfile", "a.yaml"], ["--configfile=a.yaml"], ["-d", "there"]])
def test_snakemake_options_that_would_replace_the_request_are_refused(tmp_path, forwarded):
    with pytest.raises(VoxflowError, match="before the `--`"):
        run_workflow(Request(str(tmp_path)), cores=1, profile=None, verbose=False, forwarded=forwarded)


def test_the_report_as_target_a_copied_project_and_a_typing_error(project, tmp_path):
    project.lean()
    project.call("snakemake", "results/reports/index.html", "--snakefile", project.snakefile, "--cores", 2)
    assert (project.results / "reports" / "index.html").is_file()

    copy = shutil.copytree(project.folder, tmp_path / "copy")
    assert Request.last(Workspace(copy / "results")).config().corpus.path == str(copy / "corpus")
    alone = shutil.copytree(project.results, tmp_path / "backup")
    assert Request.last(Workspace(alone)).config().corpus.path == str(project.corpus)

    assert "The last report" not in project.voxflow("run", "--study", "smal", status=1)
    assert (project.results / "reports" / "index.html").is_file()
    assert "Nothing would be recomputed" in status(project.request())


def test_the_reports_key_does_not_depend_on_where_objects_lie_in_memory(project, monkeypatch):
    streams = {kind: {"features": kind} for kind in ("mfcc", "lfcc")}
    project.study["systems"] = [{"fuse": streams, "limit": {"train_s": 1}, "enroll_piece_s": 1}]
    found = set()
    for first in streams:
        monkeypatch.setattr(FeatureSet, "__hash__", lambda own, first=first: own.front_end.kind == first)
        found.add(project.plan().report.file.key)
    assert len(found) == 1
