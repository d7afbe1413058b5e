"""Studies with an encoder, on synthetic speech and a small network."""

import shutil

import h5py
import numpy as np
import pytest
import soundfile as sf
import yaml

from encoders import kaldi_fbank, reference_embedding, write_encoder
from projects import Project, read_rows, stores, under
from voxflow import VoxflowError
from voxflow.pipeline.results.frames import Subset
from voxflow.pipeline.stages import scores as scores_stage

GMM = {"model": {"components": 4}}


@pytest.fixture
def project(tmp_path, encoder):
    project = Project(tmp_path)
    project.study["systems"] = [{"features": "encoder"}]
    return project


def first_tests(plan):
    """The first test speaker's task, and their clips."""
    task = next(iter(plan.tasks["score_trials"].values()))
    return task, plan.report.studies[0].protocols["all"][0].tests[task.tests[0].speaker]


def test_files_and_windows_are_embedded_whole_and_stored(project):
    for path in project.corpus.rglob("SX*.WAV"):
        sf.write(path, np.insert(sf.read(path, dtype="int16")[0], 20_000, [0] * 5000), 16000, format="NIST")
    project.run(corpus={"labels": "none"})
    plan = project.plan(corpus={"labels": "none"})
    task, clips = first_tests(plan)
    trained = task.enrolment.load()
    models = np.array([own["embedding"] for own in trained.environments[0].streams[0].speakers])
    models /= np.linalg.norm(models, axis=1, keepdims=True)
    windows = 0
    for clip, heard in zip(clips, scores_stage._heard(trained, task.tests[0]), strict=True):
        frames = kaldi_fbank(clip.samples(16000))
        whole = trained.score(heard)[:, 0]
        np.testing.assert_allclose(whole, models @ reference_embedding(frames), atol=1e-3)
        for start in range(0, int(100 * clip.duration_s) - 49, 25):
            found = trained.score(heard, np.array([[start, start + 50]]) / 100)[:, 0]
            expected = models @ reference_embedding(frames[max(0, start - 1) : start + 49])
            np.testing.assert_allclose(found, expected, atol=2e-3)
            windows += not any(a < (start + 50) / 100 and start / 100 < b for a, b in clip.gaps_s)
    assert any(clip.gaps_s for clip in clips)
    assert (task.file.arrays()["trials_0.5"]["file"] < len(clips)).sum() == windows
    stored = task.tests[0].speech[task.enrolment.system.features, False].files[0]
    with h5py.File(stored.location) as file:
        assert (file["features"].shape, file["positions"].shape) == ((1, 24), (1,))


def test_embeddings_are_keyed_by_the_weights_and_shared_by_back_ends(project, encoder, monkeypatch):
    project.run()
    monkeypatch.setenv("VOXFLOW_ENCODER", str(shutil.copy(encoder, project.folder / "moved.onnx")))
    assert stores(project.rewritten_by(project.run)) == {"reports"}
    project.study["systems"] += [
        {
            "features": {"kind": "encoder", "path": "moved.onnx"},
            "model": "plda",
            "norm": "as",
            "cohort_top": 2,
        }
    ]
    assert not under("features", project.rewritten_by(project.run))
    assert [row["model"] for row in project.rows() if row["segment_s"] == "joined"] == ["cosine", "plda"]
    assert "AS-norm) used the 2 highest" in (project.results / "reports/small/methods.txt").read_text()
    write_encoder(project.folder / "moved.onnx", seed=1)
    assert {"features", "models", "scores"} <= stores(project.rewritten_by(project.run))


def test_other_systems_keep_their_windows_and_are_compared_on_the_common_ones(project):
    project.study.update(segment_s=0.5, systems=[GMM])
    project.run()
    (alone,) = project.rows()
    project.study["systems"] += [{"features": "encoder"}]
    project.run()
    dense, sparse = project.rows()
    assert (dense["correct"], dense["total"]) == (alone["correct"], alone["total"])
    assert int(sparse["total"]) == pytest.approx(int(dense["total"]) / 25, abs=8)
    right = 0
    for task in project.plan().tasks["score_trials"].values():
        arrays = task.file.arrays()
        for k, speaker in enumerate(() if task.enrolment.system.embeds else arrays["file_speakers"]):
            trials = arrays["trials_0.5"]
            right += np.sum(trials["decision"][trials["file"] == k][::25] == speaker)
    (pair,) = read_rows(project.results / "reports/small/pairs.csv")
    expected = 100 * abs(right - int(sparse["correct"])) / int(sparse["total"])
    assert float(pair["difference"]) == pytest.approx(expected, abs=0.006)
    seconds = [float(row["train_s"]) for row in read_rows(project.results / "reports/small/speakers.csv")]
    assert seconds[:4] == pytest.approx(seconds[4:], rel=0.01)


def test_a_phonetic_class_is_embedded_from_its_own_frames(project):
    project.study["systems"] = [{"features": "encoder", "phone_class": "nasals"}]
    project.run()
    plan = project.plan()
    task, clips = first_tests(plan)
    (speech,) = task.tests[0].speech.values()
    subset = Subset(speech.subset)
    training = tuple(name for name in subset.utterances if name not in speech.clips)
    model = reference_embedding(np.concatenate([own.frames for own in subset.by_clip("nasals", training)]))
    positions = subset.by_clip("nasals", speech.clips)[0].positions
    frames = kaldi_fbank(clips[0].samples(16000))[(positions - 200) // 160]
    assert 10 < len(frames) < 100
    assert task.file.arrays()["scores_file"][0, 0] == pytest.approx(
        model @ reference_embedding(frames), abs=1e-3
    )


def test_snakemake_runs_the_default_recipe_and_names_what_it_stood_for(project, encoder):
    shutil.copy(encoder, project.folder / "near.onnx")
    project.environment["VOXFLOW_ENCODER"] = "near.onnx"
    project.study.update(segment_s="file", split={"train": {"text": "sa*"}, "test": {"text": "si*"}})
    project.study["systems"] = [{"recipe": "default"}, {"recipe": "default", "model": {"components": 4}}]
    project.save()
    project.lean().voxflow("run")
    assert [row["model"] for row in project.rows()] == ["fused", "classic"]
    saved = project.results / "reports" / "config.yaml"
    systems = yaml.safe_load(saved.read_text())["studies"]["small"]["systems"]
    assert [own["recipe"] for own in systems] == ["fused", "classic"]
    assert project.request(str(saved)).config().selected == project.request().config().selected

    del project.environment["VOXFLOW_ENCODER"]
    before = project.stamps()
    assert "voxflow fetch encoder" in project.voxflow("clean", "--yes", status=1)
    project.voxflow("run", "--study", "typo", status=1)
    assert project.stamps() == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"systems": {"features": "encoder", "model": "gmm"}}, "Set `model: cosine`"),
        ({"join": True}, "Set `join: false`"),
        ({"join": True, "systems": {"recipe": "default"}}, "Set `join: false`"),
        ({"systems": {"recipe": "nueral"}}, "Did you mean `neural`"),
        (
            {"systems": {"features": {"kind": "encoder", "path": "gone.onnx"}}},
            "gone.onnx, which is not a file",
        ),
    ],
)
def test_what_cannot_work_is_refused_with_the_remedy(project, changes, message):
    project.study.update(changes)
    with pytest.raises(VoxflowError, match=message):
        project.plan()
