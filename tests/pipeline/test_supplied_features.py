"""Studies on embeddings and frames that another program computed."""

import pickle
import shutil
import sys

import kaldiio
import numpy as np
import pytest

from projects import Project, read_rows, stores, under
from voxflow import Recognizer, VoxflowError
from voxflow.audio import read_audio
from voxflow.config.features import FrontEnd
from voxflow.pipeline.export import export_bank
from voxflow.pipeline.stages.features import extract_features

FILES = {"kind": "files", "path": "vectors"}
MFCC = FrontEnd.of({"sample_rate": 16000})
VQ = {"kind": "vq", "components": 4}


def recordings(project):
    return sorted(path.relative_to(project.corpus) for path in project.corpus.rglob("*.WAV"))


def embeddings(project):
    """Each speaker has an axis of their own."""
    speakers = sorted({path.parent.name for path in recordings(project)})
    rng = np.random.default_rng(0)
    return {
        path: (np.eye(8)[speakers.index(path.parent.name)] + rng.normal(0, 0.1, 8)).astype(np.float32)
        for path in recordings(project)
    }


def cepstra(project):
    return {
        own: MFCC.extract(read_audio(project.corpus / own, rate=16000)).frames for own in recordings(project)
    }


def save(project, arrays, folder="vectors", name=lambda path: path.with_suffix(".npy")):
    files = [project.folder / folder / name(path) for path in arrays]
    for file, array in zip(files, arrays.values(), strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, array)
    return files


def decisions(project):
    return read_rows(project.results / "reports/small/decisions.csv")


def keys(plan):
    return {path: task.file.key for path, task in plan.tasks["extract_features"].items()}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, speakers=3)
    project.config["studies"]["small"] = {"systems": {"features": dict(FILES), "model": "cosine"}}
    return project


def test_embeddings_score_whole_files_and_only_a_change_of_values_recomputes(project):
    arrays = embeddings(project)
    files = save(project, arrays)
    assert "one embedding for each recording, so its systems take no windows" in project.run()
    assert [(row["segment_s"], float(row["accuracy"])) for row in project.rows()] == [
        ("file", 100),
        ("joined", 100),
    ]
    rows = [row for row in decisions(project) if row["segment_s"] == "file"]
    own = {
        path.stem.lower(): array / np.linalg.norm(array)
        for path, array in arrays.items()
        if path.parent.name.lower() == rows[0]["speaker"]
    }
    (enrolled,) = project.plan().report.studies[0].protocols["all"]
    mean = np.mean([own[clip.name] for clip in enrolled.enrolled[rows[0]["speaker"]]], axis=0)
    cosine = own[rows[0]["utterance"]] @ mean / np.linalg.norm(mean)
    assert float(rows[0]["score"]) == pytest.approx(cosine, abs=1e-4)
    methods = (project.results / "reports/small/methods.txt").read_text()
    assert "One embedding of 8 values for each recording came from “vectors”" in methods
    assert "encoder" not in methods

    np.save(files[0], 1 + np.load(files[0]))
    written = project.rewritten_by(project.run)
    assert (len(under("features", written)), len(under("models", written))) == (1, 1)
    (project.folder / "vectors").rename(project.folder / "moved")
    project.study["systems"]["features"]["path"] = "moved"
    assert stores(project.rewritten_by(project.run)) <= {"reports"}


def test_embeddings_fuse_with_cepstra_beside_systems_that_take_windows(project):
    save(project, embeddings(project))
    save(
        project, {path: np.roll(own, k) for k, (path, own) in enumerate(embeddings(project).items())}, "poor"
    )
    project.study["segment_s"] = [1, "file"]
    project.study["systems"] = [
        {"features": FILES | {"path": ["vectors", "poor"]}},
        {"fuse": {"a": {"features": FILES}, "b": {"model": VQ, "weight": 0.01}}, "norm": "s"},
        {"model": VQ},
    ]
    assert "no such window" not in project.run()
    rows = {(row["system"], row["segment_s"]): row for row in project.rows() if int(row["total"])}
    assert [name for name, segment in rows if segment == "1"] == ["mfcc-12 vq-4"]
    right = {
        name: float(row["accuracy"]) == 100 for (name, segment), row in rows.items() if segment == "file"
    }
    assert right["files cosine path=vectors"] and right["files+mfcc-12 cosine+vq-4 norm=s"]
    assert not right["files cosine path=poor"]


