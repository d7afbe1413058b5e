"""Front ends and models that another package adds by entry point."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from projects import CHECKOUT, Project, read_rows, stores, under
from voxflow import Recognizer, VoxflowError
from voxflow.config.features import FrontEnd
from voxflow.config.kinds import load_kind, registered

ENTRY_POINTS = """
[voxflow.front_ends]
bands = loudness.bands:Bands
mfcc = loudness.bands:Bands

[voxflow.models]
quantile = loudness.quantile:Quantile
"""
SYSTEM = {"features": "bands", "model": "quantile"}


def forget():
    """As a new process would."""
    registered.cache_clear()
    load_kind.cache_clear()
    for name in [name for name in sys.modules if name.startswith("loudness")]:
        del sys.modules[name]


def release(site, version, entry_points=ENTRY_POINTS):
    """What pip leaves in site-packages."""
    (site / "loudness.dist-info").mkdir(exist_ok=True)
    (site / "loudness.dist-info/METADATA").write_text(
        f"Metadata-Version: 2.1\nName: loudness\nVersion: {version}\n"
    )
    (site / "loudness.dist-info/entry_points.txt").write_text(entry_points)
    forget()


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = shutil.copytree(Path(__file__).with_name("outside_package"), tmp_path / "site")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    release(site, "1.0")
    yield site
    forget()


def test_outside_kinds_run_in_a_sweep_a_report_and_a_bank_and_a_new_version_reruns_them(site, tmp_path):
    project = Project(tmp_path / "project", speakers=3)
    models = {"kind": ["quantile", "vq"], "components": 4, "share": 0.8}
    project.study.update(
        systems={"features": [{"kind": "bands", "bands": [8, 16]}, "mfcc"], "model": models},
        segment_s=[2, "file"],
    )
    project.save()
    project.voxflow("run")
    names = [
        f"{features} {model}"
        for features in ("bands-8", "bands-16", "mfcc-12")
        for model in ("quantile", "vq-4")
    ]
    assert [row["system"] for row in project.rows() if row["segment_s"] == "file"] == names
    methods = (project.results / "reports/small/methods.txt").read_text()
    assert "Each 10 ms block gave its log energy in 8 or 16 equal bands." in methods
    assert "the distance of its 0.8 quantile from the speaker's." in methods
    assert (methods.count("cepstra ("), "Gaussians" in methods, "loudness 1.0" in methods) == (1, False, True)

    project.voxflow("export", "bank", "--system", names[0])
    decision = next(
        row
        for row in read_rows(project.results / "reports/small/decisions.csv")
        if row["segment_s"] == "file"
    )
    (path,) = project.corpus.rglob(f"{decision['speaker']}/{decision['utterance']}.wav".upper())
    best = json.loads(project.voxflow("identify", "bank", path, "--json").splitlines()[-1])["candidates"][0]
    assert (best["speaker"], best["score"]) == (
        decision["decision"],
        pytest.approx(float(decision["score"]), abs=1e-4),
    )

    assert project.rewritten_by(project.run) == set()
    release(site, "1.1")
    written = project.rewritten_by(project.run)
    assert stores(written) == {"features", "models", "scores", "reports"}
    assert all("bands" in path or "quantile" in path for path in written - under("reports", written))
    assert len({path.split("/")[1] for path in under("models", written)}) == 5

    source = site / "loudness/quantile.py"
    source.write_text(source.read_text().replace("-np.linalg.norm", "-2 * np.linalg.norm"))
    assert stores(project.rewritten_by(project.run)) >= {"models", "scores"}


def test_a_bank_trains_again_for_a_new_version_and_names_a_kind_that_is_gone(site, tmp_path):
    files = sorted(Project(tmp_path / "project", speakers=2).corpus.rglob("SA1.WAV"))
    recognizer = Recognizer(SYSTEM)
    for path in files:
        recognizer.enroll(path.parent.name, path)
    recognizer.save(tmp_path / "bank")
    assert recognizer.identify(files[0]).candidates[0].score == pytest.approx(0, abs=1e-5)

    source = site / "loudness/bands.py"
    source.write_text(source.read_text().replace("np.log(", "10 * np.log10("))
    release(site, "2.0")
    assert Recognizer.load(tmp_path / "bank").identify(files[0]).candidates[0].score == pytest.approx(
        0, abs=1e-5
    )

    release(site, "3.0", "")
    with pytest.raises(VoxflowError, match=r"(?s)install the package.*not `bands`.*not `quantile`"):
        Recognizer.load(tmp_path / "bank")


def test_a_broken_package_is_named_and_spoils_no_other_kind(site):
    (site / "loudness/quantile.py").write_text("import no_such_library")
    with pytest.raises(VoxflowError, match=r"`quantile` cannot be loaded.*no_such_library"):
        Recognizer(SYSTEM)
    Recognizer({"model": {"kind": "vq", "iterations": 3}})
    assert FrontEnd(kind="mfcc", sample_rate=8000).extract(
        np.random.default_rng(0).random(8000)
    ).frames.shape == (97, 12)


def test_no_module_compares_a_kind_with_a_name():
    for path in (CHECKOUT / "workflow").rglob("*.py"):
        assert not re.search(
            r"""\.kind (==|!=|in|not in) \(?"(mfcc|lfcc|lpcc|vq|gmm|map|hardmap|supervector)""",
            path.read_text(),
        ), path
