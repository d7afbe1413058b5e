import contextlib

import pytest

from user_files import column, corpus_of, damaged, ids, noted, write
from voxflow.base.errors import VoxflowError
from voxflow.corpus import read_transcript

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
