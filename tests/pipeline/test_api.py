"""`voxflow.run` and `voxflow.load_results`."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pandas as pd
import pytest

import voxflow
from projects import Project
from voxflow import VoxflowError
from voxflow.pipeline.results import tables

NAMES = ["007", "NA", "=1+1", "1e3"]
GMM, FUSED, CHOSEN = "mfcc-12 gmm-4 vowels", "mfcc-12+lpcc-12 vq-2", "mfcc-12 vq-chosen"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Moved, and with neither corpus nor config."""
    project = Project(tmp_path_factory.mktemp("project"), run=["My study", "folds"])
    rows = [
        f"{path.relative_to(project.corpus)},{name},{path.stem},0{k}"
        for k, (name, first) in enumerate(zip(NAMES, sorted(project.corpus.rglob("SA1.WAV")), strict=True))
        for path in sorted(first.parent.glob("S[AI]*.WAV"))
    ]
    (project.corpus / "manifest.csv").write_text("\n".join(["path,speaker,text,room", *rows]))
    vq = {"kind": "vq", "components": 2}
    systems = [
        {"phone_class": "vowels", "model": {"components": 4}},
        {"fuse": {kind: {"features": kind, "model": vq} for kind in ("mfcc", "lpcc")}},
        {"model": vq | {"components": [1, 8]}, "choose": "components"},
    ]
    project.config["studies"] = {
        "My study": {"segment_s": [0.5, "file", "joined"], "systems": systems},
        "folds": {"segment_s": ["file"], "split": {"by": "file", "folds": 2}, "systems": {"model": vq}},
    }
    project.run()
    moved = project.results.rename(tmp_path_factory.mktemp("elsewhere") / "moved")
    shutil.rmtree(project.folder)
    return voxflow.load_results(moved)


def test_every_table_goes_into_pandas_and_names_stay_text(results):
    assert set(results.studies) == {"My study", "folds"}
    found = {name: pd.DataFrame(results.table(name, "My study")) for name in results.tables("My study")}
    assert all(len(table) for table in found.values())
    for name in ("manifest", "speakers", "decisions", "split"):
        assert set(found[name]["speaker"]) == set(NAMES)
    assert set(found["manifest"]["room"]) == {"00", "01", "02", "03"}
    accuracy = found["accuracy"]
    assert set(accuracy["segment_s"]) == {"0.5", "file", "joined"}
    assert accuracy["total"].dtype == np.int64
    assert np.allclose(accuracy["accuracy"], 100 * accuracy["correct"] / accuracy["total"], atol=0.006)
    assert found["decisions"].query("segment_s == '0.5'")["score"].isna().all()
    assert results.systems("My study") == [*accuracy["system"].unique()] == [GMM, FUSED, CHOSEN]


def test_a_columns_type_does_not_depend_on_its_first_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 2)
    (tmp_path / "a.csv").write_text("size,score,speaker\n1,1,1\n2,2,2\nchosen,,3\n")
    columns = tables.read_columns(tmp_path / "a.csv")
    assert [[*columns["size"]], [*columns["speaker"]]] == [["1", "2", "chosen"], ["1", "2", "3"]]
    np.testing.assert_equal(columns["score"], [1, 2, np.nan])


@pytest.mark.parametrize("segment", ["file", "joined"])
@pytest.mark.parametrize("system", [GMM, FUSED, CHOSEN])
def test_labelled_scores_give_the_reports_decisions(results, system, segment):
    scores = pd.DataFrame(results.scores("My study", system, segment=segment))
    decisions = pd.DataFrame(results.table("decisions", "My study"))
    decisions = decisions[(decisions["system"] == system) & (decisions["segment_s"] == segment)]
    assert len(scores) == 4 * len(decisions) > 0
    for row in decisions.itertuples():
        trial = scores[(scores["speaker"] == row.speaker) & (scores["utterance"] == row.utterance)]
        assert trial.query("label == 1")["score"].item() == pytest.approx(row.score, abs=1e-4)
        assert trial.query("label == 0")["score"].max() == pytest.approx(row.best_other_score, abs=1e-4)
        assert trial["enroll"][trial["score"].idxmax()] == row.decision


