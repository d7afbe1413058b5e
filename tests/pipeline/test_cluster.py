"""The shipped profiles on a real Slurm; .ci/slurm starts one."""

import shutil
import subprocess
import time

import pytest
import yaml

from projects import CHECKOUT, Project

pytestmark = pytest.mark.cluster

# A test cluster has no accounting, and its jobs end within seconds.
IMPATIENT = ["--seconds-between-status-checks", "1"]
WITHOUT_ACCOUNTING = [
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2"),
]


@pytest.fixture(autouse=True)
def slurm():
    if not shutil.which("sinfo") or subprocess.run(["sinfo"], capture_output=True).returncode:
        pytest.skip("no Slurm is running")


def queue(states="all"):
    """The id, the minutes and the megabytes of each job."""
    command = ["squeue", "--noheader", f"--states={states}", "--sort=i", "--Format=JobID,TimeLimit,MinMemory"]
    jobs = map(str.split, subprocess.check_output(command, text=True).splitlines())
    return [(job, int(limit.split(":")[-2]), int(memory.removesuffix("M"))) for job, limit, memory in jobs]


def run_on(profile):
    return "run", "--profile", profile, "--", *IMPATIENT, *(WITHOUT_ACCOUNTING if profile == "slurm" else [])


@pytest.mark.parametrize("profile", ["slurm", "cluster-generic"])
def test_a_cluster_run_equals_a_local_one(tmp_path, profile):
    local, remote = Project(tmp_path / "local"), Project(tmp_path / "on the {cluster} é", shards=2)
    local.voxflow("run")
    before = len(queue())
    remote.voxflow(*run_on(profile))
    assert len(queue()) - before == len(list(remote.results.glob("index/*/*.json"))) == 9
    assert remote.accuracy() == local.accuracy()


def test_a_job_that_the_scheduler_kills_runs_again_with_twice_the_memory_and_time(tmp_path):
    project = Project(tmp_path, shards=1)
    project.study["systems"] = [{"model": {"kind": "vq", "components": 4}}]
    project.save()
    before = len(queue())
    process = project.start("voxflow", *run_on("cluster-generic"))
    try:
        while not (running := queue("running")):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.05)
        killed, minutes, megabytes = running[0]
        subprocess.run(["scancel", killed], check=True)
        output = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    assert process.returncode == 0, output
    assert project.rows()
    jobs = queue()[before:]
    assert len(jobs) == len(list(project.results.glob("index/*/*.json"))) + 1
    assert jobs[1][1:] == (2 * minutes, 2 * megabytes)


def test_the_status_command_asks_again_only_while_a_job_may_still_run(tmp_path, monkeypatch):
    profile = yaml.safe_load((CHECKOUT / "profiles/cluster-generic/config.yaml").read_text())

    def status(job):
        return subprocess.check_output(
            f"{profile['cluster-generic-status-cmd']} {job}", shell=True, text=True
        )

    held = ["sbatch", "--parsable", "--hold", "--output=/dev/null", "--wrap=true"]
    job = int(subprocess.check_output(held))
    assert status(job) == "running\n"
    subprocess.run(["scancel", str(job)], check=True)
    assert status(job) == "failed\n"
    assert status(job + 1000) == "success\n"  # Snakemake then looks for the job's output.
    (tmp_path / "squeue").write_text("#!/bin/sh\necho Unable to contact slurm controller >&2; exit 1")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert status(job) == "running\n"
