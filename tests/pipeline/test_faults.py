"""After a fault, the same command gives the results of an undisturbed run, and keeps the finished work."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import h5py
import pytest
import soundfile as sf

from projects import Project, stores, under


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed")).lean()
    project.voxflow("run", "demo", "--config", "missing.yaml", status=1)
    started = time.monotonic()
    project.voxflow("run")
    project.seconds = time.monotonic() - started
    return project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path).lean()


@pytest.fixture
def finished(project, undisturbed):
    shutil.copytree(undisturbed.results, project.results, copy_function=shutil.copy)
    return project


def contents(project):
    paths = [path for path in project.stamps() if path.endswith((".h5", ".csv")) and "corpus" not in path]
    return {path: (project.results / path).read_bytes() for path in paths}


def assert_recovers(project, undisturbed):
    done = {path for path in project.stamps() if path.endswith(".h5")}
    assert not done & project.rewritten_by(lambda: project.voxflow("run"))
    assert contents(project) == contents(undisturbed)
    assert not list(project.results.rglob("*partial"))


def as_in_a_terminal():
    """A shell's background job ignores Ctrl-C, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start_until(project, pattern):
    """Start a run, and return once it has written a file like `pattern`."""
    process = project.start("voxflow", "run", start_new_session=True, preexec_fn=as_in_a_terminal)
    while not any(project.results.glob(pattern)):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)
    return process


@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(k, marks=pytest.mark.slow) for k in range(3, 20))])
def test_a_kill_at_a_random_moment(project, undisturbed, seed):
    project.config["shards"] = 2 - seed % 2
    project.save()
    process = project.start("voxflow", "run", start_new_session=True)
    time.sleep(random.Random(seed).uniform(0.05, 0.9) * undisturbed.seconds)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert_recovers(project, undisturbed)


def test_ctrl_c(project, undisturbed):
    project.config["shards"] = 2
    project.save()
    process = start_until(project, "features/*/*/*.h5")
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode != 0
    assert "Traceback" not in output
    assert_recovers(project, undisturbed)


def test_a_live_run_keeps_its_folder(project, undisturbed):
    process = start_until(project, ".work/jobs.json")
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        assert "Another voxflow run is using" in project.voxflow("run", status=1)
        assert "Another voxflow run is using" in project.voxflow("clean", "--yes", status=1)
    finally:
        os.killpg(process.pid, signal.SIGCONT)
    process.communicate()
    assert process.returncode == 0
    assert contents(project) == contents(undisturbed)


def test_a_disk_that_refuses_a_write(project, undisturbed):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    output = project.voxflow("run", status=1, preexec_fn=limit_file_size)
    assert "Cannot write" in output
    assert "free space" in output
    assert under("features", project.stamps())
    assert_recovers(project, undisturbed)


def test_truncated_files_and_lost_records(finished, undisturbed):
    damaged = {min(under(store, finished.stamps())) for store in ("features", "subsets", "models", "scores")}
    for path in damaged:
        os.truncate(finished.results / path, (finished.results / path).stat().st_size - 100)
    shutil.rmtree(finished.results / ".snakemake")
    min(finished.results.glob("index/train_models/*")).write_text("{")
    written = finished.rewritten_by(lambda: finished.voxflow("run"))
    assert written - under("reports", written) == damaged
    assert contents(finished) == contents(undisturbed)


def test_moved_results_and_a_moved_and_renamed_corpus(finished, undisturbed):
    finished.corpus.rename(finished.folder / "elsewhere")
    assert stores(finished.rewritten_by(lambda: finished.voxflow("run", "elsewhere"))) <= {"reports"}
    assert finished.accuracy() == undisturbed.accuracy()


def test_audio_edited_during_a_run(project, tmp_path_factory):
    fresh = Project(tmp_path_factory.mktemp("fresh"))
    process = start_until(project, ".work/unfinished")
    os.killpg(process.pid, signal.SIGSTOP)
    for own in (project, fresh):
        path = max(own.corpus.rglob("SA2.WAV"))
        samples, rate = sf.read(path, dtype="int16")
        sf.write(path, samples[::-1], rate, format="NIST")
    os.killpg(process.pid, signal.SIGCONT)
    assert "SA2.WAV changed during the run" in process.communicate()[0]
    assert process.returncode == 1
    project.run()
    fresh.run()
    assert project.accuracy() == fresh.accuracy()


def test_a_failed_run_leaves_no_report_that_looks_current(finished, undisturbed):
    notes = finished.results / "reports" / "my notes.txt"
    notes.write_text("mine")
    path = min(finished.corpus.rglob("SA1.WAV"))
    audio = path.read_bytes()
    path.write_bytes(audio[:5000])
    finished.voxflow("run", status=1)
    assert list((finished.results / "reports").iterdir()) == [notes]
    assert (finished.results / "reports-outdated" / "small" / "accuracy.csv").is_file()
    path.write_bytes(audio)
    finished.voxflow("run")
    assert finished.accuracy() == undisturbed.accuracy()
    assert not (finished.results / "reports-outdated").exists()


def test_a_file_from_a_newer_release_is_refused_and_kept(finished):
    path = finished.results / min(under("models", finished.stamps()))
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    before = path.read_bytes()
    assert f"{path} has format version 99" in finished.voxflow("run", status=1)
    assert path.read_bytes() == before


def test_a_ctrl_c_that_arrives_in_a_finaliser_still_ends_the_job():
    script = """
import sys, time
from voxflow.pipeline.stages.job import _repeat_lost_interrupt

class Dying:
    def __del__(self):
        raise KeyboardInterrupt

sys.unraisablehook = _repeat_lost_interrupt
try:
    Dying()
    time.sleep(60)
except KeyboardInterrupt:
    sys.exit(130)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, preexec_fn=as_in_a_terminal)
    assert (ended.returncode, ended.stderr) == (130, b"")
