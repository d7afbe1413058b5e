"""voxflow replaces and deletes only what it wrote, and commands that only look write nothing."""

import json
import shutil

import h5py
import pytest
import yaml

from projects import Project, stores
from user_files import write
from voxflow import demo
from voxflow.base.errors import VoxflowError
from voxflow.base.store import File
from voxflow.cli import corpora, studies
from voxflow.pipeline.export import export_bank
from voxflow.pipeline.launch import run_workflow
from voxflow.pipeline.plan import keys
from voxflow.pipeline.results.stored import write_stored, written_there
from voxflow.pipeline.status import status
from voxflow.pipeline.withdrawal import withdraw_outdated_report


def study(**system):
    return {"segment_s": ["file"], "systems": [{"model": {"kind": "vq", "components": 2}} | system]}


def small_project(folder):
    project = Project(folder, speakers=0, run="one")
    project.config["studies"] = {"one": study(phone_class="vowels"), "two": study()}
    project.save()
    return project


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("original"))
    demo.write_timit(project.corpus, speakers=2)
    for path in project.corpus.rglob("SI*"):
        path.unlink()
    project.run()
    return project


@pytest.fixture
def fresh(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(original.corpus, tmp_path / "corpus")
    return small_project(tmp_path)


@pytest.fixture
def finished(original, fresh):
    shutil.copytree(original.results, fresh.results, copy_function=shutil.copy)
    return fresh


@pytest.fixture
def tiny_demo(monkeypatch, original):
    monkeypatch.setitem(
        demo.DEMOS, "demo", lambda to: shutil.copytree(original.corpus, to, dirs_exist_ok=True)
    )


def everything(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_ino) for path in folder.rglob("*")}


def refused(project, **overrides):
    """The message of a `voxflow run` that stops before Snakemake starts."""
    with pytest.raises(VoxflowError) as caught:
        run_workflow(project.request(**overrides), cores=1, profile=None, verbose=False, forwarded=[])
    return str(caught.value)


@pytest.mark.parametrize(
    "names",
    [
        ["reports/index.html", "reports/summary.txt", "reports/config.yaml"],
        ["reports/one/methods.txt", "reports/one/accuracy.csv"],
        ["reports-outdated/index.html"],
        ["features", "logs", "reports/one"],
        [".work/jobs.json"],
    ],
)
def test_files_in_the_way_are_named_before_anything_is_written(fresh, names):
    for name in names:
        before = everything(write(fresh.folder / name.replace("/", "-"), {name: "mine"}))
        message = refused(fresh, results=name.replace("/", "-"))
        assert f"/{name}\n" in message
        assert everything(fresh.folder / name.replace("/", "-")) == before


def test_other_files_of_the_users_survive_runs_and_cleaning(fresh):
    names = ["reports/notes.txt", "reports/one/notes.md", "models/mine.h5", "index/train_models/1-a.json"]
    names += ["logs/train_models/1-a.log", "team.bank.1.voxflow-partial"]
    write(fresh.results, dict.fromkeys(names, "mine"))
    fresh.run()
    fresh.run(seed=1, run="two")
    studies.clean(yes=True)
    assert {(fresh.results / name).read_text() for name in names} == {"mine"}


@pytest.mark.parametrize("how", ["text", "hdf5", "edited"])
def test_a_stored_file_that_is_not_as_written_is_neither_replaced_nor_cleaned(finished, how):
    path = min(finished.results.glob("models/*/*.h5"))
    if how == "text":
        path.write_text("mine")
    else:
        with h5py.File(path, "r+" if how == "edited" else "w") as file:
            file["mine"] = [1, 2]
            file.attrs["key"] = "another"
    before = path.read_bytes()
    with pytest.raises(VoxflowError, match=f"{path} lies where a result must go"):
        finished.run()
    finished.run(run="two", seed=1)
    studies.clean(yes=True)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def test_a_setting_may_have_the_name_of_a_stored_files_own_attribute(tmp_path):
    file = File(str(tmp_path), "models/ann.h5", "key")
    write_stored(file, {}, {"frames": 9}, shared={"path": "weights.bin", "frames": 2})
    assert written_there(file.results, file.path)
    with h5py.File(file.location) as stored:
        assert [stored.attrs[name] for name in ("frames", "setting frames")] == [9, 2]


