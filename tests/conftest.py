import os
from pathlib import Path

import pytest

# No test may find the encoder of whoever runs it, or ask the real hub for one.
os.environ.pop("VOXFLOW_ENCODER", None)
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": os.path.join(os.devnull, "hub")}
# Without bytecode, each of the many commands and jobs that the tests start would compile voxflow again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def corpora():
    """Real speech, kept outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("the real-speech corpora are not beside this checkout")
    return folder


@pytest.fixture
def encoder(tmp_path_factory, monkeypatch):
    """A small stand-in, which the environment names."""
    from encoders import write_encoder

    path = write_encoder(tmp_path_factory.mktemp("encoder") / "small.onnx")
    monkeypatch.setenv("VOXFLOW_ENCODER", str(path))
    return path
