"""Downmixing, resampling, arrays, long files and the facts of a recording."""

import math
import tracemalloc

import numpy as np
import pytest
import soundfile

from audio.recordings import RATE, ffmpeg, sndfile, snr_db, voice
from voxflow.audio import ffmpeg as ffmpeg_module
from voxflow.audio import from_array, read_audio, read_short, resample, survey
from voxflow.base.errors import VoxflowError

X = voice()
HISS = np.random.default_rng(1).integers(-40, 40, len(X)).astype(np.int16)
OTHER = voice(seed=57)


@pytest.fixture
def write(tmp_path):
    def save(samples, *form, **options):
        (tmp_path / "a").write_bytes(sndfile(samples, *form, **options))
        return tmp_path / "a"

    return save


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ([X, X], X),
        ([X, 0 * X], X),
        ([HISS, X], X),
        ([0 * X + 9000, X], X),
        ([X, -X], X),
        ([HISS, X, -X, 0 * X], X),
        ([X, OTHER], X / 2 + OTHER / 2),
        ([0 * X, 0 * X], 0 * X),
    ],
    ids=["same", "dead", "hiss", "offset", "opposite", "four", "two voices", "silence"],
)
def test_downmix_of_files_and_arrays(write, channels, expected):
    stereo = np.stack(channels, axis=1)
    np.testing.assert_array_equal(read_audio(write(stereo), rate=RATE), expected / 32768)
    for array in (stereo, stereo.T, stereo / 32768):
        np.testing.assert_array_equal(from_array(array, rate=RATE, to_rate=RATE, name="a"), expected / 32768)


def test_the_downmix_is_decided_by_the_whole_file(write):
    left = np.concatenate([np.tile(HISS, 6), X])
    np.testing.assert_array_equal(read_audio(write(np.stack([left, -left], 1)), rate=RATE), left / 32768)


@pytest.mark.parametrize(
    "array",
    [
        X,
        X.astype(">i2"),
        X.tolist(),
        X.astype(np.int32),
        X.astype(np.int32) << 16,
        X.astype(float),
        X[:, None],
    ],
)
def test_arrays_at_any_integer_scale(array):
    np.testing.assert_array_equal(from_array(array, rate=RATE, to_rate=RATE, name="a"), X / 32768)


