"""Files of format version 1, made from synthetic speech. Later releases must open them: never remake them."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

from voxflow import Recognizer, store
from voxflow.plan.tasks import File
from voxflow.recognizer.bank import read_bank
from voxflow.report.scores import read_scores
from voxflow.stages.frames import Subset

FOLDER = Path(__file__).with_name("version1")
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


def test_a_subset():
    subset = Subset(FOLDER / "subsets.h5")
    assert np.concatenate(subset.by_clip("nasals", tuple(subset.utterances))).shape == (14, 4)


def test_scores():
    with store.opened(FOLDER / "scores.h5") as stored:
        segments = json.loads(stored.text("segments"))
    scored = read_scores([File("scores.h5", "")], segments, FOLDER, speakers=np.arange(3))
    assert {segment: len(scored.hits(segment)) for segment in segments} == {"0.5": 48, "file": 1}


def test_a_bank_knows_the_recordings_that_it_keeps():
    recognizer, bank = Recognizer.load(FOLDER / "bank.h5"), read_bank(FOLDER / "bank.h5")
    assert len(bank.recordings) == 3
    for speaker, (recording,) in bank.recordings.items():
        samples, rate = sf.read(io.BytesIO(recording.flac()))
        assert recognizer.identify(samples, rate=rate).candidates[0].speaker == speaker
