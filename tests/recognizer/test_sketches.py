"""Sketches and the cuts that need no encoder, on synthetic speech unless a test says so."""

import numpy as np
import pytest
from scipy.linalg import logm

from voxflow import Recognizer, VoxflowError
from voxflow.audio import read_audio
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.demo import write_timit
from voxflow.recognizer.sketch_ears import SketchEar
from voxflow.recognizer.sketches import shapes, shipped_sketcher
from voxflow.recognizer.spectral_changes import SpectralCutter
from voxflow.recognizer.voiceprints import counted

ELSEWHERE = [Degradation(noise="white", snr_db=12), Degradation(rt60_s=0.7, direct_db=-5)]


def heard(files):
    return [read_audio(own, rate=16000) for own in files]


def pieces(samples, rate=16000):
    cutter, step = SpectralCutter(rate), rate // 10
    found = [own for start in range(0, len(samples), step) for own in cutter.push(samples[start:][:step])]
    return [*found, *cutter.finish()]


def test_the_shape_of_one_kind_of_sound_is_the_log_of_its_scatter_whatever_the_microphone():
    frames = np.random.default_rng(0).normal(size=(50, 7)).astype(np.float32)
    kinds = {"weights": np.ones(1), "means": np.zeros((1, 4)), "variances": np.ones((1, 4))}
    expected = logm(np.cov(frames[:, 1:].T / 2, bias=True) * 50 / 52 + np.eye(6))[np.tril_indices(6)]
    found = shapes([frames, frames + np.arange(7)], kinds=kinds, spreads=np.full(6, 2))
    assert found == pytest.approx(np.array([expected, expected]), abs=1e-5)


@pytest.mark.parametrize("narrow", [False, True])
def test_only_speech_has_windows(say, narrow):
    ear, time = SketchEar(narrow=narrow), np.arange(48_000) / 16000
    tune = np.sin(2 * np.pi * 220 * 2 ** (time // 0.4 % 5 / 6) * time)
    for sound in (tune, np.random.default_rng(0).normal(size=48_000), np.zeros(48_000), np.ones(10)):
        assert ear.windows(sound.astype(np.float32)).shape == (0, ear.width)
    assert len(ear.windows(say(0, 0)))


def test_a_real_voice_is_closest_to_itself_at_any_level(people):
    ear, files = SketchEar(narrow=False), list(people.values())[:8]
    first, second = (
        np.array([counted(ear.windows(gain * np.concatenate(heard(own[part])))) for own in files])
        for gain, part in [(1, slice(3)), (0.01, slice(5, 8))]
    )
    assert [ear.likeness(own, second).argmax() for own in first] == list(range(8))


@pytest.mark.parametrize("how", ELSEWHERE, ids=["noise", "room"])
def test_a_real_recording_from_elsewhere_is_less_crisp_and_still_its_speakers(people, how):
    (*own, last), theirs = heard(people["dr1-fvmh0"][:6]), heard(people["dr1-mcpm0"][2:5])
    changed = degrade(last, rate=16000, degradation=how, rng=np.random.default_rng(0))
    sketcher = shipped_sketcher(narrow=False)
    assert sketcher.sketches(changed).crispness < sketcher.sketches(last).crispness - 0.5
    assert Recognizer("classic").enroll("ann", [*own, changed], rate=16000) == []
    with pytest.raises(VoxflowError, match="sound like"):
        Recognizer("classic").enroll("ann", [*own, changed, np.concatenate(theirs)], rate=16000)


def test_real_voices_are_cut_where_they_change(people):
    parts = [np.concatenate(heard(people[own][2:4])) for own in ("dr1-fvmh0", "dr1-mcpm0", "dr2-faem0")]
    ends_s = np.array([own.end_s for own in pieces(np.concatenate(parts))])
    assert len(ends_s) < ends_s[-1]
    for change_s in np.cumsum([*map(len, parts)]) / 16000:
        assert np.abs(ends_s - change_s).min() < 0.35


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_pieces_are_short_and_hold_all_the_sound_outside_pauses(rate):
    sound = np.random.default_rng(0).normal(size=8 * rate).astype(np.float32)
    samples = np.concatenate([0 * sound[:rate], sound, 0 * sound[: 2 * rate], sound[: rate // 4]])
    found = pieces(samples, rate)
    assert [own.end_s for own in found if own.before_a_pause] == pytest.approx([9, 11.25])
    assert sum(len(own.samples) for own in found) == np.count_nonzero(samples)
    for own in found:
        assert own.end_s - own.start_s < 4
        assert np.array_equal(own.samples, samples[round(own.start_s * rate) : round(own.end_s * rate)])


def test_the_demos_voices_are_not_taken_for_each_other(tmp_path):
    write_timit(tmp_path, speakers=14)
    recognizer = Recognizer("classic")
    for folder in sorted({own.parent for own in tmp_path.rglob("F*/*.WAV")}):
        assert recognizer.enroll(folder.name, sorted(folder.glob("*.WAV"))[:8]) == []
    assert len(recognizer.speakers) > 3
