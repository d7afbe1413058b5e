"""Fingerprints, and the search for recordings that share audio."""

import numpy as np
import pytest
import soxr

from audio.recordings import RATE
from audio.speech import at_pitch, at_speed, at_tempo, filtered, hiss, in_room, lossy, speech
from voxflow.audio import Fingerprinter, matching, shared_audio, stretching, survey
from voxflow.audio.decimation import Decimator

X = speech()
OTHERS = [speech(seed=seed) for seed in range(1, 7)]
TIME_S = np.arange(len(X)) / RATE


def fingerprint(samples, *, rate=RATE, block=1 << 17):
    fingerprinter = Fingerprinter()
    for start in range(0, len(samples), block):
        fingerprinter.add((samples[start : start + block] / 32768).astype(np.float32), rate=rate)
    return fingerprinter.finish()


def groups(*recordings):
    return shared_audio([fingerprint(samples) for samples in recordings])


@pytest.mark.parametrize(
    "copy",
    [
        X,
        -X / 100,
        np.clip(2.5 * X, -32768, 32767),
        X[137:],
        X[:24000],
        X[12345:36345],
        X[23871:],
        np.pad(X, 9000),
        np.r_[speech(seed=8), X, speech(seed=9)],
        filtered(X, lambda hz: (hz > 300) & (hz < 3400)),
        in_room(X, direct_db=12, delay=40) + hiss(len(X), level=50),
    ],
    ids=[
        "same",
        "quiet",
        "clipped",
        "shifted",
        "head",
        "middle",
        "tail",
        "padded",
        "inside",
        "telephone",
        "microphone",
    ],
)
def test_a_copy_is_found(copy):
    assert groups(X, *OTHERS, copy) == [[0, 7]]


@pytest.mark.parametrize("rate", [8000, 11025, 22254, 44100, 48000])
def test_a_resampled_copy_is_found(rate):
    copy = fingerprint(soxr.resample(X.astype(float), RATE, rate), rate=rate)
    assert shared_audio([fingerprint(X), fingerprint(OTHERS[0]), copy]) == [[0, 2]]


@pytest.mark.parametrize("codec", ["mp3", "opus"])
def test_a_lossy_half_is_found_by_a_survey(tmp_path, codec):
    (tmp_path / "a").write_bytes(lossy(X[11111:35111], codec))
    survey(tmp_path / "a", fingerprinter=(fingerprinter := Fingerprinter()))
    assert shared_audio([fingerprint(X), fingerprint(OTHERS[0]), fingerprinter.finish()]) == [[0, 2]]


@pytest.mark.parametrize(
    ("change", "by"),
    [
        (at_speed, 0.9),
        (at_speed, 1.02),
        (at_speed, 1.25),
        (at_tempo, 0.8),
        (at_tempo, 1.1),
        (at_pitch, -2),
        (at_pitch, 3),
    ],
)
def test_a_copy_at_another_speed_tempo_or_pitch_is_found_and_another_take_is_not(change, by):
    assert groups(X, *OTHERS, change(X, by) / 3, change(speech(take=1), by)) == [[0, 7]]


def test_a_faster_copy_is_found_in_noise_and_in_part():
    long = speech(160000)
    part = at_speed(long, 1.1)[50000:100000]
    assert groups(long, *OTHERS, part + hiss(len(part), level=part.std() / 10)) == [[0, 7]]


def test_a_single_word_is_found_at_the_usual_speeds():
    word = X[8000:15000]
    assert groups(word, at_speed(word, 0.9), at_speed(word, 1.1), speech(take=1)[8000:15000]) == [[0, 1, 2]]


