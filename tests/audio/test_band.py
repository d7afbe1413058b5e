"""The band that a recording really has."""

import av
import numpy as np
import pytest
import soxr

from audio.recordings import RATE, wav
from audio.speech import filtered, hiss, lossy, rounded, speech
from voxflow.audio import measure_band, survey
from voxflow.base.errors import VoxflowError

X = speech()


def by_soxr(samples, rate, to_rate):
    return soxr.resample(samples.astype(np.float32), rate, to_rate)


def by_ffmpeg(samples, rate, to_rate):
    frame = av.AudioFrame.from_ndarray(rounded(samples)[None], format="s16", layout="mono")
    frame.sample_rate = rate
    return av.AudioResampler("s16", "mono", to_rate).resample(frame)[0].to_ndarray()[0]


def by_lines(samples, rate, to_rate):
    return np.interp(np.arange(0, len(samples), rate / to_rate), np.arange(len(samples)), samples)


def by_repeats(samples, rate, to_rate):
    return samples[np.arange(len(samples) * to_rate // rate) * rate // to_rate]


@pytest.mark.parametrize("upsample", [by_soxr, by_ffmpeg, by_lines, by_repeats])
@pytest.mark.parametrize(
    ("rate", "to_rate"),
    [
        (8000, 16000),
        (8000, 44100),
        (8000, 48000),
        (10000, 16000),
        (11025, 44100),
        (12000, 16000),
        (16000, 48000),
    ],
)
def test_upsampled_audio_has_its_old_rate(upsample, rate, to_rate):
    band = measure_band(rounded(upsample(by_soxr(X, RATE, rate), rate, to_rate)), rate=to_rate)
    assert band.content_rate == rate
    assert band.hz == pytest.approx(rate / 2, rel=0.05)


@pytest.mark.parametrize("upsample", [by_soxr, by_ffmpeg])
@pytest.mark.parametrize("codec", ["mp3", "opus"])
def test_a_codec_does_not_hide_upsampling(tmp_path, upsample, codec):
    (tmp_path / "a").write_bytes(lossy(upsample(by_soxr(X, RATE, 8000), 8000, RATE), codec))
    assert survey(tmp_path / "a").content_rate == 8000


@pytest.mark.parametrize("rate", [10000, 11025, 12000])
def test_opus_does_not_hide_a_rate_just_over_a_telephones(tmp_path, rate):
    narrow = by_soxr(X + hiss(len(X), level=30), RATE, rate)
    (tmp_path / "a").write_bytes(lossy(by_soxr(narrow, rate, 48000), "opus", rate=48000))
    assert measure_band(tmp_path / "a").content_rate == rate


def test_faint_hiss_does_not_hide_a_telephone_rate():
    dull = filtered(X, lambda hz: 1 / np.hypot(1, hz / 700))  # too weak at 4 kHz to leave a cliff
    for samples, rate in ((by_soxr(by_soxr(dull, RATE, 8000), 8000, RATE), 8000), (X, RATE)):
        assert measure_band(samples + hiss(len(X), level=samples.std() / 22), rate=RATE).content_rate == rate


def test_a_telephone_band_counts_as_8_khz():
    band = measure_band(rounded(filtered(X, lambda hz: (hz > 300) & (hz < 3400))), rate=RATE)
    assert band[:2] == (pytest.approx(3400, abs=100), 8000)


def test_a_filter_near_the_top_leaves_the_rate():
    band = measure_band(rounded(filtered(X, lambda hz: hz < 7000)), rate=RATE)
    assert band[:2] == (pytest.approx(7000, abs=100), RATE)


@pytest.mark.parametrize(
    "samples",
    [
        X,
        X / 100,
        filtered(X, lambda hz: 1 / np.hypot(1, (hz / 1000) ** 2)),
        filtered(X, lambda hz: 1 / np.hypot(1, (hz / 2500) ** 4)),
        X / 10 + 20000 * (np.arange(len(X)) % 320 == 160) + hiss(len(X), level=3),
        np.pad(X, 100000),
        X[8000:11000],
        X[:100],
        0 * X,
    ],
    ids=["plain", "quiet", "dull", "duller", "buzz", "padded", "short", "tiny", "silent"],
)
def test_ordinary_audio_has_its_own_rate(samples):
    assert measure_band(rounded(samples), rate=RATE)[:2] == (RATE / 2, RATE)


@pytest.mark.parametrize("rate", [2000, 8000, 11025, 22254, 44100])
def test_any_rate_can_be_a_recordings_own(rate):
    assert measure_band(speech(2 * rate, rate=rate), rate=rate)[:2] == (rate / 2, rate)


def test_a_long_file_and_its_array_agree(tmp_path):
    samples = rounded(by_lines(by_soxr(np.tile(X, 4), RATE, 8000), 8000, 44100))
    (tmp_path / "a").write_bytes(wav(samples, rate=44100))
    facts = survey(tmp_path / "a")
    assert (facts.rate, facts.band_hz, facts.content_rate) == (44100, 4000, 8000)
    assert (
        measure_band(tmp_path / "a") == measure_band(samples / 32768, rate=44100) == (4000, 8000, False, True)
    )


def test_each_channel_has_its_own_band():
    stereo = np.stack([X, rounded(filtered(X, lambda hz: hz < 3900))])
    assert [measure_band(stereo, rate=RATE, channel=k).content_rate for k in (1, 2)] == [RATE, 8000]


@pytest.mark.parametrize("rate", [None, 0])
def test_an_array_needs_a_rate(rate):
    with pytest.raises(VoxflowError, match=r"^take 2: The sample rate"):
        measure_band(X, rate=rate, name="take 2")
