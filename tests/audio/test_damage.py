"""Damaged files are refused by name, never returned short or wrong."""

import os
import struct
from functools import partial

import numpy as np
import pytest

from audio.recordings import RATE, ffmpeg, shorten, sndfile, sphere, vbr_mp3_without_xing, voice, wav, wav_of
from voxflow.audio import MAX_DURATION_S, AudioError, read_audio, source, survey
from voxflow.audio import ffmpeg as ffmpeg_module

X = voice()
PCM = X.tobytes()
WHOLE = {
    "wav": lambda: wav(X),
    "wav float": lambda: sndfile(X / 32768, "WAV", "FLOAT"),
    "wav 64": lambda: wav_of((X.astype("<i8") << 48).tobytes(), bits=64, stride=8),
    "wav adpcm": lambda: sndfile(X, "WAV", "IMA_ADPCM"),
    "rf64": lambda: sndfile(X, "RF64"),
    "sphere": lambda: sphere(PCM),
    "shorten": lambda: sphere(shorten(X), coding="pcm,embedded-shorten-v2.00"),
    "flac": lambda: sndfile(X, "FLAC"),
    "flac from a pipe": lambda: ffmpeg(X, "flac", "flac", piped=True),
    "mp3": lambda: ffmpeg(X, "mp3", "libmp3lame"),
    "mp3 without xing": lambda: vbr_mp3_without_xing(X),
    "vorbis": lambda: sndfile(X, "OGG", "VORBIS"),
    "opus": lambda: sndfile(X, "OGG", "OPUS"),
    "flac in ogg": lambda: ffmpeg(X, "ogg", "flac"),
    "m4a": lambda: ffmpeg(X, "ipod", "aac"),
    "m4a in fragments": lambda: ffmpeg(
        X, "mp4", "aac", piped=True, movflags="empty_moov", frag_duration="700000"
    ),
    "webm": lambda: ffmpeg(X, "webm", "libopus"),
    "webm from a browser": lambda: ffmpeg(X, "webm", "libopus", piped=True, live="1"),
    "aiff": lambda: sndfile(X, "AIFF"),
    "au": lambda: sndfile(X, "AU"),
    "caf": lambda: sndfile(X, "CAF"),
    "wave64": lambda: sndfile(X, "W64"),
}


def refusal(path, data=None, **options):
    """The problem, which reading and surveying must agree on."""
    if data is not None:
        path.write_bytes(data)
    problems = []
    for function in (survey, partial(read_audio, rate=RATE)):
        with pytest.raises(AudioError) as caught:
            function(path, **options)
        assert str(caught.value).startswith(f"{path}: ")
        problems.append(caught.value.problem)
    assert problems[0] == problems[1]
    assert problems[0].remedy
    return problems[0]


@pytest.mark.parametrize("form", WHOLE)
def test_truncated_files(tmp_path, form, capfd):
    data = WHOLE[form]()
    (tmp_path / "whole").write_bytes(data)
    assert survey(tmp_path / "whole").duration_s >= 3
    for share in (0.6, 0.93):
        assert "truncated" in refusal(tmp_path / "a.wav", data[: int(share * len(data))]).message
    assert capfd.readouterr().err == ""


