"""Folders that are not speakers are read for what they are, or stop the run with a remedy that works."""

import re

import pytest

from user_files import column, corpus_of, ids, noted
from voxflow.base.errors import VoxflowError
from voxflow.corpus import alike_names

NAMES = ["ann", "bob", "cat", "dan", "eve"]
PARTS = [
    ("training_set", "testing_set"),
    ("TrainData", "TestData"),
    ("trainset", "testset"),
    ("wav_train", "wav_test"),
    ("Enrollment Audio", "Test Audio"),
    ("trainingData", "SampleData"),
    ("train", "val"),
    ("train-v2", "test-v2"),
    ("eval_enroll", "eval_test"),
]
BOTH_ROLES = {(name, role) for name in NAMES for role in ("train", "test")}


def files(shape, tops=("",)):
    return [shape.format(top=top, s=s, k=k) + ".wav" for top in tops for s in NAMES for k in (1, 2)]


def roles(corpus):
    return {(u.speaker, u.fields["role"]) for u in corpus.utterances}


def with_the_advised_pattern(root, names):
    with pytest.raises(VoxflowError, match=re.escape(str(root))) as stop:
        corpus_of(root, names)
    return corpus_of(root, pattern=re.search(r'--pattern "(.*?)"', str(stop.value))[1])


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("tested", ["{s}/{k}", "{s}_{k}", "{s}{k}"])
def test_parts_give_roles_under_their_usual_names(tmp_path, parts, tested):
    corpus = corpus_of(tmp_path, files(parts[0] + "/{s}/{k}") + files(f"{parts[1]}/{tested}"))
    assert roles(corpus) == BOTH_ROLES and len(corpus.utterances) == 20
    assert all((u.fields["role"] == "train") == u.name.startswith(parts[0]) for u in corpus.utterances)
    assert all(u.speaker in u.path.removeprefix(str(tmp_path)) for u in corpus.utterances)


@pytest.mark.parametrize("parts", PARTS)
def test_flat_parts_stop_with_the_pattern_that_gives_speakers_and_roles(tmp_path, parts):
    assert roles(with_the_advised_pattern(tmp_path, files("{top}/{s}-sample{k}", parts))) == BOTH_ROLES


def test_a_file_goes_to_the_speaker_whose_whole_name_it_starts_with(tmp_path):
    trained = ["train/s1/a.wav", "train/s10/a.wav", "train/7/a.wav", "train/7/b.wav"]
    corpus = corpus_of(tmp_path, [*trained, "test/s10_1.wav", "test/s11_1.wav", "test/7.wav"])
    assert [name for name in ids(corpus) if "test" in name] == ["s10:test/s10_1"]
    assert noted(corpus, "no speaker's folder", "test/7.wav", "test/s11_1.wav")


@pytest.mark.parametrize(
    "tops",
    [("male", "female"), ("clean", "noisy"), ("day1", "day2"), ("audio", "recordings"), ("train", "x")],
)
@pytest.mark.parametrize("shape", ["{top}/{s}/{k}", "{top}/{s}/may/{k}"])
def test_folders_above_the_speakers_stop_with_the_pattern(tmp_path, tops, shape):
    corpus = with_the_advised_pattern(tmp_path, files(shape, tops))
    assert sorted({u.speaker for u in corpus.utterances}) == NAMES and len(corpus.utterances) == 20
    assert {u.speaker for u in corpus_of(tmp_path, layout="folders").utterances} == set(tops)


def test_sessions_that_hold_the_files_of_all_speakers(tmp_path):
    corpus = with_the_advised_pattern(tmp_path, files("{top}/{s}_{k}", ["session1", "session2"]))
    assert ids(corpus)[0] == "ann:session1/ann_1"
    assert column(corpus, "session")[:4] == ["session1", "session1", "session2", "session2"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([*files("{s}/{k}"), "test/1.wav"], "test would be read as a speaker"),
        ([*files("dataset/{s}/{k}"), "docs/beep.wav"], "dataset would be read as a speaker"),
        ([*files("a/{s}/{k}"), "a/manifest.csv", "b/1.wav"], "like a whole corpus"),
        ([*files("{s}/{k}"), "ann/test/1.wav"], "10 recordings, such as ann/1.wav, are in neither"),
        (files("people/{s}/{k}") + files("new/{s}_{k}"), "named after the folders ann and bob"),
        ([f"{town}/spk{n}/1.wav" for town in ("york", "bath") for n in (1, 2)], "holds spk1 and spk2"),
        (files("train/{top}/{s}/{k}", ["men", "women"]) + files("test/men/{s}/{k}"), "kinds of recording"),
    ],
)
def test_unlikely_speakers_stop_with_the_cause(tmp_path, names, cause):
    with pytest.raises(VoxflowError, match=cause):
        corpus_of(tmp_path, names)


@pytest.mark.parametrize(
    "speakers",
    [
        "Dev Val Tess",
        "Callum Dayna",
        "caller1 caller2",
        "20190012 20190013",
        "Happy Ann",
        "voice1 voice2",
        "ann unknown",
    ],
)
@pytest.mark.parametrize("shape", ["{s}/{k}", "{s}/{k}/1", "{s}/room{k}/{s}_1", "{s}/speaker{k}"])
def test_ordinary_speakers_are_not_doubted(tmp_path, speakers, shape):
    names = [shape.format(s=s, k=k) + ".wav" for s in speakers.split() for k in (1, 2, 3)]
    assert {u.speaker for u in corpus_of(tmp_path, names).utterances} == set(speakers.split())


def test_the_speakers_are_shown(tmp_path):
    assert corpus_of(tmp_path, [*files("{s}/{k}"), "fay/1.wav", "ann/3.wav"]).notes == [
        "Speakers and their recordings: ann (3), bob (2), cat (2), dan (2), eve (2) and 1 more. "
        "Each has 1 to 3."
    ]


def test_every_skipped_folder_is_named(tmp_path):
    marked = [f"{name}/.voxflow" for name in NAMES[:4]]
    corpus = corpus_of(tmp_path, [*files("{s}/{k}"), *marked, "fay/1.dss", ".gus/1.wav"])
    assert ids(corpus) == ["eve:1", "eve:2"]
    assert noted(corpus, ".voxflow", "ann, bob, cat, dan.")
    assert noted(corpus, "no audio", "fay") and noted(corpus, "hidden folders", ".gus")


def test_names_that_may_be_one_persons(tmp_path):
    assert alike_names(["alice", "bob", "Alice", "bob", "07", "7"]) == [["07", "7"], ["Alice", "alice"]]
    with pytest.raises(VoxflowError, match="'Ann' has only training files and 'ann' only test files"):
        corpus_of(tmp_path, ["train/Ann/1.wav", "test/ann/1.wav"])
