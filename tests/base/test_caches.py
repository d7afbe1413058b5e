"""Where caches go. The tests of an installation run whole commands without a home."""

import os
import tempfile
from pathlib import Path

import pytest

from voxflow import VoxflowError
from voxflow.base.caches import place_kernel_cache, place_run_caches


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "home")})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "home"


def block(folder):
    """Root may write anywhere, so a file stands in the folder's place."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.touch()


def test_a_writable_home_changes_nothing(home, tmp_path):
    place_run_caches(tmp_path / "spare")
    place_kernel_cache()
    assert not {"XDG_CACHE_HOME", "MPLCONFIGDIR"} & set(os.environ)


@pytest.mark.parametrize("blocked", ["", ".cache", ".cache/snakemake", ".cache/numba"])
def test_a_run_keeps_its_caches_where_all_its_jobs_see_them(home, tmp_path, blocked):
    block(home / blocked)
    place_run_caches(tmp_path / "spare")
    place_kernel_cache()
    assert os.environ["XDG_CACHE_HOME"] == str(tmp_path / "spare")
    assert os.environ.get("MPLCONFIGDIR") == (None if blocked else str(tmp_path / "spare/matplotlib"))


def test_kernels_are_kept_in_a_private_folder_and_never_taken_from_an_open_one(home, tmp_path):
    block(home)
    place_kernel_cache()
    folder = Path(os.environ.pop("XDG_CACHE_HOME"))
    assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    folder.chmod(0o777)
    with pytest.raises(VoxflowError, match="Set XDG_CACHE_HOME"):
        place_kernel_cache()
