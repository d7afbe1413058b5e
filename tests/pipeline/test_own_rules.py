"""The workflows in docs/reference/own-rules.md, and which job makes a file that a user's rule asks for."""

import re

import pytest

from projects import Project, blocks
from voxflow import VoxflowError
from voxflow.pipeline.makers import Makers
from voxflow.pipeline.plan.jobs import make_jobs
from voxflow.pipeline.results.workspace import Workspace

INCLUDING, LOADING = blocks("docs/reference/own-rules.md", "snakemake")
TABLE = "results/reports/overview/accuracy.csv"


@pytest.fixture
def project(tmp_path):
    """With a smaller study under the name that the examples use."""
    study = {"segment_s": ["file"], "systems": {"model": {"kind": "gmm", "components": 32}}}
    project = Project(tmp_path, speakers=2, corpus="recordings", run="overview", studies={"overview": study})
    project.corpus.rename(tmp_path / "recordings")
    return project.lean()


def snakemake(project, *arguments, **options):
    return project.call("snakemake", *arguments, "--cores", 2, **options)


def test_a_module_feeds_a_rule_from_a_fresh_folder(project):
    more = """
use rule train_models from voxflow as voxflow_train_models with:
    priority: 1

rule count:
    input: lambda w: voxflow.system_files("overview", voxflow.system_names("overview")[0], w.kind)
    output: "{kind}.count"
    shell: "ls {input:q} | wc -l > {output}"

rule everything:
    input: rules.voxflow_all.input
"""
    (project.folder / "Snakefile").write_text(LOADING + more)
    assert "Report: " in snakemake(project, "all", "features.count", "everything")
    speakers = sorted(path.parent.name.lower() for path in project.folder.glob("recordings/*/*/*/SA1.WAV"))
    means = [line.split(",") for line in (project.folder / "means.csv").read_text().splitlines()]
    assert [(row[0], len(row)) for row in sorted(means)] == [(speaker, 13) for speaker in speakers]
    assert (project.folder / "features.count").read_text().strip() == "20"
    assert len(project.rows("overview")) == 1

    project.config["studies"]["overview"]["systems"]["model"]["components"] = [2, 32]
    project.config = {"voxflow": project.config, "a setting of my own": 1}
    project.save()
    handing = re.sub("config: .*", 'config: config["voxflow"]', LOADING)
    (project.folder / "Snakefile").write_text(f'configfile: "config.yaml"\n{handing}')
    jobs = snakemake(project, "--dry-run")
    assert "voxflow_train_models" in jobs
    assert "average_the_means" not in jobs


def test_an_including_workflow_follows_the_table_and_deletes_nothing(project):
    (project.folder / "Snakefile").write_text(INCLUDING + "\nonstart:\n    print('Mine too')\n")
    mine, table = project.folder / "file-trials.csv", project.folder / TABLE
    project.run()
    mine.write_text("made from the first table")
    table.write_text("edited")
    snakemake(project, "--delete-all-output", TABLE)
    assert table.read_text() == "edited"

    project.config["studies"]["overview"]["systems"]["model"]["components"] = [2, 32]
    project.save()
    assert "Mine too" in snakemake(project, "--rerun-triggers", "mtime")
    assert mine.read_text() == table.read_text()
    assert len(project.rows("overview")) == 2
    assert (project.results / "reports-edited/overview/accuracy.csv").read_text() == "edited"
    output = snakemake(project, "all", TABLE)
    assert "Nothing to be done" in output
    assert "not present in the Snakefile" not in output


def makers(project, **overrides):
    plan = project.plan(**overrides)
    orders = {job.name: tasks for job, tasks in make_jobs(plan.tasks, shards=1, cluster=False)}
    return Makers(Workspace(project.results), orders, plan.report)


def test_only_voxflows_own_files_have_a_job(project):
    fresh = makers(project)
    for name in ("index.html", "manifest.csv", "overview/acuracy.csv", "overview/speakers.pdf"):
        assert fresh.job(f"reports/{name}").startswith("write_report/")
        assert not fresh.is_current(f"reports/{name}")
    for path in ("reports/mine.csv", "reports/other/accuracy.csv", "reports/overview/a.png", "models/a.h5"):
        assert fresh.job(path) is None

    project.run()
    with pytest.raises(VoxflowError, match=r"`overview/acuracy.csv`.*`overview/accuracy.csv`"):
        fresh.require_published()
    assert makers(project).is_current("reports/overview/accuracy.csv")
    assert makers(project).job("reports/overview/acuracy.csv") is None
    (project.results / "reports/overview/mine.csv").touch()
    assert makers(project, seed=1).job("reports/overview/mine.csv") is None
    with pytest.raises(VoxflowError, match="Add the study to `run`"):
        makers(project, seed=1, run="reynolds").job("reports/overview/accuracy.csv")