def test_unsigned_arrays_are_centred_and_the_input_is_not_shared():
    assert snr_db(from_array((X // 256 + 128).astype(np.uint8), rate=RATE, to_rate=RATE, name="a"), X) > 25
    floats = (X / 32768).astype(np.float32)
    assert not np.shares_memory(from_array(floats, rate=RATE, to_rate=RATE, name="a"), floats)


@pytest.mark.parametrize(
    ("array", "rate", "words"),
    [
        ([], RATE, "empty"),
        ([0.1, math.nan], RATE, "non-finite"),
        ([0.1, 1e300], RATE, "non-finite"),
        (np.zeros((2, 2, 2)), RATE, "shape"),
        (X * 1j, RATE, "complex"),
        ("a.wav", RATE, "integers or floats"),
        ([[1, 2], [1]], RATE, "differ in length"),
        (np.zeros((100, 200)), RATE, "100 channels"),
        (X, 16, "16 Hz"),
        (X, 0, "0 Hz"),
        (X, None, "rate"),
        (np.broadcast_to(np.int16(1), RATE * 5 * 3600), RATE, "4 hours"),
    ],
)
def test_bad_arrays_are_named(array, rate, words):
    with pytest.raises(VoxflowError, match=f"^take 2: .*{words}"):
        from_array(array, rate=rate, to_rate=8000, name="take 2")


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
def test_resampling_keeps_time_and_removes_what_would_alias(write, rate):
    def tone(hz, at_rate):
        return 0.4 * np.sin(2 * np.pi * hz * np.arange(20 * at_rate) / at_rate)

    original = (tone(997, rate) + (tone(9500, rate) if rate > 19000 else 0)).astype(np.float32)
    samples = read_audio(write(original, "WAV", "FLOAT", rate=rate), rate=RATE)
    assert len(samples) == 20 * RATE
    assert snr_db(samples[500:-500], tone(997, RATE)[500:-500]) > 80
    np.testing.assert_array_equal(samples, resample(original, rate=rate, to_rate=RATE))
    np.testing.assert_array_equal(samples, from_array(original, rate=rate, to_rate=RATE, name="a"))


def test_a_long_stereo_file_needs_little_more_than_its_result(tmp_path):
    piece = np.stack([X, -X], 1)
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 48000, 2) as file:
        for _ in range(360):
            file.write(piece)
    tracemalloc.start()
    try:
        assert survey(tmp_path / "a.wav").duration_s == 360
        survey_bytes = tracemalloc.get_traced_memory()[1]
        samples = read_audio(tmp_path / "a.wav", rate=RATE)
        read_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(samples) == 360 * RATE
    assert survey_bytes < 25e6
    assert read_bytes < 1.15 * samples.nbytes + 5e6
    assert np.abs(samples).max() > 0.3


@pytest.mark.parametrize(("container", "codec"), [("mp3", "libmp3lame"), ("ipod", "aac"), ("ipod", "alac")])
def test_a_span_is_found_by_seeking(tmp_path, monkeypatch, container, codec):
    (tmp_path / "a").write_bytes(ffmpeg(voice(20 * RATE), container, codec))
    whole = read_audio(tmp_path / "a", rate=RATE)
    decoded = []
    frames = ffmpeg_module._frames
    monkeypatch.setattr(
        ffmpeg_module, "_frames", lambda s: (decoded.append(f.samples) or f for f in frames(s))
    )
    assert snr_db(read_audio(tmp_path / "a", rate=RATE, span_s=(17, 18)), whole[17 * RATE : 18 * RATE]) > 30
    assert sum(decoded) < 3 * RATE


@pytest.mark.parametrize("end_s", [3.3, math.inf])
def test_a_span_may_overshoot_a_little_or_be_open(write, end_s):
    np.testing.assert_array_equal(read_audio(write(X), rate=RATE, span_s=(2, end_s)), X[32000:] / 32768)


def test_the_digest_follows_samples_and_rate(write):
    long = voice(300_000)
    digest = survey(write(long)).digest
    assert survey(write(long, "FLAC")).digest == digest
    assert survey(write(np.concatenate([X, long])), span_s=(3, 21.75)).digest == digest
    assert survey(write(long, rate=8000)).digest != digest
    long[-1] += 1
    assert survey(write(long)).digest != digest


@pytest.mark.parametrize(
    "samples", [0 * X, 0 * X + 500, np.sign(HISS), X[:1]], ids=["zeros", "offset", "dither", "one"]
)
def test_silence_is_read_as_it_is_and_has_no_sound(write, samples):
    np.testing.assert_array_equal(read_audio(write(samples), rate=RATE), samples / 32768)
    assert (survey(write(samples)).sound_s, survey(write(samples)).clipped_share) == (0, 0)


@pytest.mark.parametrize("gain", [1, 1e-6])
def test_sound_is_counted_whatever_the_padding_and_gain(write, gain):
    padded = np.concatenate([np.zeros(200_000), X, HISS // 4]) / 32768 * gain
    assert survey(write(padded, "WAV", "FLOAT")).sound_s == pytest.approx(3, abs=0.05)


def test_digital_silence_is_placed_and_quiet_audio_is_none(write):
    parts = [np.zeros(RATE), X, np.zeros(RATE // 20), X, HISS // 20, np.zeros(RATE // 2), X]
    gaps_s = survey(write(np.concatenate(parts).astype(np.int16))).gaps_s
    np.testing.assert_allclose(gaps_s, [[0, 1], [10.05, 10.55]], atol=0.02)


@pytest.mark.parametrize("later_gain", [1, 0.5])
def test_clipping_is_measured_even_after_the_level_was_lowered(write, later_gain):
    loud = X * 4.0
    clipped = (np.clip(loud, -32768, 32767) * later_gain).astype(np.int16)
    assert survey(write(clipped)).clipped_share == pytest.approx(np.mean(np.abs(loud) >= 32767), rel=0.3)


def test_loud_audio_is_not_clipped(write):
    normalised = X / np.abs(X).max()
    assert survey(write(normalised)).clipped_share == 0
    assert survey(write(normalised * 3, "WAV", "FLOAT")).clipped_share == 0
    assert survey(write(np.maximum(X, 0))).clipped_share == 0


def test_clipping_shows_through_lossy_coding(write):
    assert survey(write(np.clip(X * 4.0 / 32768, -1, 1), "MP3")).clipped_share > 0.01
    assert survey(write(X, "MP3")).clipped_share == 0


@pytest.mark.parametrize(("suffix", "n"), [("flac", 2), ("mp3", 1)])
def test_a_short_file_is_read_at_its_own_rate_and_a_longer_one_is_not(tmp_path, suffix, n):
    soundfile.write(
        path := tmp_path / f"a.{suffix}", np.random.default_rng(0).normal(0, 0.1, (96_000, n)), 48000
    )
    samples, rate = read_short(path, most_s=3, channel=n)
    assert rate == 48000
    assert np.array_equal(samples, read_audio(path, rate=48000, channel=n))
    assert read_short(path, most_s=1.9) is None