def test_the_searches_find_the_same_when_they_take_turns(monkeypatch):
    monkeypatch.setattr(matching, "MOST_SIDE_BY_SIDE_BYTES", 0)
    assert groups(X, *OTHERS, at_speed(X, 0.9), OTHERS[0] // 2) == [[0, 7], [1, 8]]


def test_stretched_copies_are_grouped_without_comparing_all_pairs(monkeypatch):
    compared, compare = [], stretching._are_copies
    monkeypatch.setattr(
        stretching, "_are_copies", lambda c, p: compared.append(p.track.shape[1]) or compare(c, p)
    )
    assert shared_audio([fingerprint(X), fingerprint(at_speed(X, 0.9))] * 200) == [[*range(400)]]
    assert sum(compared) < 20 * 400


def test_a_single_word_is_found():
    assert groups(X[8000:15000], X[9021:13500], speech(take=1)[8000:15000]) == [[0, 1]]


def test_chunks_are_copies_only_if_they_overlap():
    long = speech(160000)
    assert groups(*(long[start : start + 40000] for start in range(0, 120001, 24000))) == [[*range(6)]]
    assert groups(*long.reshape(5, -1)) == []


def test_takes_of_one_prompt_are_no_copies():
    assert groups(*(speech(seed=seed, take=take) for seed in (0, 1) for take in range(6))) == []


BEEP = 20000 * np.sin(2 * np.pi * 1000 * TIME_S[:16000])
HUM = sum(600 / k * np.sin(2 * np.pi * 50 * k * TIME_S) for k in range(1, 30))


@pytest.mark.parametrize(
    "shared",
    [
        0 * X,
        hiss(len(X), level=30),
        hiss(len(X), level=500),
        HUM,
        BEEP,
        BEEP[:1600],
        np.sign(BEEP) * 9000,
        BEEP + hiss(len(BEEP), level=200),
    ],
    ids=["silence", "room tone", "noise", "hum", "beep", "pip", "buzzer", "noisy beep"],
)
@pytest.mark.parametrize("length", [8000, 32000], ids=["word", "sentence"])
def test_a_shared_sound_before_speech_makes_no_copies(shared, length):
    assert groups(*(np.r_[shared, other[6000 : 6000 + length]] for other in OTHERS)) == []


@pytest.mark.parametrize(
    "shared", [0 * X, hiss(len(X), level=30), hiss(len(X), level=500), HUM, BEEP, BEEP[:1600]]
)
def test_a_shared_sound_at_both_ends_makes_no_copies(shared):
    assert groups(*(np.r_[shared, other, shared] for other in OTHERS)) == []


def test_a_beep_does_not_hide_a_copy():
    assert groups(np.r_[BEEP, X / 50], X) == [[0, 1]]


def test_the_sides_of_a_call_are_no_copies_for_their_crosstalk():
    left, right = np.r_[X, 0 * X], np.r_[0 * X, OTHERS[0]]
    assert groups(left + right / 5, right + left / 5) == []


def test_audio_without_a_fingerprint_is_passed_over():
    assert fingerprint(X[:1000]) == []
    assert groups() == groups(X) == groups(BEEP, BEEP / 2) == []
    assert groups(X[:1000], X, X[:1], X / 2) == [[1, 3]]


def test_a_fingerprint_is_small_and_does_not_depend_on_the_blocks():
    long = np.tile(X, 7)
    (whole,), (pieces,) = fingerprint(long, block=len(long)), fingerprint(long, block=10007)
    assert len(whole) == len(pieces) == pytest.approx(21 * 500, rel=0.01)
    assert np.mean(np.frombuffer(whole, np.uint8) == np.frombuffer(pieces, np.uint8)) > 0.999


def test_many_copies_are_grouped_without_comparing_all_pairs(monkeypatch):
    compared, compare = [], matching._are_copies
    monkeypatch.setattr(matching, "_are_copies", lambda t, a, b: compared.append(len(a)) or compare(t, a, b))
    assert shared_audio([fingerprint(X), fingerprint(OTHERS[0])] * 200) == [
        [*range(k, 400, 2)] for k in (0, 1)
    ]
    assert sum(compared) < 5 * 400


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 48000])
def test_decimation_keeps_the_low_band_and_removes_what_would_alias(rate):
    time_s = np.arange(rate) / rate
    tones = np.sin(2 * np.pi * 997 * time_s) + np.sin(2 * np.pi * 2700 * time_s)
    low = Decimator(rate=rate, to_rate=4000).push(tones.astype(np.float32))
    np.testing.assert_allclose(low, np.sin(2 * np.pi * 997 * (np.arange(len(low)) / 4000 + 0.002)), atol=0.01)
