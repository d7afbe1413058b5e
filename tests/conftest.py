from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpora():
    """Real speech, kept outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("the real-speech corpora are not beside this checkout")
    return folder
