import contextlib
import math

import pytest

from user_files import column, corpus_of, damaged, ids, noted, write
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_transcript
from voxflow.corpus.phone_labels import read_labels

FOLDER = {
    "wav.scp": "r1 audio/my call.wav\nr2 audio/gone.wav\n",
    "utt2spk": "u1 007\nu2 NA\nu3 NA\n",
    "segments": "u1 r1 0.5 2\nu2 r1 2 3.25\nu3 r2 0 -1\nu4 r1 5 6\n",
    "text": "u1 HELLO  THERE\nu2\n",
    "spk2gender": "007 m\nNA f\n",
}


def test_segments_text_and_paths_from_the_recipe_folder(tmp_path):
    write(tmp_path, ["audio/my call.wav"])
    corpus = corpus_of(tmp_path / "data/all", FOLDER)
    assert ids(corpus) == ["007:u1", "NA:u2", "NA:u3"]
    assert [u.span_s for u in corpus.utterances] == [(0.5, 2), (2, 3.25), None]
    assert corpus.utterances[0].path == str(tmp_path / "audio/my call.wav")
    assert corpus.utterances[0].fields == {"session": "r1", "sex": "m"}
    assert [read_transcript(u) for u in corpus.utterances] == ["HELLO THERE", None, None]
    assert noted(corpus, "u4")


def test_train_and_test_folders(tmp_path):
    for part in ("train", "test"):
        write(tmp_path / part, {"wav.scp": f"u {part}.wav", "utt2spk": "u ann"})
    assert column(corpus_of(tmp_path), "role") == ["test", "train"]


def test_a_piped_command_is_refused_and_not_run(tmp_path):
    with pytest.raises(VoxflowError, match=r"wav.scp, line 1: .*never run"):
        corpus_of(tmp_path, FOLDER | {"wav.scp": f"r1 touch {tmp_path}/ran |\n"})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("utt2spk", "", "utt2spk is missing or empty"),
        ("utt2spk", "u1 a\nu1 b", "line 2: u1 is listed twice"),
        ("utt2spk", "u1", "line 1: expected an utterance and one speaker"),
        ("utt2spk", "u9 a", "u9 is not in segments"),
        ("wav.scp", "r2 a.wav", "r1 is not in wav.scp"),
        ("wav.scp", "r1 feats.ark:12", "not the path of an audio file"),
        ("segments", "u1 r1 2 1", "segments, line 1: the stretch ends"),
        ("segments", "u1 r1 2", "segments, line 1: expected"),
    ],
)
def test_faults_are_named(tmp_path, name, text, cause):
    with pytest.raises(VoxflowError, match=cause):
        corpus_of(tmp_path, FOLDER | {name: text})


@pytest.mark.parametrize("name", FOLDER)
def test_any_bytes_give_utterances_or_a_named_error(tmp_path, name):
    write(tmp_path, FOLDER)
    for data in damaged(FOLDER[name].encode(), seed=1, count=100):
        with contextlib.suppress(VoxflowError):
            corpus = corpus_of(tmp_path, {name: data})
            assert len(set(ids(corpus))) == len(corpus.utterances) > 0


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        ("flac -c -d -s {} |", None),
        ("/usr/bin/flac -cds {}|", None),
        ("cat {} |", None),
        ("$KALDI_ROOT/tools/sph2pipe -f wav -p -c 2 {} |", 2),
        ("sox {} -t wav -r 16k -b 16 -e signed-integer - |", None),
        ("sox {} -c 1 -t wav - remix 2 rate -v 8000 |", 2),
        ("sox {} -t wav - remix - |", None),
        ("ffmpeg -v 8 -i {} -f wav -acodec pcm_s16le -ac 1 - 2>/dev/null |", None),
        ("ffmpeg -i {} -map_channel 0.0.1 -f wav pipe:1 |", 2),
        ("ffmpeg -i {} -af 'pan=mono|c0=c0' -f wav - |", 1),
        ("sph2pipe -f wav -c 2 {} | sox -t wav - -r 16000 -t wav - remix 1 |", 2),
        ("flac -cds {} | sox - -t wav - remix 2 |", 2),
    ],
)
def test_plain_decoding_commands_are_understood(tmp_path, command, channel):
    folder = {"wav.scp": "u " + command.format("'my call.sph'"), "utt2spk": "u ann"}
    (utterance,) = corpus_of(tmp_path, folder).utterances
    assert (utterance.path, utterance.channel) == (f"{tmp_path}/my call.sph", channel)


@pytest.mark.parametrize(
    "command",
    [
        "sox a.wav -t wav - speed 0.9 |",
        "sox -v 0.5 a.wav -t wav - |",
        "sox a.wav b.wav -t wav - |",
        "sph2pipe -t 1:2 a.sph |",
        "flac -cd --skip=100 a.flac |",
        "ffmpeg -ss 3 -i a.mp3 -f wav - |",
        "ffmpeg -i a.mp3 -af atempo=2 -f wav - |",
        "cat a.wav | wav-reverberate - - |",
        "cat a.wav; cat b.wav |",
        "cat 'a.wav |",
        "|",
    ],
)
def test_commands_that_change_the_audio_are_refused(tmp_path, command):
    with pytest.raises(VoxflowError, match=r"wav.scp, line 1: commands are never run"):
        corpus_of(tmp_path, {"wav.scp": f"u {command}", "utt2spk": "u ann"})


def test_segments_to_the_end_and_on_a_channel_counted_from_0(tmp_path):
    corpus = corpus_of(tmp_path, FOLDER | {"segments": "u1 r1 0.5 -1\nu2 r1 0 1.5 0\nu3 r1 0 -1.00 1\n"})
    found = [(u.span_s, u.channel) for u in corpus.utterances]
    assert found == [((0.5, math.inf), None), ((0, 1.5), 1), (None, 2)]


def test_the_sides_of_a_call_get_their_own_channel_and_labels(tmp_path):
    folder = {
        "wav.scp": "a call.wav\nb call.wav\nc mono.wav",
        "utt2spk": "a ann\nb bob\nc cat",
        "reco2file_and_channel": "a call A\nb call B\nc other B",
        "phones.ctm": "call A 0 0.1 s\ncall B 0 0.1 m\nmono 1 0 0.1 f",
    }
    utterances, settings = corpus_of(tmp_path, folder).utterances, CorpusSettings(path=str(tmp_path))
    assert [u.channel for u in utterances] == [1, 2, None]
    assert [read_labels(u, settings, rate=8000).phones for u in utterances] == [("s",), ("m",), ("f",)]
