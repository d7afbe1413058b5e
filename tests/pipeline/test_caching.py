"""What each kind of change recomputes. Every test starts from a finished run and leaves one."""

import os
import shutil

import pytest
import soundfile as sf

from projects import CHECKOUT, Project, stores, under
from voxflow.demo import write_timit


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """It runs its own copy of the workflow, so that tests can edit the library."""
    project = Project(tmp_path_factory.mktemp("caching"))
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("workflow", "rules", "scripts", "profiles"):
        shutil.copytree(CHECKOUT / name, copy / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(CHECKOUT / name, copy)
    project.snakefile, project.library = copy / "Snakefile", copy / "workflow" / "voxflow"
    project.environment["PYTHONPATH"] = str(copy / "workflow")
    project.snakemake()
    return project


def first_file(project, name):
    path = sorted(project.corpus.rglob(name))[0]
    return path, path.parent.name.lower()


def append(path, text):
    path.write_text(path.read_text() + text)


def test_nothing_touched_audio_and_a_comment_recompute_nothing(project):
    assert "Nothing to be done" in project.snakemake("--dry-run")
    for path in project.corpus.rglob("*.WAV"):
        path.touch()
    append(project.library / "models" / "gmm.py", "\n# A comment.\n")
    append(project.library / "features" / "__init__.py", "\n# A comment.\n")
    assert project.rerun() == set()


def test_a_report_setting_rewrites_the_reports(project):
    project.config["report"] = {"title": "Another title"}
    assert stores(project.rerun()) == {"reports"}
    assert "Another title" in (project.results / "reports" / "index.html").read_text()


def test_segments_recompute_scores_and_changing_back_only_reports(project):
    before, segments = project.accuracy(), project.study["segment_s"]
    project.study["segment_s"] = [0.25, "file"]
    assert stores(project.rerun()) == {"scores", "reports"}
    assert {row["segment_s"] for row in project.rows()} == {"0.25", "file"}
    project.study["segment_s"] = segments
    assert stores(project.rerun()) == {"reports"}
    assert project.accuracy() == before


@pytest.mark.parametrize("change", ["setting", "code"])
def test_a_change_to_one_kind_of_model_retrains_only_that_kind(project, change):
    if change == "setting":
        project.study["systems"][0]["model"]["iterations"] = 3
    else:
        append(project.library / "models" / "gmm.py", "\nEDITED = True\n")
    written = project.rerun()
    assert stores(written) == {"models", "scores", "reports"}
    assert len(under("models", written)) == 2 * len(list(project.corpus.rglob("SA1.WAV")))
    assert all("gmm" in path for path in under("models", written) | under("scores", written))


def test_a_label_file_recomputes_its_speakers_subset_and_class_models(project):
    path, speaker = first_file(project, "SA1.PHN")
    lines = path.read_text().splitlines()
    path.write_text("\n".join([lines[0].replace("h#", "aa"), *lines[1:]]))
    written = project.rerun()
    assert stores(written) == {"subsets", "models", "scores", "reports"}
    assert [p.rpartition("/")[2] for p in under("subsets", written)] == [f"{speaker}.h5"]
    assert all("vowels" in p and p.endswith(f"/{speaker}.h5") for p in under("models", written))


def test_the_class_map_recomputes_subsets_but_not_features(project):
    before = project.accuracy()
    project.config["phone_classes"] = {"vowels": "iy ih eh ae aa"}
    written = project.rerun()
    assert stores(written) == {"subsets", "models", "scores", "reports"}
    assert all("vowels" in path for path in under("models", written))
    assert project.accuracy() != before


def test_an_audio_file_with_its_old_size_and_an_older_time(project):
    path, speaker = first_file(project, "SA2.WAV")
    size = path.stat().st_size
    samples, rate = sf.read(path, dtype="int16")
    sf.write(path, samples[::-1], rate, format="NIST")
    os.utime(path, (1e9, 1e9))
    assert path.stat().st_size == size
    written = project.rerun()
    assert [p.split("/", 2)[2] for p in under("features", written)] == [f"{speaker}/sa2.h5"]
    assert [p.rpartition("/")[2] for p in under("models", written)] == [f"{speaker}.h5"] * 4
    assert stores(written) == {"features", "subsets", "models", "scores", "reports"}
    assert len(list((project.results / "features").iterdir())) == 1


def test_an_added_speaker(project, tmp_path):
    write_timit(tmp_path, speakers=5)
    known = {path.parent.name for path in project.corpus.rglob("SA1.WAV")}
    (new,) = (path.parent for path in tmp_path.rglob("SA1.WAV") if path.parent.name not in known)
    shutil.copytree(new, project.corpus / new.relative_to(tmp_path))
    written = project.rerun()
    assert stores(written) == {"features", "subsets", "models", "scores", "reports"}
    own = under("features", written) | under("subsets", written) | under("models", written)
    assert len(own) == 10 + 1 + 4
    assert all(new.name.lower() in path for path in own)


def test_deleted_files_alone_are_made_again(project):
    written = project.rerun("--forceall")
    assert stores(written) == {"features", "subsets", "models", "scores", "reports"}
    deleted = {min(under(store, written)) for store in stores(written)} | {"reports/small/accuracy.csv"}
    for path in deleted:
        (project.results / path).unlink()
    assert project.rerun() == deleted


def test_forcing_a_rule_recomputes_it_and_what_follows_once(project):
    written = project.rerun("--forcerun", "train_models")
    assert stores(written) == {"models", "scores", "reports"}
    assert len(under("models", written)) == 4 * len(list(project.corpus.rglob("SA1.WAV")))
    assert "Nothing to be done" in project.snakemake()
