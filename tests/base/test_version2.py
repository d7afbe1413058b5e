"""A bank of format version 2, made from synthetic speech, with one speaker in its room for additions. Later
releases must open it and compute the same: never remake it."""

from pathlib import Path

import pytest

from voxflow import Recognizer
from voxflow.recognizer.bank_file import read_bank

BANK = Path(__file__).with_name("version2") / "bank.h5"


def test_the_added_speaker_gets_the_scores_that_it_got():
    (recording,) = read_bank(BANK).recordings["voice 0"]
    found = Recognizer.load(BANK).identify(recording.samples(8000), rate=8000)
    assert len(found.candidates) == 10
    scores = {own.speaker: own.score for own in found.candidates[:3]}
    assert scores == pytest.approx({"voice 0": 0.33334, "voice 4": 0.19911, "voice 6": -0.0505}, abs=1e-4)
    assert found.threshold == pytest.approx(0.75465, abs=1e-4)
