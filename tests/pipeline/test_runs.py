"""Whole runs, as users start them."""

import re
import shutil

import h5py
import pytest
import soundfile as sf

import voxflow
from projects import Project, read_rows


def test_the_demo_runs_with_the_shipped_config(tmp_path):
    project = Project(tmp_path, speakers=0)
    (tmp_path / "config.yaml").unlink()
    output = project.snakemake()
    assert "joined" in output
    assert str(project.results / "reports" / "index.html") in output
    assert "synthetic" in (project.results / "reports" / "index.html").read_text().lower()
    rows = {
        (r["features"], r["phone_class"], r["model"], r["segment_s"]): r for r in project.rows("overview")
    }
    assert rows["mfcc-12", "all", "gmm", "joined"]["total"] == "24"
    assert float(rows["mfcc-12", "all", "gmm", "joined"]["accuracy"]) > 90
    assert 60 < float(rows["mfcc-12", "all", "gmm", "0.5"]["accuracy"]) < 99
    with h5py.File(min(project.results.glob("features/mfcc-12-*/*/sa1.h5"))) as file:
        assert file["features"].dtype == "float32"
        assert file["features"].shape == (len(file["positions"]), 12)
        assert (file.attrs["format_version"], file.attrs["kind"], file.attrs["frame_ms"]) == (1, "mfcc", 32)
    project.call("snakemake", "--snakefile", project.snakefile, "--report", "snakemake.html")
    assert "accuracy.csv" in (tmp_path / "snakemake.html").read_text()


def test_results_depend_on_neither_cores_nor_shards(tmp_path):
    systems = [{"model": {"start": "random", "components": 8}, "limit": {"train_s": 3, "pick": "random"}}]
    one, eight = (Project(tmp_path / name, speakers=6, shards=n) for name, n in (("one", 1), ("eight", 3)))
    one.study["systems"] = eight.study["systems"] = systems
    one.run()
    eight.save()
    eight.lean().snakemake(cores=8)
    assert len(list(eight.results.glob("index/train_models/*"))) == 3
    assert one.accuracy() == eight.accuracy()


def test_awkward_paths_and_speaker_names(tmp_path, monkeypatch):
    project = Project(tmp_path / "my {folder} 'é\" $(touch pwned)", results="out {x} ü'")
    project.results = project.folder / project.config["results"]
    names = ["../x", "Anna", "anna", "=1+1"]
    rows = [
        f"{path.relative_to(project.corpus)},{name}"
        for name, first in zip(names, sorted(project.corpus.rglob("SA1.WAV")), strict=True)
        for path in sorted(first.parent.glob("*.WAV"))
    ]
    (project.corpus / "manifest.csv").write_text("\n".join(["path,speaker", *rows]))
    project.snakemake()
    assert "up to date" in project.voxflow("run")
    monkeypatch.chdir(project.folder)
    results = voxflow.run(project.folder / "config.yaml")
    assert results == voxflow.load_results(project.results)
    assert set(results.speakers("small", "mfcc-12 vq-4")) == set(names)
    for folder in [*project.results.glob("models/*"), *project.results.glob("features/*")]:
        assert len({path.name.casefold() for path in folder.iterdir()}) == 4
    assert all(project.results in path.parents for path in tmp_path.rglob("*.h5"))
    assert not list(tmp_path.rglob("pwned"))
    assert {row["total"] for row in project.rows() if row["segment_s"] == "joined"} == {"4"}


def test_a_speaker_without_frames_of_a_class_is_a_named_miss(tmp_path):
    project = Project(tmp_path)
    folder = sorted(project.corpus.rglob("SA1.PHN"), key=lambda path: path.parent.name)[0].parent
    for path in folder.glob("*.PHN"):
        path.write_text("".join(f"{line.rsplit(' ', 1)[0]} s\n" for line in path.read_text().splitlines()))
    output = project.run()
    joined = [
        row for row in project.rows() if row["segment_s"] == "joined" and row["phone_class"] == "vowels"
    ]
    assert [(row["correct"], row["total"]) for row in joined] == [("3", "4")] * 2
    assert folder.name.lower() in output


def test_a_speaker_with_one_long_file_is_split_by_time(tmp_path):
    project = Project(tmp_path / "project")
    for first in sorted(project.corpus.rglob("SA1.WAV")):
        (tmp_path / "long" / first.parent.name).mkdir(parents=True)
        with sf.SoundFile(tmp_path / "long" / first.parent.name / "talk.flac", "w", 16000, 1) as talk:
            for path in sorted(first.parent.glob("*.WAV")):
                talk.write(sf.read(path)[0])
    output = project.run(corpus=str(tmp_path / "long"))
    assert "no phone labels" in output
    assert [(r["correct"], r["total"]) for r in project.rows() if r["segment_s"] == "file"] == [
        ("4", "4")
    ] * 2