def test_truncated_m4a_with_its_index_in_front(tmp_path):
    data = ffmpeg(X, "ipod", "aac", path=tmp_path / "whole.m4a", movflags="faststart")
    assert refusal(tmp_path / "a.m4a", data[: len(data) * 6 // 10]).kind == "truncated"


def test_m4a_with_a_lost_fragment(tmp_path):
    data = bytearray(WHOLE["m4a in fragments"]())
    at = data.rindex(b"moof") - 4
    data[at : at + 64] = bytes(64)
    assert "break off" in refusal(tmp_path / "a.m4a", data).message


def test_ogg_cut_between_pages(tmp_path):
    data = WHOLE["opus"]()
    assert refusal(tmp_path / "a.ogg", data[: data.rindex(b"OggS")]).kind == "truncated"


@pytest.mark.parametrize("form", ["flac", "flac from a pipe", "vorbis", "opus", "mp3"])
def test_damage_in_the_middle(tmp_path, form):
    data = bytearray(WHOLE[form]())
    middle = len(data) * 6 // 10
    data[middle : middle + 400] = bytes(range(200)) * 2
    assert refusal(tmp_path / "a", data).kind in ("unreadable", "truncated")


@pytest.mark.parametrize("form", ["flac", "flac in ogg", "vorbis", "opus", "wavpack"])
def test_one_changed_bit_fails_a_checksum(tmp_path, form):
    whole = ffmpeg(X, "wv", "wavpack") if form == "wavpack" else WHOLE[form]()
    for share in (0.45, 0.6, 0.75, 0.9):
        data = bytearray(whole)
        data[int(share * len(data))] ^= 4
        assert "damaged" in refusal(tmp_path / "a", data).message


def test_an_ogg_page_may_be_missing_only_before_the_audio(tmp_path):
    pages = [b"OggS" + own for own in ffmpeg(X, "ogg", "libopus", page_duration="300000").split(b"OggS")[1:]]
    assert "missing" in refusal(tmp_path / "a", b"".join(pages[:5] + pages[6:])).message
    (tmp_path / "broadcast").write_bytes(b"".join(pages[:2] + pages[5:]) + b"TAG" + bytes(125))
    assert 1 < survey(tmp_path / "broadcast").duration_s < 3


@pytest.mark.parametrize("form", ["webm", "webm from a browser", "opus", "vorbis"])
def test_a_lost_sector_is_found_from_any_segment(tmp_path, form):
    data = bytearray(WHOLE[form]())
    data[len(data) // 2 : len(data) // 2 + 512] = bytes(512)
    assert "damaged" in refusal(tmp_path / "a", data).message
    with pytest.raises(AudioError, match="damaged"):
        survey(tmp_path / "a", span_s=(2.2, 2.6))


@pytest.mark.parametrize("form", ["mp3", "mp3 without xing", "webm", "webm from a browser"])
def test_a_download_that_ends_in_zeros(tmp_path, form):
    whole = WHOLE[form]()
    size = 100_000 if form == "mp3 without xing" else len(whole)
    refusal(tmp_path / "a", whole[: len(whole) // 2].ljust(size, b"\0"))


@pytest.mark.parametrize("form", ["mp3", "mp3 without xing", "webm", "opus"])
def test_zeros_after_whole_audio_are_padding(tmp_path, form):
    (tmp_path / "a").write_bytes(WHOLE[form]() + bytes(5000))
    assert survey(tmp_path / "a").duration_s >= 3


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", wav(X[:0]), "empty"),
        ("a.wav", wav(X[:0], after=b"LIST\4\0\0\0INFO"), "empty"),
        ("a.wav", wav(X)[:44], "truncated"),
        ("a.wav", wav(X)[:30], "truncated"),
        ("a.wav", sphere(b"", count=0), "empty"),
        ("a.wav", sphere(b""), "truncated"),
        ("a.wav", sphere(PCM).replace(b"\n", b"\r\n"), "binary mode"),
        ("a.wav", sphere(PCM).replace(b"sample_rate", b"sample_xxxx"), "header"),
        ("a.wav", sphere(shorten(X[:256]), coding="ulaw,embedded-shorten-v2.00", width=1), "sph2pipe"),
        ("a.wav", sphere(PCM, coding="pcm,embedded-shortpack-v0"), "shortpack"),
        ("a.wav", sphere(PCM, coding=None, order="shortpack-v0"), "shortpack"),
        ("a.wav", wav_of(PCM, bits=48, stride=6), "48-bit"),
        ("a.wav", wav_of(PCM, bits=24, stride=4), "24-bit samples in frames of 4 bytes"),
        ("a.wav", wav_of(PCM, bits=16, stride=2, tag=3), "Export the recording"),
        ("a.wav", wav(X, rate=0), "sample rate is 0"),
        ("a.wav", sphere(PCM, channels=0), "0 channels"),
        ("._a.wav", b"\0\5\26\7\0\2\0\0Mac OS X" + bytes(4000), "macOS"),
        ("a.wav", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        ("a.mp3", b"<!DOCTYPE html><title>Sign in</title>", "web page"),
        ("a.mp3", b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
        ("a.wav", PCM, "not audio"),
        ("SA1.RAW", PCM, "sox -t raw"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_without_usable_audio(tmp_path, name, data, words):
    assert words in str(refusal(tmp_path / name, data)).removeprefix(str(tmp_path))


def test_paths_that_are_not_files(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    assert "pipe" in refusal(tmp_path / "pipe.wav").message
    assert "folder" in refusal(tmp_path).message
    assert "No such file" in refusal(tmp_path / "gone.wav").message


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_samples_are_found_before_resampling(tmp_path, value):
    samples = X / 32768
    samples[22050] = value
    assert "at 0.50 s" in refusal(tmp_path / "a.wav", sndfile(samples, "WAV", "FLOAT", rate=44100)).message


def test_a_file_past_the_limit_is_refused_from_its_header(tmp_path):
    path = tmp_path / "long.wav"
    size = 2 * RATE * (MAX_DURATION_S + 1)
    path.write_bytes(wav(X, declared=size))
    os.truncate(path, 44 + size)
    assert "limit of 4 hours" in refusal(path).message
    np.testing.assert_array_equal(read_audio(path, rate=RATE, span_s=(0, 3)), X / 32768)


@pytest.mark.parametrize("form", ["mp3 without xing", "webm from a browser", "flac from a pipe"])
@pytest.mark.parametrize("large", [False, True])
def test_the_limit_holds_where_no_header_gives_the_length(tmp_path, monkeypatch, form, large):
    monkeypatch.setattr(source, "MAX_DURATION_S", 2)
    if large:
        monkeypatch.setattr(ffmpeg_module, "SCAN_FROM_BYTES", 0)
        monkeypatch.setattr(ffmpeg_module, "_samples", lambda frame: pytest.fail("it was decoded"))
    assert refusal(tmp_path / "a", WHOLE[form]()).kind == "too long"


@pytest.mark.parametrize("form", ["wav", "flac", "mp3"])
@pytest.mark.parametrize("span_s", [(2, 4), (5, 6), (2, 1), (-1, 1), (1, 1), (float("nan"), 1)])
def test_spans_outside_the_audio(tmp_path, form, span_s):
    assert refusal(tmp_path / "a", WHOLE[form](), span_s=span_s).kind == "bad segment"


@pytest.mark.parametrize("form", WHOLE)
def test_any_bytes_give_samples_or_a_named_error(tmp_path, form):
    rng = np.random.default_rng(0)
    whole = WHOLE[form]()
    path = tmp_path / "a"
    for trial in range(int(os.environ.get("VOXFLOW_FUZZ_TRIALS", 20))):
        data = bytearray(whole if trial % 4 else whole[: rng.integers(1, 1500)])
        for at in rng.integers(min(len(data), [60, 250, len(data)][trial % 3]), size=3):
            data[at : at + 2] = struct.pack("H", rng.choice([0, 0xFFFF, rng.integers(1 << 16)]))
        path.write_bytes(data)
        try:
            facts = survey(path, span_s=(1.5, 2) if trial % 5 == 4 else None)
        except AudioError as error:
            assert error.problem.path == str(path)
        else:
            assert facts.samples
            assert np.isfinite([facts.peak, facts.sound_s, facts.clipped_share]).all()
