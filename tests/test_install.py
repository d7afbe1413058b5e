"""The package as users install it, away from the checkout, at both ends of the versions that it declares."""

import json
import shutil
import subprocess
import sys

import pytest

from projects import CHECKOUT, Project

pytestmark = pytest.mark.install

PYPROJECT = CHECKOUT / "pyproject.toml"


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.mark.parametrize(("resolution", "source"), [("lowest-direct", "wheel"), ("highest", "git")])
def test_an_installed_voxflow(tmp_path, resolution, source):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--python", venv, "--out-dir", tmp_path, CHECKOUT)
        (requirement,) = tmp_path.glob("voxflow-*.whl")
    # Reading pyproject.toml as well makes voxflow's dependencies the direct ones.
    uv("pip", "install", "--python", venv, "--resolution", resolution, "-r", PYPROJECT, requirement)
    uv("pip", "install", "--python", venv, "pytest", "pytest-timeout", "onnx", "kaldi-native-fbank")

    tests = ["tests/audio", "tests/cli", "tests/features/test_encoder.py", "tests/features/test_weights.py"]
    tests += ["--basetemp", tmp_path / "tests", "-p", "no:cacheprovider"]
    subprocess.run([venv / "bin/pytest", "--quiet", "--exitfirst", *tests], cwd=CHECKOUT, check=True)
    works_read_only_and_without_a_home(venv, tmp_path)
    shutil.rmtree(venv)


def works_read_only_and_without_a_home(venv, tmp_path):
    # Root may write anywhere, so files stand where the home folder and numba's compiled code would be.
    (package,) = venv.glob("lib/*/site-packages/voxflow")
    for module in list(package.rglob("__init__.py")):
        shutil.rmtree(module.with_name("__pycache__"), ignore_errors=True)
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "temporary").mkdir()
    project = Project(tmp_path / "my work", speakers=6)
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR", "NUMBA_CACHE_DIR"):
        project.environment.pop(name, None)
    project.environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")}
    voxflow = venv / "bin/voxflow"
    (project.folder / "config.yaml").unlink()
    assert "--study" in project.call(voxflow, "run", "--help")
    assert "Missing argument 'BANK'" in project.call(voxflow, "enroll", status=2)
    project.call(voxflow, "init")
    output = project.call(voxflow, "run", "corpus", "--study", "overview", "--study", "reynolds")
    assert "matplotlib" not in output.lower()
    assert project.rows("overview")
    assert project.rows("reynolds")
    assert list(project.results.rglob("*.nbc"))
    assert "align" in project.call(voxflow, "run", "corpus", "--labels", "auto", status=1)

    project.call(voxflow, "enroll", "bank", "corpus")
    assert list((tmp_path / "temporary").rglob("*.nbc"))
    project.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    file = min(project.corpus.rglob("SA1.WAV"))
    answer = json.loads(project.call(voxflow, "identify", "bank", file, "--json").splitlines()[-1])
    assert answer["candidates"][0]["speaker"] == file.parent.name.lower()
    assert list((tmp_path / "cache").rglob("*.nbc"))
