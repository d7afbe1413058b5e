"""Each degradation is measured on its output."""

import numpy as np
import pytest
from pydantic import ValidationError

from voxflow.augment.degrade import degrade
from voxflow.base.errors import VoxflowError
from voxflow.config.degradation import Degradation

RATE = 16000
HISS = 0.1 * np.random.default_rng(1).standard_normal(4 * RATE, dtype=np.float32)
CLICK = np.eye(1, 2 * RATE, 4000, dtype=np.float32)[0]
EVERYTHING = {
    "rt60_s": 0.3,
    "tilt_db_per_octave": -2,
    "equalizer_db": 3,
    "noise": "babble",
    "snr_db": 30,
    "low_hz": 300,
    "high_hz": 3400,
    "codec": "mulaw",
}


def run(samples, *, seed=0, rate=RATE, **settings):
    return degrade(samples, rate=rate, degradation=Degradation(**settings), rng=np.random.default_rng(seed))


def level_db(samples):
    return 10 * np.log10(np.mean(samples.astype(float) ** 2))


def density_db(samples, hz):
    near = np.abs(np.fft.rfftfreq(len(samples), 1 / RATE) / hz - 1) < 0.05
    return level_db(np.abs(np.fft.rfft(samples))[near])


def test_the_default_changes_nothing():
    assert np.array_equal(run(HISS), HISS)


@pytest.mark.parametrize("noise", ["white", "pink", "brown", "babble"])
def test_snr(noise):
    assert level_db(HISS) - level_db(run(HISS, noise=noise, snr_db=7) - HISS) == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize(("noise", "slope"), [("white", 0), ("pink", -3), ("brown", -6)])
def test_noise_colour(noise, slope):
    added = run(HISS, noise=noise) - HISS
    assert (density_db(added, 6400) - density_db(added, 400)) / 4 == pytest.approx(slope, abs=0.3)


def test_babble_is_low_and_fluctuates_like_speech():
    added = run(HISS, noise="babble") - HISS
    assert density_db(added, 500) > density_db(added, 6000) + 20
    assert np.std([level_db(frame) for frame in added.reshape(-1, 800)]) > 1


def test_a_spread_covers_its_range():
    outputs = (run(HISS, seed=seed, noise="white", snr_db=20, snr_spread_db=5) for seed in range(40))
    snrs = [level_db(HISS) - level_db(output - HISS) for output in outputs]
    assert 15 <= min(snrs) < 17 and 23 < max(snrs) <= 25


@pytest.mark.parametrize(("hz", "gain_db"), [(150, -48), (300, -3), (1000, 0), (3400, -3), (6800, -48)])
def test_band(hz, gain_db):
    assert density_db(run(CLICK, low_hz=300, high_hz=3400), hz) == pytest.approx(gain_db, abs=1)


def test_tilt_has_its_slope_and_keeps_the_level():
    tilted = run(CLICK, tilt_db_per_octave=-4)
    assert density_db(tilted, 4000) - density_db(tilted, 500) == pytest.approx(-12, abs=0.1)
    assert level_db(tilted) == pytest.approx(level_db(CLICK), abs=0.01)


def test_equalizer_depth():
    hz = 700 * np.expm1(np.linspace(0.1, 2.5, 30))
    outputs = (run(CLICK, seed=seed, equalizer_db=4) for seed in range(30))
    variances = [np.var([density_db(output, f) for f in hz]) for output in outputs]
    assert np.sqrt(np.mean(variances)) == pytest.approx(4, rel=0.2)


@pytest.mark.parametrize("rt60_s", [0.2, 0.8])
def test_reverberation_time_by_backward_integration(rt60_s):
    output = run(CLICK, rt60_s=rt60_s, direct_db=6).astype(float)
    remaining = np.cumsum(output[:4000:-1] ** 2)[::-1]
    at_5_db, at_35_db = (np.argmax(remaining < remaining[0] * 10 ** (-db / 10)) for db in (5, 35))
    assert 2 * (at_35_db - at_5_db) / RATE == pytest.approx(rt60_s, rel=0.1)
    assert 10 * np.log10(output[4000] ** 2 / remaining[0]) == pytest.approx(6, abs=0.1)
    assert np.abs(output[:4000]).max() < 1e-5


@pytest.mark.parametrize("codec", ["mulaw", "alaw"])
def test_a_codec_is_narrow_and_as_noisy_as_g711(codec):
    tone = (np.sin(2 * np.pi * 997 * np.arange(RATE) / RATE) * np.hanning(RATE)).astype(np.float32)
    assert level_db(tone) - level_db(run(tone, codec=codec) - tone) == pytest.approx(38, abs=2)
    assert density_db(run(HISS, codec=codec), 5000) < density_db(HISS, 5000) - 50


def test_nothing_is_delayed():
    assert np.argmax(run(CLICK, **EVERYTHING)) == 4000


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("length", [0, 1, 37, 12345])
def test_any_length_and_rate(rate, length):
    samples = HISS[:length].copy()
    output = run(samples, rate=rate, **EVERYTHING)
    assert output.shape == (length,) and output.dtype == np.float32 and np.isfinite(output).all()
    assert np.array_equal(samples, HISS[:length])


def test_the_seed_decides():
    assert np.array_equal(run(HISS, **EVERYTHING), run(HISS, **EVERYTHING))
    assert not np.allclose(run(HISS, **EVERYTHING), run(HISS, seed=1, **EVERYTHING))


def test_silence_stays_silent():
    assert not run(np.zeros(RATE, np.float32), **EVERYTHING).any()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"low_hz": 3400, "high_hz": 300}, "below"),
        ({"snr_db": 5}, "needs a noise"),
        ({"rt60_spread_s": 1}, "exceed"),
    ],
)
def test_contradictions_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Degradation(**settings)


def test_a_band_above_the_audio_is_refused():
    with pytest.raises(VoxflowError, match="below 4000"):
        run(HISS, rate=8000, low_hz=5000)
