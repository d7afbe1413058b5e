"""Pitch, trimming, levels, and the gate that keeps names from what is not speech."""

import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from audio.speech import in_room, speech
from voxflow.audio import read_audio
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.demo import write_timit
from voxflow.features import extract
from voxflow.features.speech import _WEIGHTS, has_speech
from voxflow.features.speech_cues import speech_cues

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))
MAKERS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "tunes.py"))["MAKERS"]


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


def voice(seed, seconds=3):
    return (speech(int(seconds * RATE), seed=seed) / 32768).astype(np.float32)


def mixed(samples, background, *, snr_db):
    return (samples + background * samples.std() / background.std() / 10 ** (snr_db / 20)).astype(np.float32)


def crowd(seed):
    return sum(np.roll(voice(k), 7919 * k * (seed + 1)) / voice(k).std() for k in range(seed, seed + 8)) / 50


@pytest.mark.parametrize("name", MAKERS)
def test_tunes_signals_and_noises_do_not_pass(name):
    assert not [k for k in range(20) if has_speech(MAKERS[name](np.random.default_rng(k), 4))]


@pytest.mark.parametrize("seed", range(3))
def test_speech_in_a_loop_passes(seed):
    assert has_speech(np.tile(voice(seed, 2), 20))


def test_a_long_tune_does_not_pass():
    assert not has_speech(MAKERS["gliding tunes"](np.random.default_rng(0), 40))


@pytest.mark.parametrize("seed", range(6))
def test_a_crowd_passes_only_with_someone_in_front(seed):
    assert not has_speech(crowd(seed))
    assert has_speech(mixed(voice(20 + seed), crowd(seed), snr_db=10))


@pytest.mark.parametrize("seed", range(6))
def test_speech_passes_in_a_room_and_when_short(seed):
    assert has_speech(in_room(voice(seed), direct_db=0).astype(np.float32))
    assert has_speech(voice(seed, 1))


def test_nearly_all_speech_over_music_passes():
    tunes = (MAKERS["arranged tunes"](np.random.default_rng(k), 3) for k in range(30))
    assert sum(has_speech(mixed(voice(k), tune, snr_db=10)) for k, tune in enumerate(tunes)) >= 28


@pytest.mark.parametrize("gain", [1e-4, 1, 3e4])
def test_every_cue_is_weighed_and_blind_to_the_level(sentence, gain):
    cues = speech_cues(sentence * np.float32(gain))
    assert list(cues) == list(_WEIGHTS)
    assert cues == pytest.approx(speech_cues(sentence), abs=0.02)


@pytest.mark.parametrize("length", [0, 1, 639, 4200])
def test_scraps_of_sound_do_not_pass(length):
    assert not has_speech(buzz(150)[:length].astype(np.float32))


def test_speech_is_found_after_minutes_of_music_in_little_memory():
    tune = MAKERS["additive tunes"](np.random.default_rng(0), 6)
    samples = np.concatenate([np.tile(tune, 30), voice(0, 6)])
    has_speech(tune)
    tracemalloc.start()
    found, peak_bytes = has_speech(samples), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found
    assert peak_bytes < samples.nbytes / 2


@pytest.mark.parametrize("batch_frames", [1, 7])
def test_pitch_does_not_depend_on_batches(sentence, monkeypatch, batch_frames):
    whole = features(sentence, pitch=True).frames[:, -1]
    monkeypatch.setattr("voxflow.features.framing._BATCH_SAMPLES", 1024 * batch_frames)
    assert np.array_equal(features(sentence, pitch=True).frames[:, -1], whole)
