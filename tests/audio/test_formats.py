"""Intact files, however they were saved, give the samples that went in."""

import struct
import subprocess
import sys

import numpy as np
import pytest

from audio.recordings import (
    RATE,
    ffmpeg,
    shorten,
    sndfile,
    snr_db,
    sphere,
    vbr_mp3_without_xing,
    voice,
    wav,
    wav_of,
)
from voxflow.audio import read_audio, survey

X = voice()
LITTLE, BIG = X.astype("<i2").tobytes(), X.astype(">i2").tobytes()
SHORTEN = "pcm,embedded-shorten-v2.00"
ID3 = b"ID3\3\0\0\0\0\x10\0" + bytes(2048)
LIST = b"LIST" + struct.pack("<I", 6000) + b"INFO" + b"x" * 5996

LOSSLESS = {
    "sphere": lambda: sphere(LITTLE),
    "sphere big-endian": lambda: sphere(BIG, order="10"),
    "sphere without coding": lambda: sphere(LITTLE, coding=None),
    "sphere long header": lambda: sphere(LITTLE, header_bytes=2048),
    "sphere trailing bytes": lambda: sphere(LITTLE + b"\x55" * 2000),
    "sphere wrongly little-endian": lambda: sphere(BIG, order="01"),
    "sphere wrongly big-endian": lambda: sphere(LITTLE, order="10"),
    "sphere by libsndfile": lambda: sndfile(X, "NIST"),
    "sphere 24": lambda: sndfile(X, "NIST", "PCM_24"),
    "shorten": lambda: sphere(shorten(X), coding=SHORTEN),
    "shorten big-endian": lambda: sphere(shorten(X, big_endian=True), coding=SHORTEN, order="10"),
    "shorten without coding": lambda: sphere(shorten(X), coding=None),
    "shorten stereo": lambda: sphere(shorten(np.stack([0 * X, X], 1)), coding=SHORTEN, channels=2),
    "shorten already unpacked": lambda: sphere(LITTLE, coding=SHORTEN),
    "wav 24": lambda: sndfile(X, "WAV", "PCM_24"),
    "wav 32": lambda: sndfile(X, "WAV", "PCM_32"),
    "wav 64": lambda: wav_of((X.astype("<i8") << 48).tobytes(), bits=64, stride=8),
    "wav 64 extensible": lambda: ffmpeg(X, "wav", "pcm_s64le"),
    "avi 64": lambda: ffmpeg(X, "avi", "pcm_s64le"),
    "wav float": lambda: sndfile(X / 32768, "WAV", "FLOAT"),
    "wav double": lambda: sndfile(X / 32768, "WAV", "DOUBLE"),
    "wav float at integer scale": lambda: sndfile(X.astype(np.float32), "WAV", "FLOAT"),
    "wav extensible": lambda: sndfile(X, "WAVEX", "PCM_24"),
    "wav big-endian": lambda: sndfile(X, "WAV", endian="BIG"),
    "rf64": lambda: sndfile(X, "RF64"),
    "wav length ffffffff": lambda: wav(X, declared=0xFFFFFFFF, riff_size=0xFFFFFFFF),
    "wav length 7fffffff": lambda: wav(X, declared=0x7FFFFFFF, riff_size=0x7FFFFFFF),
    "wav length 0": lambda: wav(X, declared=0, riff_size=36),
    "wav stale half length": lambda: wav(X, declared=48000, riff_size=48036),
    "wav length of the file": lambda: wav(X, declared=96044),
    "wav from a pipe": lambda: ffmpeg(X, "wav", "pcm_s16le", piped=True),
    "wav with notes": lambda: wav(X, before=LIST, after=LIST),
    "wav with a tag": lambda: wav(X, after=ID3 * 3),
    "wav with padding": lambda: wav(X, after=bytes(8000)),
    "wav odd chunk": lambda: wav(X, before=b"note\3\0\0\0abc\0"),
    "wav odd chunk unpadded": lambda: wav(X, before=b"note\3\0\0\0abc"),
    "wav both sides": lambda: sndfile(np.stack([X, X], 1)),
    "flac": lambda: sndfile(X, "FLAC"),
    "flac 24": lambda: sndfile(X, "FLAC", "PCM_24"),
    "flac with a tag": lambda: ID3 + sndfile(X, "FLAC"),
    "flac from a pipe": lambda: ffmpeg(X, "flac", "flac", piped=True),
    "flac in ogg": lambda: ffmpeg(X, "ogg", "flac"),
    "alac": lambda: ffmpeg(X, "ipod", "alac"),
    "aiff": lambda: sndfile(X, "AIFF"),
    "au": lambda: sndfile(X, "AU"),
    "caf": lambda: sndfile(X, "CAF"),
    "wave64": lambda: sndfile(X, "W64"),
}

