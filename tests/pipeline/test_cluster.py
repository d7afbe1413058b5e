"""The shipped profiles on a real Slurm; .ci/slurm starts one."""

import shutil
import subprocess

import pytest

from projects import Project

pytestmark = pytest.mark.cluster

# A test cluster has no accounting, and its jobs end within seconds.
IMPATIENT = ["--seconds-between-status-checks", "1"]
WITHOUT_ACCOUNTING = [
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2"),
]


def submitted():
    listing = subprocess.run(
        ["squeue", "--noheader", "--states=all"], capture_output=True, text=True, check=True
    )
    return len(listing.stdout.splitlines())


@pytest.mark.parametrize("profile", ["slurm", "cluster-generic"])
def test_a_cluster_run_equals_a_local_one(tmp_path, profile):
    if not shutil.which("sinfo") or subprocess.run(["sinfo"], capture_output=True).returncode:
        pytest.skip("no Slurm is running")
    local, remote = Project(tmp_path / "local"), Project(tmp_path / "on the {cluster} é", shards=2)
    local.voxflow("run")
    before = submitted()
    remote.voxflow(
        "run", "--profile", profile, "--", *IMPATIENT, *(WITHOUT_ACCOUNTING if profile == "slurm" else [])
    )
    assert submitted() - before == len(list(remote.results.glob("index/*/*.json"))) == 9
    assert remote.accuracy() == local.accuracy()
