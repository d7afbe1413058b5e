"""Front ends against their formulas and against other implementations, on synthetic signals."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal

from voxflow.base.errors import VoxflowError
from voxflow.config.features import FrontEnd
from voxflow.features import extract

KINDS = ["mfcc", "lfcc", "lpcc"]
CEPSTRA_ATOL = 2e-4


def front_end(rate=16000, **settings):
    return FrontEnd(**settings).for_rates([rate]) if rate <= 16000 else FrontEnd(sample_rate=rate, **settings)


def voice(count=16000, *, seed=0):
    """Pulses and breath through three resonances, with a peak of 1."""
    rng = np.random.default_rng(seed)
    source = 0.1 * rng.normal(size=count) + (np.arange(count) % rng.integers(80, 160) == 0)
    poles = 0.95 * np.exp(1j * (np.array([0.2, 0.6, 1.1]) + rng.uniform(0, 0.1, 3)))
    samples = scipy.signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, source)
    samples = samples / samples.std() + 0.02 * rng.normal(size=count)
    return (samples / np.abs(samples).max()).astype(np.float32)


def emphasised(samples, a=0.97):
    return scipy.signal.lfilter([1, -a], [1], samples.astype(np.float64))


def naive_frames(samples, f):
    length, hop = round(f.frame_ms * f.rate / 1000), round(f.hop_ms * f.rate / 1000)
    window = scipy.signal.get_window(f.window.replace("rectangular", "boxcar"), length, fftbins=False)
    signal = emphasised(samples, f.preemphasis)
    return np.array([signal[s : s + length] * window for s in range(0, len(signal) - length + 1, hop)])


def naive_cepstra(samples, f, *, fft):
    band = np.array([f.low_hz, f.high_hz or f.rate / 2])
    edges = np.linspace(*band, f.filters + 2)
    if f.kind == "mfcc":
        edges = np.geomspace(*(700 + band), f.filters + 2) - 700
    hz = np.fft.rfftfreq(fft, 1 / f.rate)
    bank = np.array([np.interp(hz, edges[k : k + 3], [0, 1, 0]) for k in range(f.filters)])
    energies = np.abs(np.fft.rfft(naive_frames(samples, f), fft)) ** 2 @ bank.T
    if f.floor_db is not None:
        energies += energies.mean() / 10 ** (f.floor_db / 10)
    logs = np.log10(energies) if f.log_base == "10" else np.log(energies)
    return scipy.fft.dct(logs, norm="ortho")[:, 1 - f.c0 : f.coefficients + 1]


def all_pole_cepstrum(r, *, count):
    """c0..c_count of the all-pole model of an autocorrelation, by a linear solve and a long FFT."""
    a = scipy.linalg.solve_toeplitz(r[:-1], r[1:])
    log_power = np.log(r[0] - a @ r[1:]) - 2 * np.log(np.abs(np.fft.rfft([1, *-a], 1 << 14)))
    return np.fft.irfft(log_power)[: count + 1]


@pytest.mark.parametrize("kind", ["mfcc", "lfcc"])
@pytest.mark.parametrize(
    ("rate", "fft", "settings"),
    [
        (16000, 512, {}),
        (16000, 512, {"frame_ms": 20, "filters": 20, "low_hz": 20, "log_base": 10, "preemphasis": 0.95}),
        (16000, 2048, {"fft_size": 1500, "window": "hann", "c0": True, "coefficients": 23}),
        (16000, 512, {"floor_db": 20, "window": "rectangular", "preemphasis": 0, "hop_ms": 7}),
        (8000, 256, {"low_hz": 300, "high_hz": 3400}),
        (44100, 1024, {"frame_ms": 20}),
        (48000, 2048, {}),
    ],
)
def test_filter_bank_cepstra_follow_the_formulas(kind, rate, fft, settings):
    f, samples = front_end(rate, kind=kind, **settings), voice(30000)
    frames = extract(samples, f).frames
    assert frames.dtype == np.float32
    assert_allclose(frames, naive_cepstra(samples, f, fft=fft), atol=CEPSTRA_ATOL, rtol=0)


def test_mfcc_agrees_with_librosa():
    # In a process without numba's compiler, as librosa would compile much that its filter bank does not use.
    mel = "librosa.filters.mel(sr=16000, n_fft=512, n_mels=24, htk=True, norm=None)"
    plain = "import numba; numba.vectorize = numba.guvectorize = lambda *_, **__: lambda function: function"
    code = f"{plain}; import librosa; print({mel}.tolist())"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    bank = np.array(json.loads(printed))
    stft = scipy.signal.ShortTimeFFT(np.hamming(512), hop=160, fs=16000)
    power = stft.spectrogram(emphasised(voice()), p0=0, p1=97, k_offset=256)
    expected = scipy.fft.dct(np.log(bank @ power), axis=0, norm="ortho")[1:13].T
    assert_allclose(extract(voice(), front_end()).frames, expected, atol=CEPSTRA_ATOL, rtol=0)


def test_mfcc_agrees_with_python_speech_features():
    from python_speech_features import mfcc

    # It moves the triangles' corners to whole bins, which a long FFT makes a small difference.
    samples = voice(8000)
    theirs = mfcc(
        samples, winlen=0.032, nfilt=24, nfft=1 << 15, ceplifter=0, appendEnergy=False, winfunc=np.hamming
    )
    ours = extract(samples, front_end(fft_size=1 << 15)).frames
    assert_allclose(ours, theirs[: len(ours), 1:], atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("count", "order"), [(1, None), (12, None), (15, None), (24, None), (20, 9), (8, 14)]
)
def test_lpcc_is_the_cepstrum_of_the_all_pole_model(count, order):
    f, samples = front_end(kind="lpcc", coefficients=count, lpc_order=order, c0=True), voice(4000)
    lags = [np.correlate(x, x, "full")[511 : 512 + (order or count)] for x in naive_frames(samples, f)]
    expected = [all_pole_cepstrum(r, count=count) for r in lags]
    assert_allclose(extract(samples, f).frames, expected, atol=CEPSTRA_ATOL, rtol=0)


def test_lpcc_of_a_band_predicts_that_band_alone():
    f, samples = front_end(kind="lpcc", low_hz=500, high_hz=4000), voice(4000)
    power = np.abs(np.fft.rfft(naive_frames(samples, f)))[:, 16:129] ** 2
    lags = power @ np.cos(np.outer(np.linspace(0, np.pi, 113), np.arange(13)))
    expected = [all_pole_cepstrum(r, count=12)[1:] for r in lags]
    assert_allclose(extract(samples, f).frames, expected, atol=CEPSTRA_ATOL, rtol=0)


def test_deltas_agree_with_python_speech_features():
    from python_speech_features import delta

    plain = extract(voice(), front_end()).frames
    expected = np.hstack([plain, delta(plain, 2), delta(delta(plain, 2), 2)])
    assert_allclose(extract(voice(), front_end(deltas=2)).frames, expected, atol=1e-5)


def test_normalisation_uses_the_frames_that_are_kept():
    plain = extract(with_pause(), front_end(silence="remove")).frames.astype(np.float64)
    centred = plain - plain.mean(axis=0)
    for mode, expected in [("mean", centred), ("mean_variance", centred / plain.std(axis=0))]:
        ours = extract(with_pause(), front_end(silence="remove", normalize=mode)).frames
        assert_allclose(ours, expected, atol=1e-4)


def with_pause(seed=0):
    """Loud, then 60 dB down from sample 6400 to 12800, then loud."""
    samples = voice(19200, seed=seed)
    samples[6400:12800] *= 1e-3
    return samples


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("silence", ["keep", "remove", "cut"])
@pytest.mark.parametrize("settings", [{"amplitude": "none"}, {"c0": True, "floor_db": 30}])
def test_gain_changes_nothing(kind, silence, settings):
    f = front_end(kind=kind, silence=silence, **settings)
    for seed in range(4):
        gain = np.float32((-1) ** seed * 10 ** np.random.default_rng(seed).uniform(-1, 4))
        before, after = extract(with_pause(seed), f), extract(gain * with_pause(seed), f)
        assert_array_equal(after.positions, before.positions)
        assert_allclose(after.frames, before.frames, atol=1e-3)


def test_positions_are_frame_centres():
    assert_array_equal(extract(voice(1000), front_end()).positions, [256, 416, 576, 736])


def test_removing_silence_drops_the_frames_centred_in_it():
    kept, removed = (extract(with_pause(), front_end(silence=mode)) for mode in ("keep", "remove"))
    loud = (kept.positions < 6400) | (kept.positions >= 12800)
    assert_array_equal(removed.positions, kept.positions[loud])
    assert_array_equal(removed.frames, kept.frames[loud])


def test_cutting_silence_splices_samples_and_keeps_original_positions():
    samples, origin = with_pause(), np.r_[:6400, 12800:19200]
    cut, spliced = extract(samples, front_end(silence="cut")), extract(samples[origin], front_end())
    assert_allclose(cut.frames, spliced.frames, atol=1e-5)
    assert_array_equal(cut.positions, origin[spliced.positions])


def test_a_percentile_keeps_a_click_from_setting_the_threshold():
    samples = voice()
    samples[8160] = 1000
    assert len(extract(samples, front_end(silence="remove")).frames) == 2
    assert len(extract(samples, front_end(silence="remove", silence_percentile=95)).frames) == 97


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("silence", ["keep", "remove", "cut"])
@pytest.mark.parametrize("padding", [(161, 0), (0, 161), (12345, 777)])
def test_padding_with_digital_silence_gives_the_same_frames(kind, silence, padding):
    f = front_end(kind=kind, silence=silence, deltas=1, normalize="mean", floor_db=40)
    plain, padded = extract(with_pause(), f), extract(np.pad(with_pause(), padding), f)
    assert_array_equal(padded.frames, plain.frames)
    assert_array_equal(padded.positions, plain.positions + padding[0])


@pytest.mark.parametrize("start", range(3000, 3170, 13))
def test_no_frame_touches_a_dropout(start):
    samples = voice(8000)
    samples[start : start + 161] = 0
    expected = [*range(256, start - 255, 160), *range(start + 161 + 256, 8000 - 255, 160)]
    assert_array_equal(extract(samples, front_end()).positions, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_the_end_of_a_frame_counts_at_44100_hz(kind):
    f, samples = front_end(44100, kind=kind, frame_ms=20, window="rectangular"), voice(882)
    changed = np.concatenate([samples[:860], -samples[860:]])
    assert np.abs(extract(samples, f).frames - extract(changed, f).frames).max() > 0.01


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("silence", ["keep", "remove", "cut"])
@pytest.mark.parametrize(
    "samples", [np.zeros(8000), np.full(8000, 0.3), voice(511), np.ones(1), np.empty(0)], ids=len
)
def test_audio_without_a_whole_live_frame_gives_none(kind, silence, samples):
    features = extract(samples, front_end(kind=kind, silence=silence, c0=True, deltas=1, normalize="mean"))
    assert (features.frames.shape, features.positions.shape) == ((0, 26), (0,))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("settings", [{}, {"high_hz": 3400}, {"deltas": 2, "normalize": "mean_variance"}])
@pytest.mark.parametrize(
    ("samples", "count"),
    [(np.sin(np.arange(8000) * np.pi / 8), 47), ((-1.0) ** np.arange(8000), 47), (voice(512), 1)],
    ids=["tone", "nyquist", "one frame"],
)
def test_degenerate_audio_gives_bounded_frames(kind, settings, samples, count):
    frames = extract(samples, front_end(kind=kind, window="hann", **settings)).frames
    assert len(frames) == count
    assert np.abs(frames).max() < 200


def test_read_only_strided_samples_are_taken_as_they_are():
    stereo = np.stack([voice(), voice(seed=1)], axis=1)
    stereo.flags.writeable = False
    assert_array_equal(extract(stereo[:, 0], front_end()).frames, extract(voice(), front_end()).frames)


def test_filters_between_bins_are_refused_with_a_size_that_works():
    with pytest.raises(VoxflowError, match=r"128 filters.*`fft_size: 1024`"):
        extract(voice(), front_end(filters=128))
    assert extract(voice(), front_end(filters=128, fft_size=1024)).frames.shape == (97, 12)


@pytest.mark.parametrize(
    ("settings", "rates", "expected"),
    [
        ({}, [16000], (16000, None)),
        ({}, [8000], (8000, None)),
        ({}, [44100, 48000], (16000, None)),
        ({}, [16000, 44100], (16000, 7200)),
        ({}, [8000, 16000], (8000, 3600)),
        ({"sample_rate": "native"}, [44100], (44100, None)),
        ({"sample_rate": 16000}, [8000], (16000, 3600)),
        ({"high_hz": 3400}, [8000, 16000], (8000, 3400)),
        ({"high_hz": 7000}, [8000], (8000, None)),
    ],
)
def test_one_rate_and_a_band_that_every_file_has(settings, rates, expected):
    resolved = FrontEnd(**settings).for_rates(rates)
    assert (resolved.rate, resolved.high_hz) == expected


def test_a_band_above_the_recordings_is_refused():
    with pytest.raises(VoxflowError, match="end at 4000 Hz"):
        FrontEnd(low_hz=5000).for_rates([8000])


@pytest.mark.parametrize("kind", KINDS)
def test_real_speech_follows_the_formulas(corpora, kind):
    import soundfile

    f = front_end(kind=kind, amplitude="none", c0=True)
    recordings = sorted((corpora / "timit-sample").rglob("*.wav"))[::40]
    assert recordings
    for path in recordings:
        samples = soundfile.read(path, dtype="float32")[0]
        if kind == "lpcc":
            lags = [np.correlate(x, x, "full")[511:524] for x in naive_frames(samples, f)]
            expected = [all_pole_cepstrum(r, count=12) for r in lags]
        else:
            expected = naive_cepstra(samples, f, fft=512)
        assert_allclose(extract(samples, f).frames, expected, atol=CEPSTRA_ATOL, rtol=0)
