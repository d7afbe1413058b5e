"""The package as users install it: in a clean environment, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from projects import CHECKOUT, Project

pytestmark = pytest.mark.install


def find_python(version):
    pyenv = sorted(
        Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser().glob(f"versions/{version}.*/bin/python")
    )
    for python in filter(None, [*pyenv, shutil.which(f"python{version}")]):
        if subprocess.run([python, "-c", "import ensurepip"], capture_output=True).returncode == 0:
            return python
    return pytest.skip(f"Python {version} is not installed")


@pytest.mark.parametrize(("version", "source"), [("3.11", "wheel"), ("3.13", "git")])
def test_an_installed_voxflow_works_in_any_folder(tmp_path, version, source):
    subprocess.run([find_python(version), "-m", "venv", tmp_path / "venv"], check=True)
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, CHECKOUT], check=True
        )
        (requirement,) = tmp_path.glob("voxflow-*.whl")
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", requirement], check=True)

    # Root may write anywhere, so a file stands where numba would keep what it compiles.
    (package,) = tmp_path.glob("venv/lib/*/site-packages/voxflow")
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    project = Project(tmp_path / "my work", speakers=6)
    project.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    voxflow = tmp_path / "venv/bin/voxflow"
    (project.folder / "config.yaml").unlink()
    project.call(voxflow, "init")
    project.call(voxflow, "run", "corpus", "--study", "overview", "--study", "reynolds")
    assert project.rows("overview")
    assert project.rows("reynolds")
    assert list((tmp_path / "cache").rglob("*.nbc"))
    assert "align" in project.call(voxflow, "run", "corpus", "--labels", "auto", status=1)

    project.call(voxflow, "enroll", "bank", "corpus")
    file = min(project.corpus.rglob("SA1.WAV"))
    answer = json.loads(project.call(voxflow, "identify", "bank", file, "--json").splitlines()[-1])
    assert answer["candidates"][0]["speaker"] == file.parent.name.lower()
    shutil.rmtree(tmp_path / "venv")
