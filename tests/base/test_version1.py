"""Files of format version 1, made from synthetic speech, and the values that the first release computed
from them. Later releases must open the files and compute the same: never remake either."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from numpy.testing import assert_allclose

from voxflow import Recognizer
from voxflow.base import store
from voxflow.config.features import FrontEnd
from voxflow.config.segment import Segment
from voxflow.features import extract
from voxflow.pipeline.results.frames import Subset
from voxflow.recognizer.bank_file import read_bank
from voxflow.report.analysis.scores import read_scores

FOLDER = Path(__file__).with_name("version1")
VALUES = json.loads((FOLDER / "values.json").read_text())
MIXTURE = {"means": (2, 4), "variances": (2, 4), "weights": (2,)}
SHAPES = {
    "labels": {"starts_s": (12,), "ends_s": (12,)},
    "features": {"features": (97, 4), "positions": (97,)},
    "profiles": {"clusters_2": (2, 6), "seconds": (2, 7), "variances": (7,)},
    "backgrounds": MIXTURE,
    "models": MIXTURE,
    "cohorts": {"means": (1, 3), "spreads": (1, 3)},
}


@pytest.mark.parametrize("kind", SHAPES)
def test_plain_arrays(kind):
    with store.opened(FOLDER / f"{kind}.h5") as stored:
        assert stored.text("path").startswith(f"{kind}/")
        assert {name: array.shape for name, array in stored.arrays().items()} == SHAPES[kind]
        sums = {name: np.nansum(np.abs(array), dtype=float) for name, array in stored.arrays().items()}
    assert sums == pytest.approx(VALUES["sums"][kind], abs=1e-4)


def file(name):
    return store.File(str(FOLDER), name, store.stored_key(str(FOLDER / name)))


def test_a_subset():
    subset = Subset(file("subsets.h5"))
    nasals = np.concatenate([own.frames for own in subset.by_clip("nasals", tuple(subset.utterances))])
    assert nasals.shape == (14, 4)
    assert_allclose(nasals.sum(axis=0), [13.34411, -88.49433, 10.3434, -45.20574], atol=1e-4)


def test_scores():
    with store.opened(FOLDER / "scores.h5") as stored:
        segments = [*map(Segment, json.loads(stored.text("segments")))]
    scored = read_scores([file("scores.h5")], segments, speakers=np.arange(3))
    assert {segment: len(scored.hits(segment)) for segment in segments} == {"0.5": 48, "file": 1}
    assert all(scored.hits(segment).all() for segment in segments)
    assert_allclose(scored.scores["file"], [[3.23208, 2.2442]], atol=1e-5)


@pytest.fixture(scope="module")
def audio():
    """Two seconds at 8 kHz of each speaker in the bank."""
    recordings = read_bank(FOLDER / "bank.h5").recordings
    return {name: sf.read(io.BytesIO(own.flac()), dtype="float32")[0] for name, (own,) in recordings.items()}


def test_a_bank_knows_the_recordings_that_it_keeps(audio):
    recognizer = Recognizer.load(FOLDER / "bank.h5")
    assert len(audio) == 3
    for speaker, samples in audio.items():
        assert recognizer.identify(samples, rate=8000).candidates[0].speaker == speaker


@pytest.mark.parametrize("name", VALUES["features"])
def test_front_ends_compute_the_frames_that_stored_models_expect(audio, name):
    expected = VALUES["features"][name]
    frames, positions = extract(audio["faaa0"], FrontEnd(**expected["settings"]))
    assert (len(frames), positions[40]) == (expected["frames"], expected["position 40"])
    assert_allclose(frames[40], expected["frame 40"], atol=2e-4)
    assert_allclose(frames.mean(axis=0), expected["means"], atol=2e-4)


@pytest.mark.parametrize("bank", VALUES["banks"])
def test_a_bank_gives_the_scores_that_it_gave(audio, bank):
    recognizer = Recognizer.load(FOLDER / bank)
    assert "earlier release" in recognizer.caution()
    for expected in VALUES["banks"][bank]:
        samples = audio[expected["audio"]][4000:]
        noise = expected["noise"] * np.random.default_rng(0).standard_normal(len(samples))
        found = recognizer.identify(samples + noise, rate=8000)
        scores = {candidate.speaker: candidate.score for candidate in found.candidates}
        assert scores == pytest.approx(expected["scores"], abs=1e-4)
        assert (found.environment, found.speaker) == (expected["environment"], expected["speaker"])
        assert found.threshold == pytest.approx(expected["threshold"], abs=1e-4)
