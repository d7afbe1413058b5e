"""Studies with a list of trials, or with a background of other speakers, on synthetic speech."""

import itertools
import re
import shutil

import h5py
import numpy as np
import pytest
import soundfile as sf
import yaml
from llreval.bayes_error_rate import fast_Bayes_error_rate
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr

import voxflow
from audio.speech import speech
from projects import CHECKOUT, Project, read_rows, stores
from voxflow import VoxflowError
from voxflow.demo import write_timit

MAP = {"model": {"kind": "map", "components": 4}}
VECTORS = {"features": {"kind": "files", "path": "vectors"}}
SPEAKERS, OTHERS = [f"s{k}" for k in range(6)], [f"b{k}" for k in range(6)]
FILES = [f"{speaker}/{k}.wav" for speaker in SPEAKERS for k in range(4)]
PAIRS = [*itertools.combinations(FILES, 2)]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Two corpora, with a vector for each recording."""
    folder, rng = tmp_path_factory.mktemp("lists"), np.random.default_rng(0)
    write_timit(folder / "timit", speakers=12)
    voices = sorted({path.parent for path in (folder / "timit").rglob("*.WAV")})
    for name, voice in zip(SPEAKERS + OTHERS, voices, strict=True):
        centre = rng.normal(size=8)
        for k, source in enumerate(sorted(voice.glob("*.WAV"))[:4]):
            for place in ("corpus" if name in SPEAKERS else "others", "vectors"):
                (folder / "project" / place / name).mkdir(parents=True, exist_ok=True)
            sf.write(
                folder / "project" / ("corpus" if name in SPEAKERS else "others") / name / f"{k}.wav",
                *sf.read(source),
            )
            np.save(folder / f"project/vectors/{name}/{k}.npy", centre + 0.8 * rng.normal(size=8))
    return folder / "project"


@pytest.fixture
def project(recordings, tmp_path):
    project = Project(shutil.copytree(recordings, tmp_path / "project"), speakers=0)
    project.config["studies"]["small"] = {
        "trials": "trials.txt",
        "background": "others",
        "systems": [VECTORS],
    }
    write_list(project, PAIRS)
    return project


def write_list(project, pairs, labelled=True):
    lines = (f"{int(a[:2] == b[:2]) if labelled else ''} {a} {b}\n" for a, b in pairs)
    (project.folder / "trials.txt").write_text("".join(lines))


def table(project, name):
    return read_rows(project.results / f"reports/small/{name}.csv")


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def vector(project, name):
    values = np.load(project.folder / "vectors" / name.replace(".wav", ".npy"))
    return values / np.linalg.norm(values)


def test_the_documented_study_gives_the_oracles_figures(project, encoder):
    page = (CHECKOUT / "docs/verification.md").read_text()
    documented = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    (study,) = documented["studies"].values()
    project.study.update(study, background="others", systems=[*study["systems"], VECTORS])
    output = project.run(figures=True)
    rows, scores = table(project, "verification"), table(project, "scores")
    assert len(rows) == 3
    assert f"{rows[0]['system']} " in output
    for row in rows:
        own = [each for each in scores if each["system"] == row["system"]]
        assert [(each["enroll"], each["test"]) for each in own] == PAIRS
        ratios, labels = column(own, "score"), column(own, "label").astype(int)
        eer, cllr, least = scoreslabels_2_eer_cllr_mincllr(ratios, labels)
        odds = np.array([np.log(1 / 99)])
        costs = ROCCH(PAV(ratios, labels)).Bayes_error_rate(odds), fast_Bayes_error_rate(ratios, labels, odds)
        expected = [100 * eer, cllr, least, *(100 * float(np.ravel(cost)[0]) for cost in costs)]
        found = [float(row[name]) for name in ("eer", "cllr", "min_cllr", "min_dcf", "act_dcf")]
        assert found == pytest.approx(expected, abs=0.001)
        assert float(row["eer_low"]) <= float(row["eer"]) < float(row["eer_high"])
        assert row["calibration"] == "background"
    assert len(table(project, "verification-pairs")) == 6
    for name in ("det", "tippett"):
        assert (project.results / f"reports/small/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert (
        "24 recordings by 6 other speakers of others"
        in (project.results / "reports/small/methods.txt").read_text()
    )


def test_a_pairs_score_does_not_depend_on_the_rest_of_the_list(project):
    hard = {"model": {"kind": "hardmap", "components": 2}, "norm": ["none", "z"]}
    project.study["systems"] = [MAP | {"norm": ["z", "t", "as"]}, hard, VECTORS | {"model": "plda"}]
    project.run()
    whole = {(row["system"], row["enroll"], row["test"]): row for row in table(project, "scores")}
    write_list(project, [PAIRS[100], PAIRS[0], PAIRS[100]], labelled=False)
    assert stores(project.rewritten_by(project.run)) == {"cohorts", "scores", "reports"}
    rows = table(project, "scores")
    assert [(row["enroll"], row["test"], row["label"]) for row in rows] == 6 * [
        (*PAIRS[k], "") for k in (100, 0, 100)
    ]
    before = [whole[row["system"], row["enroll"], row["test"]] for row in rows]
    assert column(rows, "score") == pytest.approx(column(before, "score"), abs=1e-4)
    assert not (project.results / "reports/small/verification.csv").exists()
    assert (
        sum(
            len(file.arrays()["scores"])
            for file in project.plan().report.studies[0].listed.runs[0].run.scores
        )
        == 2
    )


def test_s_norm_has_only_the_background_as_its_cohort(project):
    project.study["systems"] = [VECTORS | {"norm": ["none", "s"]}]
    write_list(project, PAIRS[:5])
    project.run()
    plain, normed = np.split(column(table(project, "scores"), "raw_score"), 2)
    means = np.array(
        [np.mean([vector(project, f"{own}/{k}.wav") for k in range(4)], axis=0) for own in OTHERS]
    )
    cohort = means / np.linalg.norm(means, axis=1, keepdims=True)
    enrolled, tests = (np.array([vector(project, pair[k]) for pair in PAIRS[:5]]) for k in (0, 1))
    assert plain == pytest.approx((enrolled * tests).sum(axis=1), abs=1e-5)
    against = tests @ cohort.T
    (run,) = project.plan().report.studies[0].listed.runs[1].run.enrolment.environments
    z = (plain - run.cohort.arrays()["means"][0, 0]) / run.cohort.arrays()["spreads"][0, 0]
    assert normed == pytest.approx((z + (plain - against.mean(axis=1)) / against.std(axis=1)) / 2, abs=1e-4)
    assert list(run.cohort.arrays()["means"].shape) == [1, 1]


def test_without_a_background_scores_stay_raw_and_other_speakers_calibrate_them(project, encoder):
    del project.study["background"]
    project.study["systems"] = [VECTORS, {"recipe": "neural"}]
    assert "`neural` scores the plain cosine" in project.run()
    scores = [row for row in table(project, "scores") if row["system"] != "neural"]
    assert column(scores, "score") == pytest.approx(
        [vector(project, a) @ vector(project, b) for a, b in PAIRS], abs=1e-5
    )
    (row,) = [row for row in table(project, "verification") if row["system"] != "neural"]
    cllr = scoreslabels_2_eer_cllr_mincllr(column(scores, "llr"), column(scores, "label").astype(int))[1]
    assert (float(row["cllr"]), row["calibration"]) == (pytest.approx(cllr, abs=0.001), "folds")
    project.study["systems"] = [MAP]
    with pytest.raises(VoxflowError, match=r"`mfcc-12 map-4` learns from other speakers.*`background`"):
        project.plan()


def test_vectors_without_the_backgrounds_do_without_it_but_a_gap_stops(project):
    (project.folder / "vectors/b0/1.npy").unlink()
    with pytest.raises(VoxflowError, match="b0/1"):
        project.plan()
    for name in OTHERS:
        shutil.rmtree(project.folder / "vectors" / name)
    assert "has no features of the background" in project.run()
    assert table(project, "verification")[0]["calibration"] == "folds"


def test_a_speaker_is_enrolled_without_the_tested_recording_and_names_stay_as_spelt(project):
    names = [("S0", "s0/1"), ("s0", r".\s1\2.WAV"), ("corpus/s0/0.flac", str(project.corpus / "s1/2.wav"))]
    (project.folder / "trials.txt").write_text("".join(f"{a},{b}\n" for a, b in names))
    project.run()
    rows = table(project, "scores")
    assert [(row["enroll"], row["test"]) for row in rows] == names
    models = [
        np.mean([vector(project, f"s0/{k}.wav") for k in own], axis=0) for own in ([0, 2, 3], range(4), [0])
    ]
    tests = [vector(project, name) for name in ("s0/1.wav", "s1/2.wav", "s1/2.wav")]
    expected = [model @ test / np.linalg.norm(model) for model, test in zip(models, tests, strict=True)]
    assert column(rows, "raw_score") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "1 s0/0.wav s0/1.wav\n\n0 s0/0.wav s9/1.wav\n0 s9/1.wav s1/1.wav\n",
            "line 3: `s9/1.wav` is not among.*line 4",
        ),
        ("1 0.wav s0/1.wav\n", "line 1: `0.wav` fits 6 recordings"),
        ("1 s0/0.wav s0\n", "line 1: `s0` is a speaker"),
        ("1 s0/0.wav s0/1.wav\n1 s0/1.wav s0/1.wav\n", "line 2: .* the same audio"),
        ("1 s0/0.wav s0/1.wav\n0 s0/0 s0/1\n", "line 2: another line has the same pair"),
        ("0 s0/0.wav s0/1.wav\n1 s0/0.wav s1/1.wav\n", "line 1: .* say the opposite"),
    ],
)
def test_a_faulty_trial_stops_with_its_line(project, text, message):
    (project.folder / "trials.txt").write_text(text)
    with pytest.raises(VoxflowError, match=rf"trials\.txt, {message}"):
        project.plan()


def test_a_louder_copy_is_no_trial(project):
    samples, rate = sf.read(project.corpus / "s0/0.wav")
    sf.write(project.corpus / "s0/1.wav", samples / 3, rate)
    with pytest.raises(VoxflowError, match=r"line 1: .* copies of it"):
        project.plan()


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("fault", ["name", "audio", "quieter", "selector"])
def test_a_speaker_on_both_sides_stops_the_run(project, fault, listed):
    write_list(project, [pair for pair in PAIRS if "s3/0.wav" not in pair])
    if not listed:
        del project.study["trials"]
    if fault == "name":
        (project.folder / "others/b0").rename(project.folder / "others/S3")
    elif fault == "selector":
        project.study["background"] = {"utterance": "3"}
    else:
        samples, rate = sf.read(project.corpus / "s3/0.wav")
        sf.write(project.folder / "others/b0/0.wav", samples / (3 if fault == "quieter" else 1), rate)
    with pytest.raises(VoxflowError, match=r"(both evaluated and in|audio of an evaluated speaker).*s3"):
        project.plan()


def test_labels_tell_the_speakers_where_the_corpus_hides_them(project):
    rows = [f"{name},{name[:2] if name.endswith('0.wav') else 'unknown'}" for name in FILES]
    (project.corpus / "manifest.csv").write_text("\n".join(["path,speaker", *rows]))
    assert "276 trials, 6 speakers" in project.run()


def test_one_wrong_label_splits_no_speaker(project):
    write_list(
        project, [(f"{a}/{k}.wav", f"{b}/{k + 1}.wav") for a in SPEAKERS for b in SPEAKERS for k in (0, 2)]
    )
    with (project.folder / "trials.txt").open("a") as file:
        file.write("0 s0/0.wav s0/3.wav\n")
    assert len(np.unique(project.plan().report.studies[0].listed.pairs.speakers())) == 6


def test_two_backgrounds_with_most_audio_in_common_keep_their_own_files(project):
    shutil.copytree(project.folder / "others", project.folder / "fewer", ignore=shutil.ignore_patterns("b5"))
    project.study["systems"] = [VECTORS | {"norm": "s", "model": "plda"}]
    project.config["studies"]["fewer"] = project.study | {"background": "fewer"}
    project.run()
    before = project.stamps()
    changed = project.rewritten_by(lambda: project.run(run="fewer"))
    assert stores(changed & before.keys()) <= {"reports"}
    assert len(project.plan(run=["small", "fewer"]).report.studies) == 2


def test_the_background_is_checked_as_the_corpus_is(project):
    project.study["systems"] = [MAP]
    samples, rate = sf.read(project.folder / "others/b0/0.wav")
    sf.write(project.folder / "others/b0/0.wav", samples[::2], rate // 2)
    with pytest.raises(VoxflowError, match=r"background cannot be used: a few recordings have no sound"):
        project.plan()
    (project.folder / "others/b0/0.wav").write_text("damaged")
    project.config["corpus"] = {"path": "corpus", "skip_bad": True}
    assert re.search(r"Background files that cannot be used.*b0/0\.wav", project.plan().describe())


def test_the_remedy_for_two_voices_works_for_a_background(project):
    project.study["systems"] = [MAP]
    talk = np.concatenate([speech(12 * 16000, seed=seed) for seed in (5, 6)])
    sf.write(project.folder / "others/b0/0.wav", talk, 16000)
    with pytest.raises(VoxflowError, match=r"(?s)two voices.*set corpus\.assume_one_speaker: true"):
        project.plan()
    project.config["corpus"] = {"path": "corpus", "assume_one_speaker": True}
    project.plan()


def test_one_vector_never_stands_for_a_recording_of_each_corpus(project):
    (project.folder / "others/b0").rename(project.folder / "others/s5")
    write_list(project, PAIRS[:5])
    with pytest.raises(VoxflowError, match="`s5/0` is a path in the corpus and in its background"):
        project.plan()


def test_a_split_study_learns_from_its_background_alone(project):
    for name in OTHERS:
        (project.folder / "others" / name).rename(project.corpus / name)
    project.config["studies"]["small"] = {
        "background": {"speaker": "b*"},
        "segment_s": [0.5, "file"],
        "systems": [MAP | {"norm": ["none", "t", "s"]}],
    }
    project.run()
    assert {row["speaker"] for row in table(project, "split")} == set(SPEAKERS)
    assert [(row["targets"], row["impostors"]) for row in table(project, "verification")] == [("6", "30")] * 3
    assert all(row["eer_high"] and row["cllr"] for row in table(project, "verification"))
    counts = [row["correct"] for row in project.rows() if "norm=s" not in row["system"]]
    assert counts[:2] == counts[2:]
    learnt = {path: path.read_bytes() for path in project.results.glob("backgrounds/*.h5")}
    (project.corpus / "s0/0.wav").unlink()
    project.run()
    assert {path: path.read_bytes() for path in project.results.glob("backgrounds/*.h5")} == learnt
    with h5py.File(*learnt) as file:
        assert file.attrs["speakers"] == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"segment_s": 1}, "`segment_s` has no use beside `trials`"),
        ({"trials": "gone.txt"}, "gone.txt: cannot be read"),
        ({"background": "gone"}, "its background cannot be used"),
        ({"background": {"speaker": "nobody"}}, "no recording matches its `background`"),
        ({"background": ["a"]}, "name a corpus's folder"),
        ({"trials": None, "calibration": "folds"}, "`calibration` applies to a list"),
    ],
)
def test_settings_that_cannot_work_are_refused(project, settings, message):
    project.study.update(settings)
    with pytest.raises(VoxflowError, match=message):
        project.plan()


def test_snakemake_runs_a_list_whose_saved_config_runs_again_and_whose_edit_outdates_it(project, monkeypatch):
    project.config |= {"shards": 2}
    project.save()
    monkeypatch.chdir(project.folder)
    results = voxflow.run("config.yaml")
    assert [*results.table("scores")["test"]] == [test for _, test in PAIRS]
    saved = project.request(str(project.results / "reports/config.yaml")).config()
    assert saved.studies["small"] == project.request().config().studies["small"]
    project.config["studies"]["other"] = {"segment_s": "file", "systems": [VECTORS]}
    assert "small" in project.plan(run="other").report.study_keys
    write_list(project, PAIRS[1:])
    assert "small" not in project.plan(run="other").report.study_keys


@pytest.mark.parametrize("run_before_the_edit", [False, True])
def test_two_folders_with_most_vectors_in_common_keep_their_own_files(project, run_before_the_edit):
    shutil.copytree(project.folder / "vectors", project.folder / "edited")
    edited = {"features": {"kind": "files", "path": "edited"}}
    project.config["studies"]["edited"] = project.study | {"systems": [edited]}
    project.run()
    if run_before_the_edit:
        project.run(run="edited")
    np.save(project.folder / "edited/s0/0.npy", np.ones(8))
    project.run(run="edited")
    found = voxflow.load_results(project.results).features("small", "files cosine", "s0")["0"]
    assert found[0] == pytest.approx(np.load(project.folder / "vectors/s0/0.npy"))