def test_edited_report_files_are_kept_and_the_run_says_where(finished):
    reports, kept = finished.results / "reports", finished.results / "reports-edited"
    write(reports, {"one/methods.txt": "first", "one/accuracy.tex": "table"})
    assert f"kept in {kept}: one/accuracy.tex, one/methods.txt." in finished.run(run="two")
    finished.run()
    write(reports, {"one/methods.txt": "second"})
    finished.run(seed=1)
    studies.clean(yes=True)
    assert {path.name: path.read_text() for path in kept.glob("one/*")} == {
        "accuracy.tex": "table",
        "methods.txt": "first",
        "methods-2.txt": "second",
    }
    assert "The seed was 1" in (reports / "one" / "methods.txt").read_text()


def test_the_reports_config_can_be_edited_and_run_even_after_a_failure(finished):
    config = finished.results / "reports" / "config.yaml"
    edited = config.read_text().replace("seed: 0", "seed: 7  # mine")
    config.write_text(edited)
    assert "no study `on`" in refused(finished, file=str(config), run="on")
    finished.run(file=str(config))
    assert "The seed was 7" in (config.parent / "one" / "methods.txt").read_text()
    assert (finished.results / "reports-edited" / "config.yaml").read_text() == edited
    assert "Nothing would be recomputed" in status(finished.request(str(config)))


def test_commands_that_only_look_write_nothing(finished, tiny_demo, tmp_path_factory, capsys):
    for name in ("audit.json", "corpora.json"):
        (finished.results / ".work" / name).write_text("{}")
    finished.config["studies"]["one"] = study()
    finished.save()
    before = everything(finished.folder)
    studies.status()
    studies.status("corpus", out="new")
    studies.status("demo")
    corpora.check("demo")
    studies.clean("demo")
    assert "Nothing was deleted" in capsys.readouterr().out
    assert everything(finished.folder) == before


def test_export_writes_only_its_bank(finished, tmp_path_factory):
    finished.run(run="two")
    (finished.results / ".work" / "audit.json").unlink()
    before, bank = everything(finished.folder), tmp_path_factory.mktemp("banks") / "team.bank"
    export_bank(finished.request(run="two"), bank, system=None)
    assert bank.is_file()
    assert everything(finished.folder) == before


def test_results_never_go_inside_a_corpus(fresh):
    speaker = min(fresh.corpus.rglob("SA1.WAV")).parent
    rows = [f"{path},{path.parent.name}" for path in fresh.corpus.rglob("*.WAV")]
    write(fresh.folder, {"list.csv": "\n".join(["path,speaker", *rows])})
    before = everything(fresh.folder)
    with pytest.raises(VoxflowError, match="never written to"):
        studies.status("corpus", out=str(speaker))
    assert f"--out {fresh.folder}-results" in refused(fresh, corpus=".")
    assert "never written to" in refused(fresh, corpus="list.csv", results=str(speaker / "out"))
    assert everything(fresh.folder) == before

    assert fresh.request(results=".").runnable_config()
    assert fresh.request(corpus="list.csv").runnable_config()
    (fresh.folder / "list.csv").rename(fresh.folder / "manifest.csv")
    assert fresh.request(corpus=".").runnable_config()


def test_results_that_the_first_release_put_inside_the_corpus_stay_usable(finished):
    settings = finished.results / ".work" / "settings.json"
    assert "never written to" in refused(finished, corpus=".")
    settings.write_text(json.dumps({"results": "/moved/results", "corpus": {"path": "/moved"}}))
    assert finished.request(corpus=".").runnable_config()


@pytest.mark.parametrize("config", [{"results": {"folder": "out"}}, {"results": "out", "epochs": 3}])
def test_another_tools_config_makes_nothing(tmp_path, config):
    project = Project(tmp_path, speakers=0)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    assert "needs a correction" in refused(project)
    assert [path.name for path in tmp_path.iterdir()] == ["config.yaml"]


def test_a_failure_moves_the_report_only_if_it_no_longer_fits(finished):
    finished.run()
    page = finished.results / "reports" / "index.html"
    assert "no study `on`" in refused(finished, run="on")
    assert withdraw_outdated_report(finished.request()) == ""  # As when a rule of the user's fails.
    (finished.folder / "config.yaml").write_text("sed: 1")
    assert "needs a correction" in refused(finished)
    assert page.is_file()
    finished.save()
    max(finished.corpus.rglob("SA2.WAV")).unlink()
    assert "The last report is now in" in refused(finished, run="on")
    assert not page.parent.exists()


def relabel(project, monkeypatch):
    path = min(project.corpus.rglob("SA1.PHN"))
    path.write_text(path.read_text().replace("h#", "aa", 1))


def upgrade_soxr(project, monkeypatch):
    version = keys.metadata.version
    monkeypatch.setattr(keys.metadata, "version", lambda name: "99" if name == "soxr" else version(name))


