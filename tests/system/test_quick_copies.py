"""Copies that are made from spectra are held against copies that are made from samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from voxflow.audio import read_audio
from voxflow.base.errors import VoxflowError
from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.config.sweep import make_system
from voxflow.demo import write_timit
from voxflow.system.hearing import Request, hear, treatment_of

RATE = 16000
SETTINGS = {"c0": True, "amplitude": "energy", "frame_ms": 40, "hop_ms": 20, "pitch": True, "floor_db": 70}
SETTINGS |= {"window": "hann"}  # A Hamming window leaks, and a quick copy filters the leakage too.
WIDE = FrontEnd.of(SETTINGS).for_rates([RATE])
NARROW = FrontEnd.of(SETTINGS | {"low_hz": 300, "high_hz": 3400}).for_rates([RATE])


class Sound:
    digest = "one"

    def __init__(self, samples):
        self.samples = lambda rate: samples


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    write_timit(folder := tmp_path_factory.mktemp("speech"), speakers=1)
    return Sound(np.concatenate([read_audio(path, rate=RATE) for path in sorted(folder.rglob("*.WAV"))[:3]]))


def request(sound, front_end, settings, *, quick, seed=0):
    return Request("anna", sound, front_end, treatment_of(Degradation(**settings), 3, seed, quick=quick))


def copy(*arguments, **options):
    ((_, features),) = hear([request(*arguments, **options)])
    return features


@pytest.mark.parametrize("settings", [{}, {"rt60_s": 0.4}])
def test_clean_and_reverberant_copies_are_those_of_the_samples(speech, settings):
    quick, slow = (copy(speech, WIDE, settings, quick=own) for own in (True, False))
    assert_array_equal(quick.positions, slow.positions)
    assert_allclose(quick.frames, slow.frames, atol=1e-4)


@pytest.mark.parametrize(
    ("front_end", "settings"),
    [
        *((WIDE, {"noise": noise, "snr_db": 10}) for noise in ("white", "pink", "brown", "babble")),
        (WIDE, {"tilt_db_per_octave": 3}),
        (WIDE, {"tilt_db_per_octave": -3, "noise": "white", "snr_db": 20}),
        (NARROW, {"low_hz": 500, "high_hz": 3000}),
        (NARROW, {"low_hz": 300, "high_hz": 3400, "codec": "mulaw", "noise": "pink", "snr_db": 15}),
    ],
)
def test_a_quick_copy_moves_the_cepstra_as_a_slow_one_does(speech, front_end, settings):
    def moments(how, quick):
        frames = [copy(speech, front_end, how, quick=quick, seed=seed).frames[:, :-1] for seed in range(4)]
        return np.concatenate([np.vstack(frames).mean(axis=0), np.vstack(frames).std(axis=0)])

    slow = moments(settings, False)
    assert np.linalg.norm(moments(settings, True) - slow) < 0.15 * np.linalg.norm(moments({}, False) - slow)


def test_a_codec_fills_the_valleys_of_a_tone_alike():
    tone = Sound(np.sin(2 * np.pi * 997 * np.arange(RATE) / RATE, dtype=np.float32))
    front_end = NARROW.model_copy(update={"floor_db": None})
    clean, quick, slow = (
        copy(tone, front_end, how, quick=own).frames[:, 0].mean()
        for how, own in (({}, False), ({"codec": "mulaw"}, True), ({"codec": "mulaw"}, False))
    )
    assert abs(quick - slow) < 0.15 * (slow - clean)


def test_a_copy_does_not_depend_on_what_is_made_beside_it(speech):
    noisy = {"noise": "pink", "snr_spread_db": 5, "equalizer_db": 3}
    others = [(NARROW, {"noise": "white"}), (NARROW, noisy), (WIDE, noisy)]
    together = dict(hear([request(speech, *own, quick=True) for own in others]))
    assert_array_equal(together[2].frames, copy(speech, WIDE, noisy, quick=True).frames)
    assert not np.allclose(together[2].frames, copy(speech, WIDE, noisy, quick=True, seed=1).frames)


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.arange(10), np.empty(0)])
def test_audio_without_a_frame_gives_none(samples):
    sound = Sound(samples.astype(np.float32))
    everything = {"noise": "white", "equalizer_db": 3, "codec": "alaw"}
    assert copy(sound, WIDE, everything, quick=True).frames.shape == (0, WIDE.width)


def test_a_band_above_the_audio_is_refused(speech):
    with pytest.raises(VoxflowError, match="below 8000"):
        copy(speech, WIDE, {"low_hz": 9000}, quick=True)


def test_the_recipe_without_pieces_degrades_samples():
    assert make_system({"recipe": "classic"}).copies_quickly
    assert not make_system({"recipe": "classic", "enroll_piece_s": None}).copies_quickly
