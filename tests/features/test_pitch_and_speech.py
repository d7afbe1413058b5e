"""Pitch, trimming, levels, and the gate that keeps names from what is not speech."""

import numpy as np
import pytest

from voxflow.audio import read_audio
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.demo import write_timit
from voxflow.features import extract
from voxflow.features.speech import has_speech

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def buzz(hz):
    return sum(np.sin(2 * np.pi * k * hz * TIME) / k for k in range(1, int(4000 / hz)))


def features(samples, **settings):
    return extract(samples.astype(np.float32), FrontEnd(sample_rate=RATE, frame_ms=40, **settings))


@pytest.fixture(scope="module")
def sentence(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    write_timit(folder, speakers=1)
    return read_audio(min(folder.rglob("SA1.WAV")), rate=RATE)


@pytest.mark.parametrize("hz", [90, 130, 220, 380])
@pytest.mark.parametrize("kind", ["mfcc", "lpcc"])
def test_pitch_is_the_last_column(hz, kind):
    frames = features(buzz(hz) + 0.05 * NOISE, kind=kind, pitch=True, normalize="mean").frames
    assert frames.shape[1] == 13
    np.testing.assert_allclose(np.exp(frames[:, -1]), hz, rtol=0.02)


def test_trimming_keeps_short_pauses_and_half_a_second_of_long_ones():
    sound, quiet = buzz(150)[:RATE], 1e-3 * NOISE
    seconds = features(np.r_[sound, quiet[: RATE // 2], sound, quiet, sound], silence="trim").positions / RATE
    assert np.count_nonzero((seconds > 1) & (seconds < 1.5)) >= 49
    assert np.count_nonzero((seconds > 2.5) & (seconds < 2.95)) >= 44
    assert not np.any((seconds > 3.05) & (seconds < 4.95))


def test_energy_scaling_makes_c0_blind_to_a_peak(sentence):
    clicked = sentence.copy()
    clicked[3] = 1.2 * np.abs(sentence).max()
    plain, other = (features(x, c0=True, amplitude="energy").frames[5:] for x in (sentence, clicked))
    np.testing.assert_allclose(other, plain, atol=0.01)


def test_partial_mean_removal_and_leading_deltas(sentence):
    whole = features(sentence, deltas=1).frames[:, :15]
    partial = features(sentence, deltas=1, delta_coefficients=3, normalize="mean", mean_share=0.3).frames
    np.testing.assert_allclose(partial, whole - 0.3 * whole.mean(axis=0), atol=1e-4)


@pytest.mark.parametrize(
    "how", [{}, {"noise": "white", "snr_db": 15}, {"low_hz": 300, "high_hz": 3400, "codec": "mulaw"}]
)
def test_speech_passes_the_gate(sentence, how):
    assert has_speech(
        degrade(sentence, rate=RATE, degradation=Degradation(**how), rng=np.random.default_rng(0))
    )


NOT_SPEECH = {
    "zeros": 0 * TIME,
    "offset": 0 * TIME + 0.1,
    "white": NOISE,
    "brown": np.cumsum(NOISE),
    "bursts": NOISE * (0.01 + (TIME % 0.5 < 0.25)),
    "hum": buzz(50) + 0.01 * NOISE,
    "gated buzz": buzz(120) * (TIME % 0.5 < 0.25) + 0.01 * NOISE,
    "beeps": np.sin(2 * np.pi * 440 * TIME) * (TIME % 0.5 < 0.25) + 0.001 * NOISE,
    "sweep": np.sin(2 * np.pi * (100 + 300 * TIME) * TIME),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_do_not(name):
    assert not has_speech(NOT_SPEECH[name].astype(np.float32))


def test_nor_does_a_fifth_of_a_second_of_speech_however_it_is_padded(sentence):
    loudest = int(np.abs(sentence).argmax())
    assert not has_speech(np.pad(sentence[loudest - 1600 : loudest + 1600], RATE))


@pytest.mark.parametrize("batch_frames", [1, 7])
def test_pitch_does_not_depend_on_batches(sentence, monkeypatch, batch_frames):
    whole = features(sentence, pitch=True).frames[:, -1]
    monkeypatch.setattr("voxflow.features.framing._BATCH_SAMPLES", 1024 * batch_frames)
    assert np.array_equal(features(sentence, pitch=True).frames[:, -1], whole)
