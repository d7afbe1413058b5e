"""Thresholds for banks of any size, on synthetic speech unless a test says so."""

from importlib.resources import files

import numpy as np
import pytest
import soundfile as sf
import soxr

from voxflow import Recognizer
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.recognizer.encoder_evidence import EncoderEvidence
from voxflow.recognizer.outsiders import RATES, SECONDS, Table, shipped_outsiders
from voxflow.recognizer.voices import is_narrow


def test_a_table_is_interpolated_on_log_scales_and_extrapolated_to_low_rates():
    seconds, sizes, rates = np.meshgrid(SECONDS, [1, 4], RATES, indexing="ij")
    table = Table([1, 4], (np.log(seconds) + 2 * np.log(sizes) - 3 * np.log(rates))[None])
    for seconds, size, rate in [(3, 2, 0.05), (1, 4, 1e-5)]:
        expected = np.log(seconds) + 2 * np.log(size) - 3 * np.log(rate)
        assert table.threshold(band=0, seconds=seconds, size=size, rate=rate) == pytest.approx(expected)
    assert table.threshold(band=0, seconds=600, size=9, rate=1) == pytest.approx(np.log(8 * 16))


def test_the_shipped_statistics_are_small_and_stricter_for_a_lower_rate():
    assert len(files("voxflow.recognizer").joinpath("outsiders.h5").read_bytes()) < 5e6
    for name in ("encoder leads", "encoder pairs", "mixture leads"):
        assert (np.diff(shipped_outsiders()[name]) <= 0).all()


def test_a_lead_is_the_speakers_own_likeness_less_a_share_of_three_rivals():
    assert EncoderEvidence.leads(0.7, np.empty(0)) == 0.7
    assert EncoderEvidence.leads(0.7, np.array([0.1, -0.4, 0.3, 0.2, 0.05])) == pytest.approx(0.7 - 0.6 * 0.2)
    assert EncoderEvidence.leads(0.2, np.array([-0.5, -0.5])) == 0.2


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_bank_of_any_size_names_its_members_and_no_stranger(published, say, size):
    recognizer = Recognizer("neural")
    for voice in range(size):
        recognizer.enroll(f"voice {voice}", [say(voice, 0), say(voice, 1)], rate=16000)
    names = [recognizer.identify(say(voice, 8), rate=16000).speaker for voice in range(6)]
    assert names == [f"voice {voice}" for voice in range(size)] + [None] * (6 - size)
    assert recognizer.caution() is None


def test_the_threshold_follows_duration_band_and_rate_but_not_who_is_enrolled(household, say):
    def threshold(samples, rate=16000):
        return household.identify(samples, rate=rate).threshold

    usual = threshold(speech := say(1, 8))
    assert threshold(speech[8000:24000]) < usual != threshold(soxr.resample(speech, 16000, 8000), 8000)
    household.remove("cy")
    assert threshold(speech) != usual
    household.enroll("bob again", [say(1, 5), say(1, 6)], rate=16000, force=True)
    assert threshold(speech) == usual
    household.false_accept = 0.001
    assert threshold(speech) > usual
    assert "extrapolated" in household.caution()


def test_a_large_bank_refuses_a_lead_without_likeness(household, say, monkeypatch):
    """A stranger who is very unlike everyone may still be least unlike one of them."""
    identifier = household._identifier()
    for environment in identifier.trained.environments:
        environment.thresholds = {
            "seconds": np.ones(1),
            "rates": RATES,
            "leads": np.full((1, len(RATES)), -1),
        }
    assert household.identify(say(0, 8), rate=16000).speaker == "ann"
    monkeypatch.setattr(identifier.evidence, "_means", -identifier.evidence._means)
    assert household.identify(say(0, 8), rate=16000).reason == "too unlike the speaker"


def test_a_telephones_band_is_heard_whatever_the_rate_says(say):
    line = degrade(say(0, 0), rate=16000, degradation=Degradation(high_hz=3400), rng=np.random.default_rng(0))
    assert [is_narrow(own, content_rate=16000) for own in (say(0, 0), line)] == [False, True]
    assert is_narrow(say(0, 0), content_rate=11025)


@pytest.mark.parametrize(("recipe", "size"), [("classic", 1), ("classic", 2), ("neural", 1)])
def test_real_banks_of_one_and_two(people, real_encoder, recipe, size):
    recognizer, members = Recognizer(recipe), list(people)[:size]
    for name in members:
        recognizer.enroll(name, people[name][:5])
    assert [recognizer.identify(people[name][k]).speaker for name in members for k in (8, 9)] == [
        name for name in members for _ in range(2)
    ]
    strangers = [sf.read(own[9])[0] for own in list(people.values())[size:]]
    assert sum(recognizer.identify(own, rate=16000).speaker is not None for own in strangers) <= 1


def test_a_member_with_a_second_of_audio_does_not_hide_another_in_a_real_meeting(corpora):
    recognizer, folder = Recognizer("classic"), corpora / "meetings"
    recognizer.enroll_marked(folder / "trn06.flac", folder / "trn06.rttm")
    assert recognizer.speakers == pytest.approx({"FEE083": 22.2, "FEE085": 1.1}, abs=0.1)
    samples = sf.read(folder / "trn09.flac", start=97_000, stop=205_000)[0]
    assert recognizer.identify(samples, rate=16000).speaker == "FEE083"


def test_a_member_with_two_seconds_of_audio_does_not_raise_anothers_threshold(say):
    recognizer = Recognizer("classic")
    recognizer.enroll("ann", [say(0, k) for k in range(4)], rate=16000, force=True)
    alone = recognizer.verify("ann", say(0, 9), rate=16000)
    recognizer.enroll("bob", [say(1, 4)[:32_000]], rate=16000, force=True)
    beside = recognizer.verify("ann", say(0, 9), rate=16000)
    assert (beside.score, beside.threshold) == pytest.approx((alone.score, alone.threshold), abs=1e-3)
