"""Every preset, in one run on synthetic speech."""

import re
from dataclasses import replace

import pytest

from encoders import write_encoder
from finished_runs import Finished
from papers import overfull_boxes
from projects import Project, read_rows
from voxflow.config.document import shipped_names
from voxflow.pipeline.stages.report import build_report
from voxflow.report.display.papers.printed import obstacle

PRESETS = [*shipped_names("preset")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("presets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOXFLOW_ENCODER", str(write_encoder(folder / "small.onnx")))
        yield Finished(Project(folder, speakers=3, run=PRESETS))


def test_accuracy_has_the_fixed_columns_first(run):
    fixed = "features phone_class model components condition segment_s correct total accuracy ci_low ci_high"
    for preset in PRESETS:
        rows = run.rows(f"{preset}/accuracy.csv")
        assert list(rows[0])[:11] == fixed.split()
        assert len({(row["system"], row["condition"], row["segment_s"]) for row in rows}) == len(rows)


def test_antals_tables_stand_beside_the_printed_figures(run):
    for number, count in enumerate([2, 7, 8, 6, 6, 6], 1):
        rows = run.rows(f"antal/table{number}.csv")
        assert len(rows) == count
        assert all(value for row in rows for name, value in row.items() if name.startswith("printed"))
        assert {row["comparison"] for row in rows} == {"not comparable"}
        assert "not comparable" in run.text(f"antal/table{number}.tex")
    assert [row["utterances"] for row in run.rows("antal/table1.csv")] == ["2 SA, 3 SI, 3 SX", "2 SX"]
    assert run.rows("antal/table3.csv", features="lpcc-12", model="vq")[0]["printed"] == "97.40"
    (vowels,) = run.rows("antal/table5.csv", phone_class="vowels")
    assert [vowels[name] for name in ("train_s", "test_s", "total", "printed")] == [
        "1.50",
        "0.50",
        "3",
        "20.31",
    ]
    shares = run.rows("antal/figure1.csv", clusters="4", phone_class="vowels")
    assert sum(float(row["share"]) for row in shares) == pytest.approx(100, abs=0.05)


def test_nangalias_summary_is_over_speakers(run):
    for row in run.rows("nangalia/table5.2.csv"):
        own = run.rows("nangalia/speakers.csv", system=row["system"], segment_s="5")
        rates = [float(speaker["accuracy"]) for speaker in own]
        expected = [min(rates), max(rates), sum(rates) / len(rates)]
        assert [float(row[name]) for name in ("min", "max", "mean")] == pytest.approx(expected, abs=0.011)
        assert row["printed_condition"] == "Text Indep."
    assert "No test file fits the condition <code>text-dependent</code>" in run.text("index.html")
    for name in ("figure5.1", "figure5.2", "figure5.3", "figure5.4", "filter-bank", "mixture"):
        assert (run.reports / "nangalia" / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_published_protocols_have_their_splits(run):
    for preset, printed, trains, tests in (("reynolds", "99.50", 8, 2), ("sincnet", "99.15", 5, 3)):
        split = run.rows(f"{preset}/split.csv")
        roles = [row["role"] for row in split if row["speaker"] == split[0]["speaker"]]
        assert roles == ["train"] * trains + ["test"] * tests
        assert {row["printed"] for row in run.rows(f"{preset}/published.csv")} == {printed}


def test_equal_frames_are_equal(run):
    systems = {row["system"] for row in run.rows("phonetic/accuracy.csv", group="classes, equal frames")}
    rows = [row for row in run.rows("phonetic/speakers.csv") if row["system"] in systems]
    assert len(systems) == 5
    assert len({(row["speaker"], row["train_s"], row["test_s"]) for row in rows}) == 3


def test_the_size_is_the_smallest_that_does_best_on_held_out_training_files(run):
    rows = run.rows("phonetic/accuracy.csv", components="chosen")
    assert len(rows) == 5
    for row in rows:
        sizes = run.rows("phonetic/choices.csv", system=row["system"])
        best = max(sizes, key=lambda own: (int(own["validation_correct"]), -int(own["components"])))
        assert [own["components"] for own in sizes] == ["1", "2", "4", "8", "16"]
        assert [own for own in sizes if own["chosen"] == "yes"] == [best]


def test_robustness_has_every_system_under_every_condition(run):
    rows, matrix = (
        run.rows("robustness/accuracy.csv", segment_s="file"),
        run.rows("robustness/conditions.csv"),
    )
    cells = {
        (row["system"], name): value for row in matrix for name, value in row.items() if name != "system"
    }
    assert cells == {(row["system"], row["condition"]): row["accuracy"] for row in rows}
    assert cells["classic", "clean"]


def test_the_methods_tell_adapted_models_degradations_and_the_recipe(run):
    plain, recipe = run.text("robustness/methods.txt").split("The recipe “classic”")
    for phrase in ("pink noise at 15 dB SNR", "For “map”", "For “supervector”", "noise at 5 to 25 dB SNR"):
        assert phrase in plain
    for phrase in ("% of each file's mean removed", "pitch", "For “hardmap”", "from 300 to 3400 Hz"):
        assert phrase in recipe
    assert "further variant" not in plain


def test_modern_sets_the_papers_systems_beside_the_recipes_and_asks_the_encoder_about_classes(run):
    rows = run.rows("modern/accuracy.csv", condition="clean", segment_s="file")
    assert {row["model"] for row in rows} == {"vq", "gmm", "classic", "neural", "fused", "cosine"}
    assert len({row["phone_class"] for row in rows if row["features"] == "encoder"}) == 6
    for phrase in ("in the file small.onnx", "0.03 for “classic” and 1 for “neural”", "onnxruntime 1."):
        assert phrase in run.text("modern/methods.txt")
    assert "CAM++" not in run.text("modern/methods.txt")


def test_synthetic_speech_is_named_everywhere(run):
    for name in ("summary.txt", "index.html", "antal/table3.tex", "antal/methods.txt"):
        assert "synthetic" in run.text(name).lower()
    assert max(map(len, (run.reports / "summary.txt").read_text().splitlines())) <= 80


def test_the_page_is_whole_and_all_its_links_lead_to_files(run):
    page = run.text("index.html")
    assert all(source.startswith("data:image/svg+xml") for source in re.findall(r'src="([^"]*)"', page))
    links = [link for link in re.findall(r'href="([^"]*)"', page) if not link.startswith(("#", "data:"))]
    assert [link for link in links if not (run.reports / link).is_file()] == []
    assert sum(link.endswith(".pdf") for link in links) == page.count("<figure>") > 20
    assert sum(link.endswith(".tex") for link in links) == page.count("<table data-name") > 40


def test_only_the_whole_real_timit_is_comparable(run):
    task = run.task(run="antal")
    inputs, study = task.inputs, task.studies[0].study
    clip = inputs.clips[0]

    def timit(speakers=630, *, synthetic=False, path="/data/TIMIT/sa1.wav", labels="files"):
        own = [
            replace(clip, utterance=replace(clip.utterance, speaker=f"s{k}", path=path))
            for k in range(speakers)
        ]
        settings = inputs.settings.model_copy(update={"labels": labels})
        return replace(
            inputs, clips=own * 10, corpus=replace(inputs.corpus, synthetic=synthetic), settings=settings
        )

    assert obstacle(study, timit()) == ""
    for other in (
        timit(629),
        timit(synthetic=True),
        timit(path="/data/NTIMIT/sa1.wav"),
        timit(labels="auto"),
    ):
        assert "not comparable" in obstacle(study, other)
    assert "not comparable" in obstacle(study.model_copy(update={"speakers": {"sex": ["f"]}}), timit())


def test_automatic_labels_are_marked_wherever_they_show(run):
    task = run.task(run="antal")
    task.inputs.settings = task.inputs.settings.model_copy(update={"labels": "auto"})
    files = build_report(task, workers=1)
    for name in ("accuracy.csv", "table2.csv", "table5.csv", "table5.tex", "figure1.csv", "methods.txt"):
        assert b"automatic" in files[f"antal/{name}"]
        assert "automatic" not in run.text(f"antal/{name}")
    assert b"Phone labels are automatic" in files["summary.txt"]


def test_phonetic_tests_only_the_comparisons_that_it_names(run):
    pairs, groups = (
        run.rows("phonetic/pairs.csv"),
        {r["system"]: r["group"] for r in run.rows("phonetic/accuracy.csv")},
    )
    assert len({row["comparison"] for row in pairs}) == 4 and len(pairs) == 40
    assert all(groups[row["system"]] == groups[row["other"]] for row in pairs)


def test_no_best_system_scores_below_another(run):
    for row in run.rows("robustness/best.csv", condition="white 10 dB") + run.rows(
        "robustness/best.csv", condition="clean"
    ):
        rivals = run.rows("robustness/accuracy.csv", condition=row["condition"], segment_s=row["segment_s"])
        assert float(row["accuracy"]) == max(float(own["accuracy"]) for own in rivals)
        assert bool(row["runner_up"]) != bool(row["tied_with"])


def test_windows_across_files_are_credited_to_no_file(run):
    assert {row["utterance"] for row in run.rows("nangalia/decisions.csv")} == {""}
    assert "text" not in {row["field"] for row in run.rows("nangalia/breakdown.csv")}
    assert re.findall(r'href="nangalia/figure5.(.)', run.text("index.html")) == [*"1234"]


def test_the_methods_can_be_pasted_into_a_paper(run):
    for phrase in (
        "corpus “corpus”",
        "(2 SA, 3 SI and 3 SX)",
        "nasals (m n ng",
        "1.5 s of training",
        "LBG, the Linde",
    ):
        assert phrase in run.text("antal/methods.txt")
    assert not any("`" in run.text(f"{preset}/methods.txt") for preset in PRESETS)
    assert "Table 5:" not in run.text("antal/table5.tex")


def test_the_page_has_a_key_to_the_words_of_the_names(run):
    words = set(re.findall(r"<dt>(.*?)</dt>", run.text("index.html")))
    assert {"mfcc-N", "vq-N", "map-N", "A/Bs", "equal", "norm=t", "classic", "minDCF", "MAP"} <= words


@pytest.mark.tex
def test_every_presets_latex_fits_a4(run, tmp_path):
    assert overfull_boxes(run.reports, tmp_path) == []


def test_antal_on_the_timit_sample_matches_the_reference(corpora, tmp_path):
    project = Project(tmp_path, speakers=0)
    project.run(corpus=str(corpora / "timit-sample"), run="antal")
    tables = {
        n: {row["phone_class"]: row for row in read_rows(project.results / f"reports/antal/table{n}.csv")}
        for n in (2, 5, 6)
    }
    reference = {
        "vowels": (9.52, 2.33),
        "semivowels": (2.50, 0.53),
        "nasals": (1.44, 0.39),
        "fricatives": (3.20, 0.98),
        "stops": (1.95, 0.43),
        "affricates": (0.17, 0.14),
        "silence": (5.58, 1.42),
    }
    for name, seconds in reference.items():
        assert [float(tables[2][name][side]) for side in ("train_s", "test_s")] == pytest.approx(
            seconds, abs=0.0101
        )
    assert (tables[5]["nasals"]["correct"], tables[5]["nasals"]["total"]) in [("15", "16"), ("16", "16")]
    assert min(list(reference)[:5], key=lambda name: float(tables[6][name]["variance"])) == "nasals"
    assert tables[5]["nasals"]["comparison"] == "not comparable"
