"""`init`, `status` and `clean`."""

import shutil

from projects import CHECKOUT, Project, under
from voxflow.pipeline.status import status


def test_init_writes_the_commented_defaults_and_overwrites_nothing(tmp_path):
    project = Project(tmp_path, speakers=0)
    assert "exists" in project.voxflow("init", status=1)
    project.voxflow("init", "new.yaml")
    assert (tmp_path / "new.yaml").read_text() == (CHECKOUT / "config.yaml").read_text()


def test_status_explains_and_clean_frees_only_its_own_unused_files(tmp_path):
    project = Project(tmp_path, corpus="demo").lean()
    project.config["studies"]["other"] = {"systems": {"model": {"kind": "vq", "components": 3}}}
    project.save()
    project.run(corpus="corpus", run="other")
    project.run(corpus="corpus")

    old = {path for path in project.stamps() if "gmm" in path and path.endswith(".h5")}
    project.study["systems"][0]["model"]["iterations"] = 2
    project.save()
    output = project.voxflow("status")
    assert "extract_features: up to date" in output
    assert "train_models: 8 of 16 to compute" in output
    assert "model.iterations: 10 -> 2" in output

    project.voxflow("run", "corpus")
    assert (project.results / "reports" / "other" / "accuracy.csv").is_file()
    assert "Nothing would be recomputed" in project.voxflow("status")
    project.folder = tmp_path.parent
    assert "Nothing would be recomputed" in project.voxflow("status", "--out", f"{tmp_path.name}/results")
    project.folder = tmp_path

    model = project.results / min(under("models", old))
    mine = [shutil.copy(model, model.with_name("my copy.h5")), model.with_name("notes.txt")]
    mine[1].write_text("mine")
    before = set(project.stamps())
    assert model.parent.name in project.voxflow("clean")
    assert set(project.stamps()) == before
    project.voxflow("clean", "--yes")
    assert before - set(project.stamps()) == old
    assert all(path.exists() for path in mine)
    assert "up to date" in project.voxflow("run", "corpus")


def test_status_tells_a_longer_sweep_as_one_change(tmp_path):
    project = Project(tmp_path, speakers=2)
    project.run()
    project.study["systems"][0]["model"]["components"] = [2, 4]
    project.save()
    assert status(project.request()).endswith("last run:\n  studies.small.systems: 4 systems -> 8 systems")
