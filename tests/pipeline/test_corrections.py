"""Automatic labels: corrected TextGrids are kept and used, and the report says how labels came about."""

import shutil

import h5py
import numpy as np
import pytest
import soundfile as sf
from praatio import textgrid

from projects import Project, stores
from voxflow.base.errors import VoxflowError
from voxflow.cli import studies
from voxflow.demo import write_timit
from voxflow.labels import Labels
from voxflow.pipeline.plan import files
from voxflow.pipeline.results.labels import clip_labels
from voxflow.pipeline.stages import labels as stage
from voxflow.pipeline.stages.job import make_files


class HalfVowels:
    """In place of the aligner, which takes seconds. It cannot align a transcript with a digit."""

    def label(self, samples, transcript):
        edges_s = np.linspace(0, len(samples) / stage.RATE, 3)
        aligned = transcript and not any(map(str.isdigit, transcript))
        return Labels(edges_s[:-1], edges_s[1:], ("aa", "s")), "aligned" if aligned else "recognized"


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    write_timit(folder, speakers=2)
    return [
        [sf.read(path)[0] for path in sorted(own.parent.glob("*.WAV"))[:3]]
        for own in sorted(folder.rglob("SA1.WAV"))
    ]


@pytest.fixture
def project(tmp_path, speech, monkeypatch):
    monkeypatch.setattr(stage, "Aligner", HalfVowels)
    monkeypatch.chdir(tmp_path)
    project = Project(
        tmp_path, speakers=0, corpus={"path": "corpus", "labels": "auto", "assume_english": True}
    )
    system = {"phone_class": "vowels", "model": {"kind": "vq", "components": 2}}
    project.study.update(segment_s=["file"], systems=[system])
    for speaker, recordings in zip(("ann", "bob"), speech, strict=True):
        (project.corpus / speaker).mkdir(parents=True)
        for number, samples in enumerate(recordings):
            sf.write(project.corpus / speaker / f"{number}.wav", samples, 16000)
    return project


def correct(project):
    """Makes all of one recording a vowel."""
    grid = min(project.results.glob("labels/*/ann/0.TextGrid"))
    grid.write_text(grid.read_text().replace('"s"', '"iy"'))
    return grid


def vowel_share(project, **overrides):
    """Of the corrected recording, in the subset that a run uses."""
    subset = min(task.file.location for task in project.plan(**overrides).tasks["build_subsets"].values())
    with h5py.File(subset) as file:
        seconds = file["class seconds"][0]
    return pytest.approx(seconds[0] / seconds.sum(), abs=1e-3)


def upgrade(monkeypatch):
    """A new aligner labels into a new folder."""
    folder = files.folder
    monkeypatch.setattr(files, "folder", lambda kind, *rest: folder(kind, *rest, kind == "labels"))


def test_a_correction_is_used_and_outlives_forcing_an_upgrade_a_copy_and_cleaning(
    project, monkeypatch, tmp_path_factory
):
    project.run()
    assert vowel_share(project) == 0.5
    grid = correct(project)
    text = grid.read_text()
    assert stores(project.rewritten_by(project.run)) == {"subsets", "models", "scores", "reports"}
    assert vowel_share(project) == 1
    list(make_files(stage.label_phones, [*project.plan().tasks["label_phones"].values()], forced=True))
    assert grid.read_text() == text

    upgrade(monkeypatch)
    assert f"Corrected TextGrids that are used (1): {grid}" in project.run()
    assert vowel_share(project) == 1
    copy = shutil.copytree(
        project.folder, tmp_path_factory.mktemp("copy") / "project", copy_function=shutil.copy
    )
    studies.clean(out=str(copy / "results"), yes=True)
    old = copy / grid.relative_to(project.folder)
    assert set(old.parents[1].glob("*/*")) == {old, old.with_suffix(".h5")}
    assert old.read_text() == text


def test_a_folder_given_as_label_root_is_not_cleaned(project):
    project.run()
    folder = correct(project).parents[1]
    project.config["corpus"] = {"path": "corpus", "label_root": str(folder)}
    project.run()
    studies.clean(yes=True)
    assert len(list(folder.rglob("*.TextGrid"))) == 6
    assert vowel_share(project) == 1


