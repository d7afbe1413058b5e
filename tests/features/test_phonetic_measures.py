"""The front ends `pitch`, `formants` and `ltas`."""

import runpy

import numpy as np
import pytest
from scipy.signal import lfilter, welch

from projects import CHECKOUT, Project
from voxflow import Recognizer
from voxflow.config.corpus import CorpusSettings
from voxflow.config.features import FrontEnd
from voxflow.features.formants import roots_of

KINDS = ["pitch", "formants", "ltas", {"kind": "formants", "voiced_only": True, "bandwidths": True}]
RESONANCES = [(600, 80), (1400, 90), (2500, 120), (3500, 150), (4500, 200)]


def front_end(settings, rate=16000):
    return FrontEnd.of(settings).for_rates([rate])


def vowel(pitch_hz, *, rate=16000, seconds=1.0):
    """Harmonics that fall by 6 dB an octave, through resonators."""
    times = np.arange(round(rate * seconds)) / rate
    samples = sum(np.cos(2 * np.pi * k * pitch_hz * times) / k for k in range(1, int(rate / 2 / pitch_hz)))
    for hz, width in RESONANCES:
        pole = np.exp((2j * hz - width) * np.pi / rate)
        samples = lfilter([1], np.poly([pole, pole.conjugate()]).real, samples) if hz < rate / 2 else samples
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


@pytest.mark.parametrize(("hz", "rate"), [(80, 16000), (137, 8000), (440, 16000)])
def test_pitch_is_found_where_there_is_voice_and_nowhere_else(hz, rate):
    noise = np.random.default_rng(0).normal(0, 0.05, rate).astype(np.float32)
    frames, positions, _ = front_end("pitch", rate).extract(np.concatenate([noise, vowel(hz, rate=rate)]))
    assert len(frames) >= 95
    assert positions.min() > 0.98 * rate
    assert frames[3:, 0] == pytest.approx(hz, rel=0.01)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_formants_are_the_resonances_all_through_a_long_recording(rate):
    settings = {"kind": "formants", "formant_ceiling_hz": 5000, "hop_ms": 50, "scale": "log"}
    frames, positions, _ = front_end(settings, rate).extract(np.tile(vowel(100, rate=rate)[rate // 2 :], 22))
    assert set(np.diff(positions)) == {rate // 20} and positions[-1] > 10.9 * rate
    assert np.abs(np.exp(frames) / [600, 1400, 2500] - 1).max() < 0.05


def test_roots_are_numpys():
    polynomials = np.column_stack([np.ones(200), np.random.default_rng(0).normal(0, 0.5, (200, 10))])
    for found, expected in zip(roots_of(polynomials), map(np.roots, polynomials), strict=True):
        assert np.abs(found[:, None] - expected).min(axis=0).max() < 1e-6


def test_the_long_term_spectrum_averages_power_as_welch_does_whatever_the_level():
    noise = np.random.default_rng(0).normal(0, 0.02, (2, 32000))
    samples = np.concatenate([lfilter([1], [1, -0.8], noise[0]), lfilter([1], [1, 0.5], noise[1])])
    power = welch(samples, nperseg=4096)[1][:-1].reshape(8, -1).mean(axis=1)
    levels = 10 * np.log10(power)
    for gain in (1, 0.01):
        (found,) = front_end({"kind": "ltas", "bands": 8}).extract(np.float32(gain * samples)).frames
        assert found == pytest.approx(levels - levels.mean(), abs=0.3)


@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_no_audio_gives_no_frames_and_odd_audio_finite_ones(settings):
    own, sound = front_end(settings), vowel(120)
    for samples in (sound[:0], sound[:300], 0 * sound, 0 * sound + 0.5):
        assert own.extract(samples).frames.shape == (0, own.width)
    for samples in (np.sin(np.arange(8000, dtype=np.float32)), np.sign(sound), 1e-20 * sound):
        assert np.isfinite(own.extract(samples).frames).all()
    padded, plain = own.extract(np.pad(sound, 1600)), own.extract(sound)
    assert padded.positions.tolist() == (plain.positions + 1600).tolist()
    assert padded.frames == pytest.approx(plain.frames, rel=0.01, abs=0.01)


def test_they_work_by_class_fused_with_cepstra_and_in_a_bank(tmp_path):
    project, small = Project(tmp_path, speakers=3), {"components": 4}
    streams = {name: {"features": name, "model": small} for name in ("mfcc", "pitch", "formants")}
    fused = {"fuse": streams | {"ltas": {"features": "ltas"}}}
    classes = {"phone_class": ["all", "vowels"]}
    project.study["segment_s"] = [0.5, "file"]
    project.study["systems"] = [
        {"features": ["formants", "pitch", "ltas"], "model": small} | classes,
        {"features": "ltas"} | classes,
        fused | classes,
    ]
    project.run()
    rows = project.rows()
    assert len(rows) == 20
    assert min(float(row["accuracy"]) for row in rows) > 50
    methods = (project.results / "reports/small/methods.txt").read_text()
    for words in ("first 3 formants in Hz", "pitch of voiced frames", "long-term average spectrum"):
        assert words in methods

    recognizer = Recognizer(fused)
    for path in project.corpus.rglob("SA1.WAV"):
        recognizer.enroll(path.parent.name, sorted(path.parent.glob("SX*.WAV")))
    assert recognizer.identify(path).candidates[0].speaker == path.parent.name


def test_pitch_and_formants_are_within_5_percent_of_praats_on_real_vowels(corpora):
    measure = runpy.run_path(str(CHECKOUT / "benchmarks/praat_agreement.py"))["measure"]
    counts = measure(CorpusSettings(path=str(corpora / "timit-sample")), every=10)
    for name in ("F0", "F1", "F2", "F3", "all four"):
        assert counts[name][0] >= 0.85 * counts[name][1] > 1000
