"""Front ends and models from a Python file in the user's folder."""

import pickle
import sys
from pathlib import Path

import pytest

from projects import Project, stores, under
from voxflow import Recognizer, VoxflowError
from voxflow.cli.options import current_request
from voxflow.config import modules
from voxflow.config.features import FrontEnd
from voxflow.config.modules import use_module
from voxflow.pipeline.export import export_bank
from voxflow.pipeline.request import Request
from voxflow.pipeline.status import status
from voxflow.pipeline.withdrawal import withdraw_outdated_report

PACKAGE = Path(__file__).with_name("outside_package") / "loudness"
BANDS, QUANTILE = ((PACKAGE / name).read_text() for name in ("bands.py", "quantile.py"))
SYSTEM = {"features": "bands", "model": "quantile"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(modules, "_kinds", {})
    monkeypatch.setattr(sys, "path", [*sys.path])
    project = Project(tmp_path / "project", speakers=2, modules=["front.py", "back.py"])
    (project.folder / "front.py").write_text("from own_floor import FLOOR\n" + BANDS.replace("1e-9", "FLOOR"))
    (project.folder / "own_floor.py").write_text("FLOOR = 1e-9\n")
    (project.folder / "back.py").write_text(QUANTILE)
    project.study.update(systems=dict(SYSTEM), segment_s="file")
    yield project
    sys.modules.pop("own_floor", None)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_an_edit_reruns_what_uses_the_module_and_a_comment_or_a_move_does_not(project, tmp_path):
    project.study["systems"]["features"] = [{"kind": "Bands", "bands": [4, 8]}, "mfcc"]
    project.run()
    assert [row["system"] for row in project.rows()] == [
        f"{own} quantile" for own in ("bands-4", "bands-8", "mfcc-12")
    ]
    methods = (project.results / "reports/small/methods.txt").read_text()
    assert "in 4 or 8 equal bands." in methods and "front.py" in methods

    edit(project.folder / "own_floor.py", "1e-9", "1e-2")
    written = project.rewritten_by(project.run)
    assert stores(written) == {"features", "models", "scores", "reports"}
    assert all("bands" in path for path in written - under("reports", written))
    assert sys.modules["own_floor"].FLOOR == 1e-2

    edit(project.folder / "back.py", "import numpy as np", "import numpy as np  # For quantiles.")
    planned = {path: own.file.key for path, own in project.plan().tasks["score_trials"].items()}
    moved = Project(project.folder.rename(tmp_path / "moved"), speakers=0, **project.config)
    assert {path: own.file.key for path, own in moved.plan().tasks["score_trials"].items()} == planned
    assert all((moved.results / path).is_file() for path in planned)


def test_a_job_finds_the_module_by_itself_unless_it_has_changed(project):
    project.plan()
    order = pickle.dumps(FrontEnd.of({"kind": "bands", "bands": 3}))
    modules._kinds.clear()
    assert pickle.loads(order).width == 3
    modules._kinds.clear()
    edit(project.folder / "front.py", "np.log(", "np.log2(")
    with pytest.raises(VoxflowError, match=r"front\.py changed during the run"):
        pickle.loads(order)


def test_neither_a_bank_nor_results_import_what_they_name(project, tmp_path, monkeypatch):
    ran, bank = tmp_path / "ran", project.folder / "bank"
    edit(
        project.folder / "back.py",
        "import numpy as np",
        f"import numpy as np; open({str(ran)!r}, 'w').close()",
    )
    project.run()
    export_bank(project.request(), bank, system=None)
    modules._kinds.clear()
    ran.unlink()

    monkeypatch.chdir(project.folder)
    with pytest.raises(VoxflowError, match=r"not `bands`.*VOXFLOW_MODULES"):
        Recognizer.load(bank)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(VoxflowError, match=r"not `bands`.*`modules`"):
        status(current_request(None, None, None, str(project.results)))
    withdraw_outdated_report(Request(overrides={"results": str(project.results)}))
    assert not ran.exists()

    monkeypatch.chdir(project.folder)
    assert "score_trials: up to date" in status(current_request(None, None, None, None))
    modules._kinds.clear()
    monkeypatch.setenv("VOXFLOW_MODULES", "front.py:back.py")
    audio = next(project.corpus.rglob("SA1.WAV"))
    score = Recognizer.load(bank).identify(audio).candidates[0].score
    edit(project.folder / "front.py", "np.log(", "2 * np.log(")
    assert Recognizer.load(bank).identify(audio).candidates[0].score == pytest.approx(2 * score, rel=1e-3)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("back.py", "import numpy as np", "import numpy as", r"back\.py, line 1: it failed with SyntaxError"),
        ("own_floor.py", "1e-9", "tiny", r"own_floor\.py, line 1: it failed with NameError"),
        ("back.py", "class Quantile(Model)", "class Quantile", "defines no front end or model"),
        ("back.py", "class Quantile", "class Gmm", "there is a kind `gmm` already"),
        ("back.py", "def describe", "def tell", "Quantile lacks `describe`"),
        ("back.py", "share: float", "share", "back.py.*non-annotated attribute"),
        ("front.py", "np.hanning(hop)", "np.hanning(7)", r"line 21: `Bands\.extract` failed with ValueError"),
        ("front.py", "return self.bands", "return 3", r"must give frames as numbers of the shape \(\d+, 3\)"),
        ("front.py", "+ FLOOR)", "+ np.nan)", "must give finite frames"),
        ("front.py", "* hop + hop // 2", "/ 100", "must give rising positions, counted in samples"),
        ("front.py", "return Features(", "return (", r"must give `Features\(frames, positions\)`"),
        ("back.py", '{"level": np.quantile(frames, self.share, axis=0)}', "frames", "a dict of arrays"),
        ("back.py", "axis=2)", "axis=2).T", r"`Quantile\.scorer` must give each block's scores"),
        ("back.py", "axis=2)", "axis=5)", r"back\.py, line 20: `Quantile\.scorer` failed with AxisError"),
    ],
)
def test_a_mistake_is_named_with_its_place(project, file, old, new, message):
    edit(project.folder / file, old, new)
    with pytest.raises(VoxflowError, match=message):
        project.run()


def test_a_missing_module_and_two_of_one_kind_are_refused(project):
    with pytest.raises(VoxflowError, match="is not a Python file"):
        use_module(project.folder / "front")
    (project.folder / "again.py").write_text(QUANTILE)
    with pytest.raises(VoxflowError, match="both have a kind `quantile`"):
        project.plan(modules=["back.py", "again.py"])