@pytest.mark.parametrize("split", ["auto", "time"])
def test_frames_do_as_the_front_end_that_made_them_in_windows_classes_and_cuts(project, split):
    save(project, cepstra(project), name=lambda path: f"{path}.npy")
    systems = {"features": [FILES, "mfcc"], "model": VQ, "phone_class": ["all", "vowels"]}
    project.study.update(split=split, segment_s=[0.2, "file"], systems=systems)
    project.run()
    ours, theirs = (
        np.array(
            [[float(row["total"]), float(row["accuracy"])] for row in project.rows() if name in row["system"]]
        )
        for name in ("files", "mfcc")
    )
    assert len(ours) == 4
    assert ours[:, 0] == pytest.approx(theirs[:, 0], rel=0.1)  # A cut shifts the grid of frames.
    assert ours[:, 1] == pytest.approx(theirs[:, 1], abs=5)


def test_frames_of_another_hop_serve_whole_files_until_the_hop_is_given(project):
    save(project, {path: own[::2] for path, own in cepstra(project).items()})
    project.study["systems"]["model"] = VQ
    assert "do not fill their recordings at `hop_ms: 10` (about 20" in project.run()
    assert {row["segment_s"] for row in project.rows()} == {"file", "joined"}
    project.study["systems"]["phone_class"] = "vowels"
    with pytest.raises(VoxflowError, match="correct `hop_ms`"):
        project.plan()
    project.study["systems"]["features"]["hop_ms"] = 20
    assert len(project.plan().report.studies[0].study.segment_s) == 5
    (file, *_) = sorted((project.folder / "vectors").rglob("*.npy"))
    np.save(file, np.load(file)[:30])
    with pytest.raises(VoxflowError, match=rf"{file}: has 30 frames of 20 ms"):
        project.plan()


def test_frames_in_columns_are_refused(project):
    save(project, {path: own.T for path, own in cepstra(project).items()})
    with pytest.raises(VoxflowError, match="Save them transposed"):
        project.plan()


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_every_faulty_file_is_named_at_once_and_none_is_unpickled(project):
    files = save(project, embeddings(project))
    files[0].unlink()
    np.save(files[1], np.ones(9))
    np.save(files[2], np.full(8, np.nan))
    np.save(files[3], np.ones((5, 8)))
    np.save(files[4], np.array([Trap(project.folder / "ran")]))
    files[5].write_bytes(files[5].read_bytes()[:-4])
    np.save(files[6], np.zeros(8))
    np.save(files[7].with_suffix(".WAV.npy"), np.ones(8))
    np.save(files[8], np.load(files[8]).astype(">f8")[None, None])
    with pytest.raises(VoxflowError) as caught:
        project.plan()
    faults = ["is missing", "has the shape (9,)", "holds NaN", "has the shape (5, 8)", "is damaged"]
    for file, fault in zip(files, [*faults, "is damaged", "holds only zeros", "differs from"], strict=False):
        assert f"{file}: {fault}" in str(caught.value)
    assert str(files[8]) not in str(caught.value)
    assert not (project.folder / "ran").exists()


