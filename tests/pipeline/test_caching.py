"""What each kind of change recomputes. Every test starts from a finished run and leaves one."""

import os
import shutil
from unittest import mock

import pytest
import soundfile as sf

from projects import CHECKOUT, Project, stores, under
from voxflow.demo import write_timit
from voxflow.pipeline.plan import keys
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.workspace import Workspace


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its keys follow a copy of the library, which tests can edit."""
    project, source_of = Project(tmp_path_factory.mktemp("caching")), keys._source_of
    library = CHECKOUT / "workflow" / "voxflow"
    project.library = shutil.copytree(library, tmp_path_factory.mktemp("copy") / "voxflow")

    def in_the_copy(module):
        return (path := source_of(module)) and project.library / path.relative_to(library)

    with mock.patch.object(keys, "_source_of", in_the_copy):
        project.run()
        yield project


def rerun(project):
    return project.rewritten_by(project.run)


def first_file(project, name):
    path = sorted(project.corpus.rglob(name))[0]
    return path, path.parent.name.lower()


def append(path, text):
    path.write_text(path.read_text() + text)


def test_nothing_touched_audio_and_a_comment_recompute_nothing(project):
    for path in project.corpus.rglob("*.WAV"):
        path.touch()
    append(project.library / "models" / "gmm.py", "\n# A comment.\n")
    append(project.library / "features" / "mfcc.py", "\n# A comment.\n")
    assert rerun(project) == set()


def test_a_report_setting_rewrites_the_reports(project):
    project.config["report"] = {"title": "Another title"}
    assert stores(rerun(project)) == {"reports"}
    assert "Another title" in (project.results / "reports" / "index.html").read_text()


def test_segments_recompute_scores_and_changing_back_only_reports(project):
    before, segments = project.accuracy(), project.study["segment_s"]
    project.study["segment_s"] = [0.25, "file"]
    assert stores(rerun(project)) == {"scores", "reports"}
    assert {row["segment_s"] for row in project.rows()} == {"0.25", "file"}
    project.study["segment_s"] = segments
    assert stores(rerun(project)) == {"reports"}
    assert project.accuracy() == before


@pytest.mark.parametrize("change", ["setting", "code"])
def test_a_change_to_one_kind_of_model_retrains_only_that_kind(project, change):
    if change == "setting":
        project.study["systems"][0]["model"]["iterations"] = 3
    else:
        append(project.library / "models" / "gmm.py", "\nEDITED = True\n")
    written = rerun(project)
    assert stores(written) == {"models", "scores", "reports"}
    assert len(under("models", written)) == 2 * len(list(project.corpus.rglob("SA1.WAV")))
    assert all("gmm" in path for path in under("models", written) | under("scores", written))


def test_a_label_file_recomputes_its_speakers_subset_and_class_models(project):
    path, speaker = first_file(project, "SA1.PHN")
    lines = path.read_text().splitlines()
    path.write_text("\n".join([lines[0].replace("h#", "aa"), *lines[1:]]))
    written = rerun(project)
    assert stores(written) == {"subsets", "models", "scores", "reports"}
    assert [p.rpartition("/")[2] for p in under("subsets", written)] == [f"{speaker}.h5"]
    assert all("vowels" in p and p.endswith(f"/{speaker}.h5") for p in under("models", written))


def test_the_class_map_recomputes_subsets_but_not_features(project):
    before = project.accuracy()
    project.config["phone_classes"] = {"vowels": "iy ih eh ae aa"}
    written = rerun(project)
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
    written = rerun(project)
    assert [p.split("/", 2)[2] for p in under("features", written)] == [f"{speaker}/sa2.h5"]
    assert [p.rpartition("/")[2] for p in under("models", written)] == [f"{speaker}.h5"] * 4
    assert stores(written) == {"features", "subsets", "models", "scores", "reports"}
    assert len(list((project.results / "features").iterdir())) == 1


def test_an_added_speaker(project, tmp_path):
    write_timit(tmp_path, speakers=5)
    known = {path.parent.name for path in project.corpus.rglob("SA1.WAV")}
    (new,) = (path.parent for path in tmp_path.rglob("SA1.WAV") if path.parent.name not in known)
    shutil.copytree(new, project.corpus / new.relative_to(tmp_path))
    written = rerun(project)
    assert stores(written) == {"features", "subsets", "models", "scores", "reports"}
    own = under("features", written) | under("subsets", written) | under("models", written)
    assert len(own) == 10 + 1 + 4
    assert all(new.name.lower() in path for path in own)


def reword(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_reworded_messages_and_methods_rewrite_at_most_the_reports(project):
    for name, old, new in [
        ("features/filterbanks.py", "are so narrow", "are too narrow"),
        ("system/enrolment.py", "have enough speech", "have the speech"),
        ("audio/read.py", "Check the array and its rate.", "Look at the array."),
        ("models/gmm.py", "Mixtures of", "Blends of"),
        ("models/vq.py", "45 * frame_s", "50 * frame_s"),
    ]:
        reword(project.library / name, old, new)
    before = Reports(Workspace(project.results))
    assert not before.made_from(project.plan().report.file.key)
    assert stores(rerun(project)) <= {"reports"}


def test_a_compiler_flag_recomputes_everything(project):
    reword(project.library / "base" / "jit.py", '"fastmath": True', '"fastmath": False')
    assert stores(rerun(project)) >= {"features", "subsets", "models", "scores"}


def test_snakemake_follows_the_keys_and_recomputes_what_is_forced_or_deleted(tmp_path):
    project = Project(tmp_path, speakers=3).lean()
    project.run()
    written = project.rerun("--forceall")
    assert stores(written) == {"features", "subsets", "models", "scores", "reports"}
    for path in project.corpus.rglob("*.WAV"):
        path.touch()
    assert "Nothing to be done" in project.snakemake("--dry-run")

    deleted = {min(under(store, written)) for store in stores(written)} | {"reports/small/accuracy.csv"}
    for path in deleted:
        (project.results / path).unlink()
    assert project.rerun() == deleted

    written = project.rerun("--forcerun", "train_models")
    assert stores(written) == {"models", "scores", "reports"}
    assert len(under("models", written)) == 4 * 3
    assert "Nothing to be done" in project.snakemake()

    project.study["segment_s"] = [0.25]
    assert stores(project.rerun()) == {"scores", "reports"}
