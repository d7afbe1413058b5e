import errno
import fcntl
import os

import pytest

from voxflow import Recognizer, VoxflowError
from voxflow.base.atomic import take_lock
from voxflow.pipeline.results.workspace import Workspace


def test_a_lock_keeps_others_out_until_it_is_closed(tmp_path):
    with take_lock(tmp_path / "new/lock"), pytest.raises(BlockingIOError):
        take_lock(tmp_path / "new/lock", wait=False)
    take_lock(tmp_path / "new/lock", wait=False).close()


def test_a_results_folder_has_one_user(tmp_path):
    first = Workspace(tmp_path)
    first.lock()
    first.lock()
    with pytest.raises(VoxflowError, match="Another voxflow run"):
        Workspace(tmp_path).lock()


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named_as_the_cause(tmp_path, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    for action in (Workspace(tmp_path).lock, Recognizer.editing(tmp_path / "bank").__enter__):
        with pytest.raises(VoxflowError, match=rf"no file locks \({os.strerror(code)}\)") as caught:
            action()
        assert str(tmp_path) in str(caught.value)
        assert "\n" not in str(caught.value)