LOSSY = {
    "wav 8": lambda: sndfile(X, "WAV", "PCM_U8"),
    "wav mu-law": lambda: sndfile(X, "WAV", "ULAW"),
    "wav a-law": lambda: sndfile(X, "WAV", "ALAW"),
    "wav gsm": lambda: sndfile(X, "WAV", "GSM610"),
    "wav ms adpcm": lambda: sndfile(X, "WAV", "MS_ADPCM"),
    "sphere ulaw": lambda: sphere(sndfile(X, "RAW", "ULAW"), coding="ulaw", width=1, order="1"),
    "sphere mu-law": lambda: sphere(sndfile(X, "RAW", "ULAW"), coding="mu-law", width=1, order="1"),
    "mp3": lambda: ffmpeg(X, "mp3", "libmp3lame"),
    "mp3 by lame": lambda: sndfile(X, "MP3"),
    "mp3 with tags": lambda: ID3 + sndfile(X, "MP3") + b"TAG" + bytes(125),
    "vorbis": lambda: sndfile(X, "OGG", "VORBIS"),
    "opus": lambda: sndfile(X, "OGG", "OPUS"),
    "opus by ffmpeg": lambda: ffmpeg(X, "ogg", "libopus"),
    "aac": lambda: ffmpeg(X, "ipod", "aac"),
    "webm": lambda: ffmpeg(X, "webm", "libopus"),
    "webm from a browser": lambda: ffmpeg(X, "webm", "libopus", piped=True, live="1"),
}


