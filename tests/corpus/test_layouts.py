import os
import re
import subprocess
import sys

import pytest

from user_files import column, corpus_of, ids, noted, write
from voxflow.base.errors import VoxflowError
from voxflow.corpus import tree


def each(*names):
    return [f"{speaker}/{name}.wav" for speaker in ("alice", "bob") for name in names]


def test_speaker_folders_keep_names_and_natural_order(tmp_path):
    corpus = corpus_of(
        tmp_path, ["NA/a 10.M4A", "NA/a 9.webm", "007/v1.2.flac", "Zoe\u0308/x.mp3", "NA/x.pdf"]
    )
    assert corpus.layout == "speaker/file"
    assert ids(corpus) == ["007:v1.2", "NA:a 9", "NA:a 10", "Zoë:x"]
    assert all(os.path.exists(u.path) for u in corpus.utterances)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf_8_can_be_stored(tmp_path):
    (utterance,) = corpus_of(tmp_path, [os.fsdecode(b"Jos\xe9/1.wav")]).utterances
    assert utterance.speaker.isascii() and os.path.exists(utterance.path)


def test_sessions_under_wrappers(tmp_path):
    corpus = corpus_of(tmp_path, ["Vox/wav/id10001/abc/00001.wav", "Vox/wav/id10002/x-y/00001.wav"])
    assert ids(corpus) == ["id10001:abc/00001", "id10002:x-y/00001"]
    assert column(corpus, "session") == ["abc", "x-y"]
    assert noted(corpus, "Vox/wav")


@pytest.mark.parametrize(
    "names",
    [
        ["carol/a.wav", "carol/b.wav"],
        ["carol/session1/a.wav", "carol/session2/a.wav"],
        ["carol/train/a.wav", "carol/test/a.wav"],
        ["61/70968/61-70968-0000.flac", "61/70970/61-70970-0000.flac"],
    ],
)
def test_a_lone_speaker_is_no_wrapper(tmp_path, names):
    assert {u.speaker for u in corpus_of(tmp_path, names).utterances} == {names[0].split("/")[0]}


def test_train_and_test_trees_give_roles(tmp_path):
    corpus = corpus_of(
        tmp_path, [f"{part}/{name}" for part in ("Training", "test", "dev") for name in each("1")]
    )
    assert ids(corpus) == ["alice:test/1", "alice:Training/1", "bob:test/1", "bob:Training/1"]
    assert column(corpus, "role") == ["test", "train"] * 2
    assert noted(corpus, "neither train nor test", "dev")


def test_roles_inside_speaker_folders(tmp_path):
    corpus = corpus_of(tmp_path, each("enrol/1", "test/1"))
    assert (column(corpus, "role"), column(corpus, "session")) == (["train", "test"] * 2, [None] * 4)


@pytest.mark.parametrize("parts", [("test", "train"), ("dev-clean", "test-clean")])
def test_parts_with_different_speakers_are_partitions(tmp_path, parts):
    corpus = corpus_of(tmp_path, [f"{parts[0]}/wav/alice/a/1.wav", f"{parts[1]}/wav/bob/b/1.wav"])
    assert [u.speaker for u in corpus.utterances] == ["alice", "bob"]
    assert (column(corpus, "partition"), column(corpus, "role")) == (list(parts), [None, None])


@pytest.mark.parametrize("shape", ["{}_{}", "{}-take0{}", "{}/{}", "{0}/{0}_{1}", "{}/take{}"])
def test_isi(tmp_path, shape):
    corpus = corpus_of(tmp_path, each(*(shape.format(t, n) for t in ("text1", "text2") for n in (1, 2))))
    assert corpus.convention == "first"
    assert [u.fields for u in corpus.utterances[1:3]] == [
        {"text": "text1", "take": "2"},
        {"text": "text2", "take": "1"},
    ]


@pytest.mark.parametrize(
    "names",
    [
        each("rec_01", "rec_02"),
        each("session1/1", "session1/2", "session2/1", "session2/2"),
        each("1/1", "1/2", "2/1", "2/2"),
        each("May/1", "May/2", "june_2024/1", "june_2024/2"),
        each("before/1", "before/2", "after/1", "after/2"),
        each("day1_1", "day1_2", "day2_1", "day2_2"),
        each("train_1", "train_2", "test_1", "test_2"),
        each("yes_1", "no_1"),
        each(*(f"{style}_{n}" for style in ("read", "free") for n in range(12))),
        [f"{s}/{s}{video}/0000{n}.wav" for s in ("alice", "bob") for video in "xy" for n in (1, 2)],
    ],
)
def test_ordinary_folders_are_not_isi(tmp_path, names):
    assert corpus_of(tmp_path, names).convention is None