def test_only_the_recordings_of_a_study_need_arrays_and_a_job_notices_a_late_change(project):
    project.study["speakers"] = {"utterance": "sx*"}
    files = save(project, {path: own for path, own in embeddings(project).items() if "SX" in path.name})
    plan = project.plan()
    front_end = plan.report.studies[0].experiments[0].runs[0].enrolment.system.features
    for clip in plan.files.inputs.clips:
        assert plan.files.supplies(front_end, clip) == clip.name.startswith("sx")
        assert plan.files.supplies(MFCC, clip)
    np.save(files[0], np.ones(8))
    with pytest.raises(VoxflowError, match="changed during the run"):
        list(extract_features([*plan.tasks["extract_features"].values()]))


@pytest.mark.parametrize(
    ("name", "key", "text"),
    [
        ("x.scp", str, False),
        ("x.ark", lambda path: "-".join(path.with_suffix("").parts), False),
        ("x.ark", lambda path: f"{path.parent.name}-{path.stem}".lower(), True),
    ],
)
def test_kaldi_archives_give_what_npy_files_do_even_after_a_move(project, name, key, text):
    arrays = embeddings(project)
    for array in arrays.values():
        array[:] = np.round(array * 64) / 64
    save(project, arrays)
    expected, old = keys(project.plan()), project.folder / "old"
    old.mkdir()
    entries = {key(path): own for path, own in arrays.items()}
    kaldiio.save_ark(str(old / "x.ark"), entries, scp=str(old / "x.scp"), text=text)
    old.rename(project.folder / "new")
    project.study["systems"]["features"]["path"] = f"new/{name}"
    assert keys(project.plan()) == expected


def test_an_archive_runs_no_code_and_names_the_library_that_it_needs(project, monkeypatch):
    ran, settings = project.folder / "ran", project.study["systems"]["features"]
    (project.folder / "pipe.scp").write_text(f"a touch {ran} |\n")
    (project.folder / "pickle.ark").write_bytes(b"a PKL" + pickle.dumps(Trap(ran)))
    (project.folder / "pickle.scp").write_text("a pickle.ark:2\n")
    kaldiio.save_ark(str(project.folder / "x.ark"), {"a": np.ones(3)})
    monkeypatch.setitem(sys.modules, "kaldiio.matio", None)
    for settings["path"], message in {
        "pipe.scp": "line 1.*never run",
        "pickle.ark": "is not a Kaldi matrix",
        "pickle.scp": "is not a Kaldi matrix",
        "x.ark": "pip install kaldiio",
        "nowhere": "does not exist",
        "corpus": "gives no array",
    }.items():
        with pytest.raises(VoxflowError, match=message):
            project.plan()
    assert not ran.exists()


@pytest.mark.parametrize(
    ("study", "system", "message"),
    [
        ({"segment_s": 1}, {}, "cannot score windows"),
        ({"split": "time"}, {}, "would be cut"),
        ({"conditions": {"noisy": {"degrade": {"noise": "white"}}}}, {}, "cannot be degraded"),
        ({"class_profile": {"features": FILES}}, {}, "supply frames"),
        ({}, {"phone_class": "vowels"}, "supply frames"),
        ({}, {"limit": {"test_s": 1}}, "supply frames"),
        ({}, {"model": "gmm"}, "`gmm` models frames"),
    ],
)
def test_what_an_embedding_cannot_serve_is_refused(project, study, system, message):
    save(project, embeddings(project))
    project.study.update(study)
    project.study["systems"].update(system)
    with pytest.raises(VoxflowError, match=message):
        project.plan()


def test_a_copy_is_a_source_of_its_own_and_no_bank_is_made_of_files(project):
    save(project, embeddings(project))
    shutil.copytree(project.folder / "vectors", project.folder / "copy")
    project.study["systems"]["features"]["path"] = ["vectors", "copy"]
    assert len({path.split("/")[1] for path in keys(project.plan())}) == 2
    with pytest.raises(VoxflowError, match="features for new audio"):
        export_bank(project.request(), project.folder / "bank", system="files cosine path=copy")
    with pytest.raises(VoxflowError, match="features for new audio"):
        Recognizer({"features": FILES})
