"""A user's own study on an untidy corpus: odd names, folds, conditions, and speakers with little speech."""

import base64
import csv
import re
import shutil
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import soundfile
import yaml
from llreval.quick_eval import tarnon_2_eer
from sklearn.metrics import roc_curve

from finished_runs import Finished
from papers import overfull_boxes
from projects import Project
from voxflow.config.corpus import CorpusSettings
from voxflow.config.run import validate
from voxflow.config.study import Condition
from voxflow.corpus import read_corpus
from voxflow.demo import write_isi, write_timit
from voxflow.pipeline.results.tables import read_columns
from voxflow.pipeline.stages.report import build_report
from voxflow.report.analysis import outcomes
from voxflow.report.analysis.contests import study_findings
from voxflow.report.display.caveats import session_caveat, study_caveats

ODD = ["=1+1", "<b>Ann</b> & co", r"$\frac{a$_b", "_山田"]
SPEAKERS = [*ODD, "brief", "alone"]
STUDIES = {
    "own": {
        "split": {"by": "file", "folds": 2},
        "conditions": {"clean": {}, "_noisy $x": {"degrade": {"noise": "white", "snr_db": 0}}},
        "segment_s": [0.5, 30, "file", "joined"],
        "repeats": 2,
        "systems": [{"model": {"components": [2, 48]}}, {"model": {"components": 2, "start": "random"}}],
    },
    "No trials!": {"split": "file", "segment_s": [60], "systems": [{"model": {"components": 2}}]},
}
SMALL, LARGE = "mfcc-12 gmm-2", "mfcc-12 gmm-48"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    corpus = {"path": "corpus", "skip_bad": True}
    report = {"title": "<i>Mine</i>", "breakdown": ["room", "Take", "rom"]}
    project = Project(
        tmp_path_factory.mktemp("own"),
        speakers=0,
        corpus=corpus,
        run=[*STUDIES],
        studies=STUDIES,
        report=report,
    )
    write_timit(project.folder / "voices", speakers=len(SPEAKERS))
    project.corpus.mkdir()
    rows = [["path", "speaker", "session", "room", "take"], ["broken.wav", ODD[0], "one", "@hall", "9"]]
    (project.corpus / "broken.wav").write_bytes(b"no audio")
    folders = sorted({path.parent for path in (project.folder / "voices").rglob("*.WAV")})
    for k, (speaker, folder) in enumerate(zip(SPEAKERS, folders, strict=True)):
        for take, path in enumerate(sorted(folder.glob("*.WAV"))[: {"brief": 2, "alone": 1}.get(speaker, 4)]):
            samples, rate = soundfile.read(path)
            soundfile.write(
                project.corpus / f"{k}-{take}.wav",
                samples[8000:14400] if speaker == "brief" else samples,
                rate,
            )
            rows.append([f"{k}-{take}.wav", speaker, "one", "@hall" if k % 2 else "booth", take])
    with open(project.corpus / "manifest.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return Finished(project)


def stored_trials(run, experiment, segment):
    """(true speaker, decision, scores) of every trial, straight from the score files."""
    for file in (file for own in experiment.runs for file in own.scores):
        with h5py.File(run.results / file.path) as stored:
            trials, scores = stored[f"trials_{segment}"][:], stored.get(f"scores_{segment}")
            truths = stored["file_speakers"][:][trials["file"]]
            yield from zip(truths, trials["decision"], scores[:] if scores else trials, strict=True)


def test_accuracy_counts_the_stored_trials_of_all_folds_and_repeats(run):
    experiments = run.task().studies[0].experiments
    for segment in ("0.5", "file", "joined"):
        for condition in STUDIES["own"]["conditions"]:
            rows = run.rows("own/accuracy.csv", segment_s=segment, condition=condition)
            for row, own in zip(rows, (e for e in experiments if e.condition == condition), strict=True):
                hits = [truth == decision for truth, decision, _ in stored_trials(run, own, segment)]
                assert (int(row["correct"]), int(row["total"])) == (sum(hits), len(hits))
                assert float(row["ci_low"]) <= float(row["accuracy"]) <= float(row["ci_high"])
                assert float(row["ci_high"]) - float(row["ci_low"]) > 10


@pytest.mark.parametrize("name", ["decisions", "speakers", "repeats", "breakdown"])
def test_every_listing_adds_up_to_accuracy(run, name):
    def sums(rows):
        found = Counter()
        for row in rows:
            for column in ("correct", "total"):
                found[row["system"], row["condition"], row["segment_s"], column] += int(row[column])
        return +found

    rows = run.rows(f"own/{name}.csv", **({"field": "room"} if name == "breakdown" else {}))
    assert sums(rows) == sums(run.rows("own/accuracy.csv"))


def test_decisions_name_the_test_files_of_each_fold(run):
    for fold in "12":
        decided = run.rows("own/decisions.csv", system=SMALL, condition="clean", segment_s="file", fold=fold)
        tests = run.rows("own/split.csv", condition="clean", role="test", fold=fold)
        assert [(row["speaker"], row["utterance"]) for row in decided] == [
            (row["speaker"], row["utterance"]) for row in tests
        ]
        assert all((row["decision"] == row["speaker"]) == (row["correct"] == "1") for row in decided)


def test_verification_figures_match_the_oracles_on_the_stored_scores(run):
    experiment = run.task().studies[0].experiments[3]
    (row,) = run.rows("own/verification.csv", system=SMALL, condition=experiment.condition, segment_s="file")
    truths, decisions, scores = map(np.array, zip(*stored_trials(run, experiment, "file"), strict=True))
    targets, impostors = scores[:, 0], scores[:, 2:].ravel()
    accepts, hits, _ = roc_curve([1] * len(targets) + [0] * len(impostors), [*targets, *impostors])
    assert float(row["eer"]) == pytest.approx(100 * tarnon_2_eer(targets, impostors), abs=0.002)
    assert float(row["min_dcf"]) == pytest.approx((1 - hits + 99 * accepts).min(), abs=0.0006)
    named = [
        np.mean((truths == decisions) & (targets >= t)) for t in targets if np.mean(scores[:, 1] >= t) <= 0.1
    ]
    assert float(row["identified_at_10"]) == pytest.approx(100 * max(named, default=0), abs=0.006)


def test_speakers_with_nothing_to_score_are_named_and_counted(run):
    summary = run.text("index.html") + run.text("summary.txt")
    assert "enrolled but not tested: alone." in summary
    assert f"all their trials count as wrong. That affects brief, in {LARGE};" in summary
    assert re.search(
        r"Only 4 of 5 speakers have 0.5 s of usable speech[^.]* no such window for brief", summary
    )
    (row,) = run.rows("own/speakers.csv", system=SMALL, condition="clean", segment_s="0.5", speaker="brief")
    assert (row["total"], row["accuracy"]) == ("0", "")
    (row,) = run.rows("own/speakers.csv", system=LARGE, condition="clean", segment_s="file", speaker="brief")
    assert (row["correct"], row["total"], row["modelled"]) == ("0", "2", "no")
    assert "Left out 1 file: broken.wav" in summary
    assert [row["path"] for row in run.rows("left-out.csv")] == ["broken.wav"]


def test_accuracy_is_blank_without_trials(run):
    rows = run.rows("own/accuracy.csv", segment_s="30")
    assert {(row["total"], row["accuracy"], row["ci_low"]) for row in rows} == {("0", "", "")}
    assert "There is no trial." in run.text("summary.txt")


def test_conditions_get_a_table_by_system(run):
    for row in run.rows("own/accuracy.csv", segment_s="file"):
        assert run.rows("own/conditions.csv", system=row["system"])[0][row["condition"]] == row["accuracy"]


def test_the_verdict_pools_the_conditions_whatever_their_repeats(run):
    means = {
        row["system"]: (float(row["clean"]) + float(row["_noisy $x"])) / 2
        for row in run.rows("own/conditions.csv")
    }
    claim = re.search(r"single test files \(conditions pooled\),[^%]*? ([\d.]+)%", run.text("summary.txt"))
    assert run.rows("own/verdict.csv", condition="conditions pooled", segment_s="file")
    assert float(claim[1]) == pytest.approx(max(means.values()), abs=0.06)
    pairs = run.rows("own/pairs.csv", condition="conditions pooled", segment_s="file")
    assert [float(pair["difference"]) for pair in pairs] == pytest.approx(
        [means[pair["system"]] - means[pair["other"]] for pair in pairs], abs=0.016
    )
    assert len(pairs) == 3


def test_a_system_that_runs_once_is_paired_with_one_that_repeats(run):
    rates = {
        row["system"]: float(row["accuracy"])
        for row in run.rows("own/accuracy.csv", condition="clean", segment_s="0.5")
    }
    pairs = run.rows("own/pairs.csv", condition="clean", segment_s="0.5")
    assert len(pairs) == 3
    for pair in pairs:
        assert float(pair["difference"]) == pytest.approx(
            rates[pair["system"]] - rates[pair["other"]], abs=0.016
        )


def test_breakdowns_follow_the_setting(run):
    assert {row["value"] for row in run.rows("own/breakdown.csv", field="room")} == {"'@hall", "booth"}
    assert {row["segment_s"] for row in run.rows("own/breakdown.csv", field="take")} == {"0.5", "file"}
    assert "no test file has a <code>rom</code>. Did you mean <code>room</code>?" in run.text("index.html")


def test_the_hardest_speakers_agree_with_the_decisions(run):
    name, length, condition = re.search(
        r"The system is (.*?), on ([\d.]+) s windows \((.*?)\)", run.text("own/hardest-speakers.tex")
    ).groups()
    decided = run.rows("own/decisions.csv", system=name, segment_s=length, condition=condition)
    rows, wrong = run.rows("own/hardest-speakers.csv"), Counter()
    for row in decided:
        wrong[row["speaker"], row["utterance"]] += int(row["wrong"])
        assert row["taken_for"] != row["speaker"] and bool(row["taken_for"]) == (row["wrong"] != "0")
    assert {
        (r["speaker"], r["utterance"]): int(r["wrong"]) for r in run.rows("own/failed-files.csv")
    } == +wrong
    assert [float(row["accuracy"]) for row in rows] == sorted(float(row["accuracy"]) for row in rows)
    worst = max(
        (own for own in decided if own["speaker"] == rows[0]["speaker"]), key=lambda own: int(own["wrong"])
    )
    assert (
        worst["utterance"] in rows[0]["failed_files"]
        and worst["taken_for"].lstrip("'") in rows[0]["taken_for"]
    )


def test_the_summary_leads_with_the_result_and_fits_a_screen(run):
    lines = (run.reports / "summary.txt").read_text().splitlines()
    assert lines[0].startswith("own: On ") and len(lines) <= 22 and max(map(len, lines)) <= 80
    assert "† marks a rough figure" in run.text("summary.txt")


def test_new_columns_are_read_as_text_or_numbers(run):
    best, hardest = (read_columns(run.reports / f"own/{name}.csv") for name in ("best", "hardest-speakers"))
    assert {best[name].dtype.kind for name in ("comparison", "windows", "tied_with", "trials", "rough")} == {
        "O"
    }
    assert [hardest[name].dtype.kind for name in ("wrong", "taken_for", "failed_files")] == [*"iOO"]


@pytest.mark.parametrize("write", [write_isi, write_timit])
def test_the_saved_manifest_keeps_the_split_of_the_layout(tmp_path, write):
    project = Project(tmp_path, speakers=0)
    write(project.corpus, speakers=2)
    project.study.update(segment_s="file", systems={"model": {"components": 1}})
    project.run()
    project.run(corpus="results/reports/manifest.csv", results="again")
    first, second = (tmp_path / folder / "reports/small/split.csv" for folder in ("results", "again"))
    assert first.read_text().lower() == second.read_text().lower()


def test_the_saved_manifest_is_a_corpus(run):
    def facts(utterances):
        return {(own.path, own.speaker.lstrip("'"), own.fields["take"]) for own in utterances}

    again = read_corpus(CorpusSettings(path=str(run.reports / "manifest.csv")))
    assert facts(again.utterances) == facts(clip.utterance for clip in run.task().inputs.clips)


@pytest.mark.tex
def test_latex_with_odd_names_fits_a4(run, tmp_path):
    assert overfull_boxes(run.reports, tmp_path) == []


def test_names_stay_text(run):
    page = run.text("index.html")
    assert "<b>Ann" not in page and "<i>Mine" not in page
    assert "&lt;b&gt;Ann&lt;/b&gt; &amp; co" in page
    assert r"\$\textbackslash{}frac\{a\$\_b" in run.text("own/hardest-speakers.tex")
    figures = [ElementTree.fromstring(base64.b64decode(own)) for own in re.findall(r'base64,([^"]*)"', page)]
    assert {*ODD, "_noisy $x"} <= {text for figure in figures for text in figure.itertext()}
    for path in run.reports.rglob("*.csv"):
        with open(path, newline="", encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@"))], path


def test_bytes_depend_on_no_folder_worker_count_or_user_style(run):
    import matplotlib

    moved = shutil.copytree(run.results, run.results.with_name("moved"))
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red"}):
        files = build_report(run.task(results=str(moved)), workers=2)
    assert [name for name, data in files.items() if data != (run.reports / name).read_bytes()] == []
    assert not any(str(run.results).encode() in data for data in files.values())


def test_the_saved_config_gives_the_same_studies(run):
    saved = validate(yaml.safe_load((run.reports / "config.yaml").read_bytes()))
    assert saved.model_dump()["studies"] == {
        plan.name: plan.study.model_dump() for plan in run.task().studies
    }


def findings_of(run, task):
    return study_findings(task.studies[0], task.config.report, workers=1)


def test_reading_score_files_in_batches_changes_no_count(run, monkeypatch):
    def facts(findings):
        return [
            (r.figures()["correct"], r.tally.by_run, r.tally.confused, str(r.outcome.test_s))
            for r in findings.results
        ]

    whole = facts(findings_of(run, run.task()))
    monkeypatch.setattr(outcomes, "_TRIALS_AT_ONCE", 100)
    assert facts(findings_of(run, run.task())) == whole


@pytest.mark.parametrize(
    ("session", "words"),
    [
        (lambda clip: "one", "share a session for 5 of 6"),
        (lambda clip: "", "are unknown"),
        (lambda clip: clip.name, ""),
    ],
)
def test_sessions(run, session, words):
    task = run.task()
    for clip in task.inputs.clips:
        clip.utterance = replace(clip.utterance, fields={"session": session(clip)})
    caveat = session_caveat(findings_of(run, task))
    assert words in caveat and bool(words) == bool(caveat)


@pytest.mark.parametrize(("won", "flagged"), [([0, 90, 5, 5, 0, 0], True), ([20, 30, 20, 20, 10, 0], False)])
def test_a_model_that_draws_most_errors_is_flagged(run, won, flagged):
    findings = findings_of(run, run.task())
    findings.results = findings.results[:1]
    tally = findings.results[0].tally
    tally.wrongly_won, tally.confused = np.array(won), [(truth, 1, 10) for truth in (0, 2, 3)]
    sentence = f"were speaker “{findings.roster.speakers[1]}”"
    assert any(sentence in caveat for caveat in study_caveats(findings)) == flagged


def test_comparing_texts_that_are_unknown_is_said(run):
    task = run.task()
    plan = task.studies[0]
    findings = study_findings(plan, task.config.report, workers=1)
    assert not [note for note in study_caveats(findings) if "same_text" in note]
    conditions = plan.study.conditions | {"clean": Condition(test={"same_text": ["no"]})}
    findings.plan = replace(plan, study=plan.study.model_copy(update={"conditions": conditions}))
    (note,) = [note for note in study_caveats(findings) if "same_text" in note]
    assert note.startswith("Under clean, `same_text` met recordings whose text is unknown")
