import gc
import os
from pathlib import Path

import pytest

# No test may find the encoder of whoever runs it, or ask the real hub for one.
os.environ.pop("VOXFLOW_ENCODER", None)
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": os.path.join(os.devnull, "hub")}
# Without bytecode, each of the many commands and jobs that the tests start would compile voxflow again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# BLAS keeps its threads, but an idle one sleeps at once, where it would spin on another worker's core.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

SLOWEST_FIRST = [
    "test_docs.py",
    "pipeline/test_runs.py",
    "pipeline/test_faults.py",
    "report/test_presets.py",
    "recognizer/test_recognizer.py",
    "pipeline/test_caching.py",
    "cli/test_banks.py",
    "pipeline/test_own_rules.py",
    "system/test_training.py",
    "pipeline/test_encoder_studies.py",
    "pipeline/test_upkeep.py",
    "report/test_study.py",
]


def pytest_collection_modifyitems(items):
    """Workers take whole files in this order. A slow file at the end would leave all but one idle."""
    places = {Path(__file__).parent / name: place for place, name in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path, len(places)))
    gc.freeze()  # Collections need not walk through the libraries that the tests have imported.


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