def test_each_score_is_that_of_the_named_model_on_the_named_features(results):
    study, system = "folds", "mfcc-12 vq-2"
    scores = pd.DataFrame(results.scores(study, system, "007"))
    assert (set(scores["fold"]), set(scores["speaker"])) == ({1, 2}, {"007"})
    features = results.features(study, system, "007")
    for (fold, utterance), trial in scores.groupby(["fold", "utterance"]):
        codebooks = (results.model(study, system, own, fold=fold)["codebook"] for own in trial["enroll"])
        distances = [((features[utterance][:, None] - own) ** 2).sum(2).min(1).mean() for own in codebooks]
        assert np.argsort(distances).tolist() == np.argsort(-trial["score"].to_numpy()).tolist()


def test_files_are_found_by_name(results):
    assert set(results.speakers("My study", GMM)) == set(NAMES)
    for kind, count in (("features", 5), ("subsets", 1), ("models", 1)):
        paths = results.files("My study", GMM, kind, "=1+1")
        assert len(paths) == count
        with h5py.File(paths[0]) as file:
            assert (file.attrs["speaker"], file.attrs["path"].split("/")[0]) == ("=1+1", kind)
    assert "lpcc" in str(results.files("My study", FUSED, "features", stream="lpcc")[0])
    choices = pd.DataFrame(results.table("choices", "My study")).query("chosen == 'yes'")
    assert len(results.model("My study", CHOSEN, "NA")["codebook"]) == choices["components"].item()
    for size in (1, 8):
        assert len(results.model("My study", CHOSEN, "NA", components=size)["codebook"]) == size