def test_automatic_labels_are_cached_marked_and_exported(tmp_path):
    project = Project(tmp_path, speakers=2, corpus={"path": "corpus", "labels": "auto"})
    for path in project.corpus.rglob("SI*"):
        path.unlink()
    project.lean().voxflow("run")
    assert len(list(project.results.glob("labels/*/*/*.TextGrid"))) == 14
    assert {row["phone_class"] for row in project.rows()} == {"all", "vowels"}
    assert "automatic" in (project.results / "reports" / "index.html").read_text()
    deleted = min(project.results.glob("labels/*/*/*.TextGrid"))
    deleted.unlink()
    again = {str(path.relative_to(project.results)) for path in (deleted, deleted.with_suffix(".h5"))}
    assert project.rewritten_by(project.run) - {"reports/index.html"} == again


def test_the_rules_declare_what_feeds_them(tmp_path):
    project = Project(tmp_path, speakers=3, corpus={"path": "corpus", "labels": "auto"})
    project.study.update(systems={"model": "map", "norm": "z", "phone_class": "vowels"}, class_profile={})
    project.save()
    graph = project.snakemake("--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    feeds = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    assert {a for a, b in feeds if b == "build_subsets"} == {"label_phones", "extract_features"}
    assert {b for a, b in feeds if a == "train_backgrounds"} == {
        "train_models",
        "fit_cohorts",
        "score_trials",
        "all",
    }
    assert {a for a, b in feeds if b == "write_report"} == {"label_phones", "profile_classes", "score_trials"}


def test_the_linter_wishes_only_for_environments(tmp_path):
    project = Project(tmp_path)
    output = project.call("snakemake", "--snakefile", project.snakefile, "--lint", status=1)
    wishes = {line.strip() for line in output.splitlines() if line.strip().startswith("* ")}
    assert wishes == {"* Specify a conda environment or container for each rule.:"}


def test_an_executor_without_a_shared_file_system_is_refused(tmp_path):
    assert "file system that all jobs share" in Project(tmp_path).snakemake(
        "--shared-fs-usage", "none", status=1
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: p.study["systems"][0]["model"].update(componets=2), "Did you mean `components`?"),
        (lambda p: p.study["systems"][0].update(phone_class="nasal"), "Did you mean `nasals`?"),
        (lambda p: p.config.update(results="corpus"), "never written to"),
        (lambda p: min(p.corpus.rglob("SA1.WAV")).write_text("not audio"), "SA1.WAV"),
        (lambda p: min(p.corpus.rglob("SA1.PHN")).write_text("0 100 h#\n100 x aa\n"), "SA1.PHN: line 2"),
    ],
)
def test_bad_input_is_named_without_a_traceback(tmp_path, change, message):
    project = Project(tmp_path, speakers=2)
    change(project)
    project.save()
    assert message in project.snakemake(status=1)


def test_check_lists_every_problem_and_skip_bad_goes_on(tmp_path):
    project = Project(tmp_path)
    project.study["split"] = "timit"
    project.save()
    assert "Nothing would stop a run" in project.voxflow("check", "corpus")
    cut, source = sorted(project.corpus.rglob("SA1.WAV"))[:2]
    cut.write_bytes(cut.read_bytes()[:20000])
    twin = max(source.parent.glob("SX*.WAV"), key=lambda path: int(path.stem[2:]))
    original = twin.read_bytes()
    sf.write(twin, *sf.read(source, dtype="int16"), format="FLAC")
    shutil.copy(source.with_suffix(".PHN"), twin.with_suffix(".PHN"))
    output = project.voxflow("check", "corpus", status=1)
    assert str(cut) in output
    assert "same audio is on both sides" in output
    assert not project.results.exists()
    assert "same audio is on both sides" in project.voxflow("run", "--skip-bad", status=1)
    twin.write_bytes(original)
    twin.with_suffix(".PHN").unlink()
    project.run(corpus={"skip_bad": True})
    assert f"{cut.parent.name}/SA1.WAV" in (project.results / "reports" / "index.html").read_text()


def test_the_timit_sample(tmp_path, corpora):
    project = Project(tmp_path, speakers=0, corpus=str(corpora / "timit-sample"), run="overview")
    project.run()
    folders = {own.name[:-11]: len(list(own.rglob("*.h5"))) for own in project.results.glob("features/*")}
    assert folders == {"mfcc-12": 160, "lpcc-12": 160, "mfcc-32": 160, "mfcc-24": 32, "picker-mfcc-12": 32}
    assert {len(list(folder.iterdir())) for folder in project.results.glob("models/*")} == {16}
    rows = read_rows(project.results / "reports" / "overview" / "accuracy.csv")
    own = {
        r["segment_s"]: r
        for r in rows
        if (r["features"], r["phone_class"], r["model"]) == ("mfcc-12", "all", "gmm")
    }
    assert (own["joined"]["correct"], own["joined"]["total"]) == ("16", "16")
    assert float(own["0.5"]["accuracy"]) >= 93