@pytest.mark.parametrize("how", ["manifest", "links"])
def test_labels_that_the_corpus_points_at_are_not_cleaned(project, how):
    project.run()
    grids = sorted(project.results.rglob("*.TextGrid"))
    audio = [project.corpus / grid.parent.name / f"{grid.stem}.wav" for grid in grids]
    rows = ["path,speaker,label_path"]
    for path, grid in zip(audio, grids, strict=True):
        rows.append(f"{path},{path.parent.name},{grid}")
        if how == "links":
            path.with_suffix(".TextGrid").symlink_to(grid)
    if how == "manifest":
        (project.corpus / "manifest.csv").write_text("\n".join(rows))
    project.config["corpus"] = "corpus"
    project.run()
    studies.clean(yes=True)
    assert sorted(project.results.rglob("*.TextGrid")) == grids


def test_the_first_releases_textgrids_are_told_apart_without_a_checksum(project, monkeypatch):
    project.run()
    for grid in project.results.rglob("*.TextGrid"):
        grid.write_text(grid.read_text().rpartition("!")[0])
        with h5py.File(grid.with_suffix(".h5"), "r+") as file:
            del file.attrs["audio"], file.attrs["checksum"]
    grid = correct(project)
    upgrade(monkeypatch)
    assert "are used (1)" in project.run()
    grids = set(project.results.rglob("*.TextGrid"))
    studies.clean(yes=True)
    assert set(project.results.rglob("*.TextGrid")) == grids
    assert vowel_share(project) == 1


def test_a_correction_that_is_broken_contradicted_or_for_other_audio_stops_the_run(project, monkeypatch):
    project.run()
    grid, audio = correct(project), project.corpus / "ann" / "0.wav"
    text = grid.read_text()
    grid.write_text(text[:300])
    with pytest.raises(VoxflowError, match=f"{grid}.*cut short.*Deleting"):
        project.plan()
    grid.write_text(text)

    sf.write(audio, sf.read(audio)[0] / 2, 16000)
    with pytest.raises(VoxflowError, match=f"{grid} does not fit the audio"):
        project.plan()
    grid.with_suffix(".h5").unlink()
    assert "are used (1)" in project.run()

    other = shutil.copytree(grid.parents[1], project.results / "labels" / "automatic-0123456789")
    (other / "ann" / grid.name).write_text(text.replace('"iy"', '"m"'))
    with pytest.raises(VoxflowError, match="different corrections of one recording"):
        project.plan()


def test_fallbacks_and_corrections_are_counted_in_the_report_and_the_methods(project):
    for name, words in {"ann/1": "hello", "ann/2": "hello", "bob/0": "route 66"}.items():
        (project.corpus / f"{name}.txt").write_text(words)
    project.run()
    grid = correct(project)
    assert len(textgrid.openTextgrid(grid.with_stem("1"), False).tiers[0].entries) == 2
    project.run()
    for name in ("index.html", "summary.txt", "corpus.csv", "small/methods.txt"):
        assert (
            "2 aligned with a transcript, 1 recognised because a transcript could not be aligned, "
            "2 recognised without a transcript and 1 read from a corrected TextGrid"
        ) in " ".join((project.results / "reports" / name).read_text().split())


def test_a_split_by_time_crops_the_labels_of_whole_recordings(project, speech):
    for speaker, recordings in zip(("ann", "bob"), speech, strict=True):
        shutil.rmtree(project.corpus / speaker)
        (project.corpus / speaker).mkdir()
        sf.write(project.corpus / speaker / "talk.wav", np.concatenate(recordings), 16000)
        (project.corpus / speaker / "talk.txt").write_text("hello")

    def cut_labels():
        sources = [own for task in project.plan().tasks["build_subsets"].values() for own in task.labels]
        assert all(own.clip.offset_s is not None for own in sources)
        return [(own.phones, own.ends_s.round(4).tolist()) for own in map(clip_labels, sources)]

    project.run()
    assert [task.transcript for task in project.plan().tasks["label_phones"].values()] == ["hello"] * 2
    automatic = cut_labels()
    assert [phones for phones, _ in automatic] == [("aa", "s"), ("s",)] * 2
    project.config["corpus"] = {"path": "corpus", "label_root": str(min(project.results.glob("labels/*")))}
    assert cut_labels() == automatic