@pytest.mark.parametrize(
    ("ask", "offer"),
    [
        (lambda r: r.systems("my"), "`My study`"),
        (lambda r: r.table("acuracy", "folds"), "`accuracy`"),
        (lambda r: r.table("accuracy"), "Say which study's.*folds"),
        (lambda r: r.scores("My study", "gmm"), f"`{GMM}`"),
        (lambda r: r.scores("folds", "mfcc-12 vq-2", segment="joined"), "Choose from: `file`"),
        (lambda r: r.model("My study", GMM, 7), "`007`"),
        (lambda r: r.model("My study", GMM, "007", flod=1), "`fold`"),
        (lambda r: r.model("My study", FUSED, "007"), "stream='mfcc' or 'lpcc'"),
        (lambda r: r.model("folds", "mfcc-12 vq-2", "007"), "fold=1 or 2"),
        (lambda r: r.files("My study", GMM, "model"), "`models`"),
        (lambda r: r.files("My study", FUSED, "subsets"), "phone_class"),
        (lambda r: voxflow.run(r.folder), "give {'corpus': "),
        (lambda r: voxflow.load_results(r.folder / "reports"), "holds no finished run"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(results, ask, offer):
    with pytest.raises(VoxflowError, match=offer):
        ask(results)


def test_a_trial_list_has_scores_models_and_features_by_name(tmp_path):
    project = Project(tmp_path, speakers=2)
    folders = sorted(path.parent for path in project.corpus.rglob("SA1.WAV"))
    (a, b), names = (
        (own.relative_to(project.corpus) for own in folders),
        [own.name.lower() for own in folders],
    )
    trials = [(1, a, a), (0, a, b), (0, b, a), (1, b, b)]
    lines = [f"{label} {first}/SA1.WAV {second}/SA2.WAV" for label, first, second in trials]
    (tmp_path / "trials.txt").write_text("\n".join(lines))
    systems = {"model": {"kind": "vq", "components": [2, 4]}}
    project.config["studies"]["small"] = {"trials": "trials.txt", "systems": systems}
    project.run()
    results = voxflow.load_results(project.results)
    assert {"scores", "verification"} <= set(results.tables())
    assert results.systems("small") == [*pd.DataFrame(results.table("scores"))["system"].unique()]
    study, system = "small", "mfcc-12 vq-4"
    scores = pd.DataFrame(results.scores(study, system, names[1]))
    assert scores[["speaker", "utterance", "enroll", "label"]].to_numpy().tolist() == [
        [names[1], "sa2", f"{own}/SA1.WAV", label] for label, own in enumerate((a, b))
    ]
    assert scores["score"].tolist() == results.table("scores")["score"][[5, 7]].tolist()
    assert set(results.features(study, system, names[0])) == {"sa1", "sa2"}
    assert results.model(study, system, names[0], "sa1")["codebook"].shape == (4, 12)
    with pytest.raises(VoxflowError, match="Choose from: `sa1`"):
        results.model(study, system, names[0])


def test_strangers_and_a_speaker_without_a_model_keep_their_labels(tmp_path):
    project = Project(tmp_path)
    folders = sorted(path.parent for path in project.corpus.rglob("SA1.WAV"))
    for path in folders[0].glob("*.PHN"):
        path.write_text("".join(f"{line.rsplit(' ', 1)[0]} s\n" for line in path.read_text().splitlines()))
    rows = [
        f"{folder}/{text}.WAV,{name},{'test' if name == 'd' else role}"
        for name, folder in zip("abcd", folders, strict=True)
        for text, role in (("SA1", "train"), ("SA2", "test"))
    ]
    (project.corpus / "manifest.csv").write_text("\n".join(["path,speaker,role", *rows]))
    project.study.update(segment_s=["joined"], systems={"phone_class": "vowels", "model": {"components": 4}})
    project.run()
    scores = pd.DataFrame(voxflow.load_results(project.results).scores("small", GMM, segment="joined"))
    assert (scores["label"] == (scores["speaker"] == scores["enroll"])).all()
    assert (scores["score"].isna() == (scores["speaker"] == "a")).all()
    pairs = set(scores["speaker"] + scores["enroll"])
    assert pairs - {"ab", "ac"} == {"aa", "bb", "bc", "cb", "cc", "db", "dc"}


def test_results_never_answer_from_another_run_or_an_edited_table(tmp_path):
    project = Project(tmp_path, speakers=2)
    project.study["systems"] = {"model": {"components": 2}}
    project.run()
    first = voxflow.load_results(project.results)
    (project.results / "reports/small/accuracy.csv").write_text("system\nmine\n")
    with pytest.raises(VoxflowError, match="has changed"):
        first.table("accuracy")
    project.run(seed=1)
    with pytest.raises(VoxflowError, match="Load the results again"):
        first.systems("small")


def test_a_run_from_a_thread_gives_the_cause_and_leaves_the_process_alone(tmp_path, monkeypatch, capfd):
    project = Project(tmp_path, speakers=2)
    (tmp_path / "config.yaml").write_text("not: read")
    (tmp_path / "yaml.py").write_text("raise SystemExit('a file of the user')")
    min(project.corpus.rglob("SA1.WAV")).write_text("not audio")
    monkeypatch.chdir(tmp_path)

    def state():
        return os.getcwd(), dict(os.environ), signal.getsignal(signal.SIGINT)

    before, config = state(), project.config | {"corpus": project.corpus, "seed": np.int64(1)}
    with ThreadPoolExecutor() as pool:
        with pytest.raises(VoxflowError, match=r"SA1\.WAV"):
            pool.submit(voxflow.run, config).result()
        with pytest.raises(VoxflowError, match=r"config\.yaml"):
            pool.submit(voxflow.run, tmp_path / "config.yaml").result()
    assert state() == before
    assert capfd.readouterr() == ("", "")