def edit_code(project, monkeypatch):
    source_of = keys._source_of
    edited = write(project.folder, {"subsets.py": "EDITED = True"}) / "subsets.py"
    monkeypatch.setattr(
        keys, "_source_of", lambda name: edited if "stages.subsets" in name else source_of(name)
    )


@pytest.mark.parametrize(
    ("change", "stays"),
    [
        (lambda project, _: project.config.update(report={"title": "New"}), True),
        (lambda project, _: project.config.update(phone_classes={"vowels": "aa iy"}), False),
        (lambda project, _: project.config["studies"]["one"].update(segment_s=[1]), False),
        (relabel, False),
        (edit_code, False),
    ],
)
def test_another_studys_folder_stays_only_while_it_is_current(finished, monkeypatch, change, stays):
    finished.run(run="two")
    assert finished.rows("one")
    change(finished, monkeypatch)
    output = finished.run(run="two")
    assert (finished.results / "reports" / "one").exists() == stays
    assert ("left out until they run again (1): one." in output) != stays


def test_a_study_that_the_config_lacks_is_named_as_its_folder_goes(finished):
    del finished.config["studies"]["one"]
    assert "this config has no such study (1): one." in finished.run(run="two")
    assert not (finished.results / "reports" / "one").exists()


def test_another_studys_folder_goes_when_the_names_of_its_phone_numbers_change(fresh):
    lines = [f"{path.parent.name}_{path.stem} 1 0 1 7" for path in fresh.corpus.rglob("*.WAV")]
    write(fresh.folder, {"ali/phones.ctm": "\n".join(lines), "ali/phones.txt": "aa 7"})
    fresh.config["corpus"] = {"path": "corpus", "label_root": "ali/phones.ctm"}
    fresh.run()
    assert "one" in fresh.plan(run="two").report.study_keys
    write(fresh.folder, {"ali/phones.txt": "s 7"})
    assert "one" not in fresh.plan(run="two").report.study_keys


def test_a_study_named_as_a_file_of_the_report_is_refused(fresh):
    fresh.config["studies"]["config.yaml"] = study()
    fresh.save()
    assert "Give the study another name" in refused(fresh, run="config.yaml")
    assert not fresh.results.exists()


def test_a_new_version_of_a_library_that_computes_makes_the_files_again(finished, monkeypatch):
    upgrade_soxr(finished, monkeypatch)
    assert stores(finished.rewritten_by(finished.run)) >= {"features", "subsets", "models", "scores"}


@pytest.mark.parametrize("name", ["demo", "demo-isi"])
def test_a_folder_named_as_a_demo_is_the_users(fresh, name):
    assert fresh.request(corpus=name).config().corpus.path == name
    fresh.corpus.rename(fresh.folder / name)
    assert fresh.plan(corpus=name).report.inputs.corpus.root == str(fresh.folder / name)


@pytest.mark.parametrize("results", ["demo", "demo/results"])
def test_a_results_folder_named_demo_is_no_corpus(fresh, results):
    fresh.request(results=results).workspace().create()
    assert fresh.request(corpus="demo", results=results).runnable_config().corpus.path == "demo"


def test_edits_and_additions_to_the_demo_are_kept(fresh, tiny_demo):
    fresh.plan(corpus="demo")
    folder = fresh.results / "corpora" / "demo"
    edited, added = min(folder.rglob("SA1.PHN")), folder / "mine.txt"
    edited.write_text(edited.read_text().replace("h#", "aa"))
    added.write_text("mine")
    with pytest.raises(VoxflowError, match=r"edited or added: .*SA1.PHN, mine.txt"):
        fresh.plan(corpus="demo")
    before = everything(folder)
    studies.clean(str(folder), yes=True)
    assert everything(folder) == before
    studies.clean("corpus", yes=True)
    assert {path for path in folder.rglob("*") if path.is_file()} == {edited, added}


def test_the_first_releases_records_are_understood(finished):
    record = finished.results / ".work" / "report.json"
    files = json.loads(record.read_text())["files"]
    record.write_text(json.dumps({"key": "old", "content": "old", "studies": ["one"], "files": files}))
    for path in finished.results.rglob("*.h5"):
        with h5py.File(path, "r+") as file:
            del file.attrs["checksum"]
    assert "write_report: 1 of 1 to compute" in status(finished.request())
    assert "edited" not in finished.run(run="two")
    studies.clean(yes=True)
    assert not (finished.results / "reports" / "one").exists()
    assert (finished.results / "subsets").exists()  # Without a checksum, an edit would go unnoticed.