@pytest.fixture
def save(tmp_path):
    """Every file is named .WAV, as the content alone must decide."""

    def write(data, name="SA1.WAV"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_forms_are_exact_and_share_a_digest(save, form):
    path = save(LOSSLESS[form]())
    samples = read_audio(path, rate=RATE)
    assert samples.dtype == np.float32
    assert samples.flags.writeable
    np.testing.assert_array_equal(samples, X / 32768)
    facts, plain = survey(path), survey(save(wav(X), "plain.wav"))
    assert (facts.digest, facts.samples, facts.peak) == (plain.digest, 48000, np.abs(X).max() / 32768)
    np.testing.assert_array_equal(read_audio(path, rate=RATE, span_s=(1.75, 2.5)), X[28000:40000] / 32768)


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_forms_keep_their_length_and_timing(save, form):
    path = save(LOSSY[form]())
    samples = read_audio(path, rate=RATE)
    assert len(samples) == len(X)
    assert snr_db(samples, X) > 12
    assert survey(path).duration_s == 3
    part = read_audio(path, rate=RATE, span_s=(1.75, 2.5))
    assert len(part) == 12000
    # WebM counts time in milliseconds.
    shifts = range(-16, 17) if "webm" in form else [0]
    assert max(snr_db(part, X[28000 + shift : 40000 + shift]) for shift in shifts) > 12


def test_ima_adpcm_loses_the_filling_of_its_last_block(save):
    data = sndfile(X, "WAV", "IMA_ADPCM")
    at = data.index(b"fact") + 8
    samples = read_audio(save(data[:at] + struct.pack("<I", 48000) + data[at + 4 :]), rate=RATE)
    assert len(samples) == 48000
    assert snr_db(samples, X) > 20


@pytest.mark.parametrize("lead", [b"", bytes(500), b"\xff\x12" * 40])
def test_vbr_mp3_without_a_xing_header_is_read_to_its_end(save, lead):
    noise = np.random.default_rng(0).integers(-9000, 9000, 8000).astype(np.int16)
    original = np.concatenate([noise, X[8000:] // 8])
    data = vbr_mp3_without_xing(original)
    samples = read_audio(save(lead + data[data.index(b"\xff\xf3") :]), rate=RATE)
    assert 48000 <= len(samples) < 48000 + 576
    assert snr_db(samples[9000:], original[9000:]) > 12


def mp3_stating_a_short_delay(samples):
    """As FFmpeg 9.1 writes it: 47 samples in place of 576, in the 12 bits that LAME's tag has for them."""
    data = ffmpeg(samples, "mp3", "libmp3lame")
    at = data.index(b"Info") + 141
    return data[:at] + (47 << 4 | data[at + 1] & 15).to_bytes(2) + data[at + 2 :]


DELAYED = {
    "mp3 without xing": lambda x: ffmpeg(x, "mp3", "libmp3lame", write_xing="0"),
    "mp3 stating a short delay": mp3_stating_a_short_delay,
    "mp3 in wav": lambda x: ffmpeg(x, "wav", "libmp3lame"),
    "mp2": lambda x: ffmpeg(x, "mp2", "mp2"),
    "aac without a container": lambda x: ffmpeg(x, "adts", "aac"),
    "aac in matroska": lambda x: ffmpeg(x, "matroska", "aac"),
    "m4a without an edit list": lambda x: ffmpeg(x, "ipod", "aac", use_editlist="0"),
    "m4a in fragments": lambda x: ffmpeg(x, "mp4", "aac", piped=True, movflags="empty_moov"),
}


@pytest.mark.parametrize("form", DELAYED)
def test_an_encoder_delay_that_the_file_does_not_state_moves_no_label(save, form):
    original = X[:33000]
    path = save(DELAYED[form](original))
    samples = read_audio(path, rate=RATE)
    assert abs(len(samples) - len(original)) < 1152  # Such a file holds whole frames.
    assert snr_db(samples, original) > 12
    for start, stop in [(0, 8000), (24000, 32000)]:
        part = read_audio(path, rate=RATE, span_s=(start / RATE, stop / RATE))
        assert len(part) == 8000
        assert snr_db(part, original[start:stop]) > 12


@pytest.mark.parametrize(
    ("container", "codec"), [("mp3", "libmp3lame"), ("ipod", "aac"), ("webm", "libopus")]
)
def test_tags_that_are_not_utf8_do_no_harm(save, container, codec):
    data = ffmpeg(X[:8000], container, codec, tags={"title": "Zoe Zoe"})
    assert b"Zoe Zoe" in data
    assert len(read_audio(save(data.replace(b"Zoe Zoe", b"Zo\xeb Zo\xeb")), rate=RATE)) == 8000


@pytest.mark.parametrize("form", ["mp3", "mp3 with tags", "vorbis"])
def test_files_joined_end_to_end_are_read_to_the_end(save, form):
    assert survey(save(LOSSY[form]() + LOSSY[form]())).duration_s == pytest.approx(6, abs=0.25)


def test_mp3_inside_wav(save):
    assert survey(save(ffmpeg(X, "wav", "libmp3lame"))).duration_s == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("kind", ["clipped", "square", "noise", "8 bits in 16", "loud"])
def test_a_right_byte_order_is_left_alone(save, kind):
    samples = {
        "clipped": np.clip(X * 200.0, -32768, 32767),
        "square": np.sign(X) * 32767,
        "noise": np.random.default_rng(0).integers(-32768, 32768, 48000),
        "8 bits in 16": np.round(X / np.abs(X).max() * 127) * 256,
        "loud": X / np.abs(X).max() * 32767,
    }[kind].astype("<i2")
    np.testing.assert_array_equal(read_audio(save(sphere(samples.tobytes())), rate=RATE), samples / 32768)


@pytest.mark.parametrize("name", ["Zoë 007.wav", "concat:a|b.mp3", "-", "x.raw"])
@pytest.mark.parametrize("form", ["flac", "alac"])
def test_a_name_is_only_a_name(save, monkeypatch, name, form):
    monkeypatch.chdir(save(LOSSLESS[form](), name).parent)
    assert len(read_audio(name, rate=RATE)) == 48000


def test_plain_files_need_no_heavy_library(save):
    heavy = {"av", "soundfile", "scipy.signal", "scipy.fft"}
    code = f"import sys, voxflow.audio as a; a.survey(sys.argv[1]); print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, save(wav(X))]).strip() == b""


def test_real_timit_matches_libsndfile(corpora):
    import soundfile

    paths = sorted((corpora / "timit-sample").glob("*/*.wav"))
    assert len(paths) == 160
    for path in paths:
        np.testing.assert_array_equal(read_audio(path, rate=RATE), soundfile.read(path, dtype="float32")[0])