def test_the_layout_can_be_set(tmp_path):
    write(tmp_path, each("home/1", "home/2", "car/1", "car/2"))
    assert noted(corpus_of(tmp_path), "corpus.layout: folders")
    assert column(corpus_of(tmp_path, layout="folders"), "session")[:3] == ["car", "car", "home"]
    with pytest.raises(VoxflowError, match="not in the timit layout"):
        corpus_of(tmp_path, layout="timit")


@pytest.mark.parametrize(
    ("shape", "pattern"),
    [
        ("{n}_{s}_{k}", "{text}_{speaker}_{take}"),
        ("recordings/{s}-{n}{k}", "{speaker}-{take}"),
        ("rec {s} ({n}{k})", "rec {speaker} {text}"),
        ("{s}{n}{k}", "{speaker}{take}"),
        ("{s}", "{speaker}"),
        ("train/{s}_{n}{k}", "{speaker}_{take}"),
    ],
)
def test_a_flat_folder_suggests_a_pattern_that_works(tmp_path, shape, pattern):
    names = [shape.format(n=n, s=s, k=k) + ".wav" for n in (0, 1) for s in ("ann", "bob") for k in (1, 2)]
    with pytest.raises(VoxflowError, match=re.escape(f'"{pattern}", which finds 2 speakers (ann, bob)')):
        corpus_of(tmp_path, names)
    corpus = corpus_of(tmp_path, pattern=pattern)
    assert len(corpus.utterances) == len(set(names))
    assert {u.speaker for u in corpus.utterances} == {"ann", "bob"}


def test_pattern_reads_folders_and_notes_what_it_skips(tmp_path):
    names = ["May/0_mary_ann_3.wav", "June/0_bob_1.wav", "June/noise.wav"]
    corpus = corpus_of(tmp_path, names, pattern="{session}/{text}_{speaker}_{take}.wav")
    assert ids(corpus) == ["bob:June/0_bob_1", "mary_ann:May/0_mary_ann_3"]
    assert corpus.utterances[1].fields == {"session": "May", "text": "0", "take": "3"}
    assert noted(corpus, "noise.wav")


def test_pattern_takes_roles_from_folders(tmp_path):
    corpus = corpus_of(tmp_path, ["train/ann_1.wav", "test/ann_1.wav"], pattern="{speaker}_*")
    assert column(corpus, "role") == ["test", "train"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{text}_{take}", "has no {speaker}"),
        ("{speaker_{take}", "brace"),
        ("{speaker}_{speaker}", "different"),
        ("{speaker}{text}", "nothing between"),
        ("{speaker}-{take}", "fits 0 of 1"),
        ("{speaker}_{role}", "the role is '1'"),
    ],
)
def test_bad_patterns(tmp_path, pattern, cause):
    with pytest.raises(VoxflowError, match=re.escape(cause)):
        corpus_of(tmp_path, ["ann_1.wav"], pattern=pattern)


def test_results_strays_and_link_loops(tmp_path):
    root = write(tmp_path / "c", [*each("1"), "out/.voxflow", "out/demo/x.wav", "stray.wav"])
    write(tmp_path, ["elsewhere/1.wav"])
    links = {"alice/up": root, "alice/out": tmp_path, "aaa": root / "bob", "me": "me", "eve": "../elsewhere"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    corpus = corpus_of(root)
    assert ids(corpus) == ["alice:1", "bob:1", "eve:1"]
    assert noted(corpus, "already read (3)") and noted(corpus, "stray.wav")


def test_speakers_who_may_be_one_are_noted(tmp_path):
    corpus = corpus_of(tmp_path, ["Ann/1.wav", "ann/1.wav", "07/1.wav", "7/1.wav"])
    assert noted(corpus, "Ann and ann", "07 and 7")


def test_paths_that_are_no_corpus(tmp_path, monkeypatch):
    for path, cause in [("nowhere", "does not exist"), (".", "holds no audio")]:
        with pytest.raises(VoxflowError, match=cause):
            corpus_of(tmp_path / path)
    with pytest.raises(VoxflowError, match="is one recording"):
        corpus_of(write(tmp_path, each("1")) / "bob/1.wav")
    monkeypatch.setattr(tree, "MAX_FILES", 3)
    with pytest.raises(VoxflowError, match="over 3 files"):
        corpus_of(tmp_path)


def test_the_readers_import_no_numpy():
    code = "import sys, voxflow.corpus, voxflow.labels.phones; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", ["learners", "readers"])
def test_real_corpora_read_alike_without_their_manifests(tmp_path, corpora, name):
    for folder in (corpora / name).iterdir():
        if folder.is_dir():
            (tmp_path / folder.name).symlink_to(folder)
    found, listed = corpus_of(tmp_path), corpus_of(corpora / name)
    assert (ids(found), column(found, "session")) == (ids(listed), column(listed, "session"))
    assert found.convention is None and all(u.transcript_path for u in found.utterances)
