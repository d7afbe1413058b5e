import pytest

from user_files import corpus_of, noted, write
from voxflow.base.errors import VoxflowError
from voxflow.corpus import read_transcript


def labels_of(corpus):
    return [u.label_path and u.label_path.rpartition("/")[2] for u in corpus.utterances]


@pytest.mark.parametrize("manifest", [{}, {"manifest.csv": "path,speaker\nann/Rec.wav,ann"}])
@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("REC.TEXTGRID", "", None),
        ("Rec.wav.phn", "", None),
        ("rec.lab", "0 1000000 sil\n", None),
        ("rec.lab", "#\n0.1 125 pau\n", None),
        ("rec.txt", "0.000000\t0.100000\tsh\n", None),
        ("rec.LAB", "she had\n", "she had"),
        ("rec.txt", "don’t\nask", "don't ask"),
        ("rec.txt", "1 2 3\n", "1 2 3"),
        ("rec.lab", "1 2 3 4 5\n", "1 2 3 4 5"),
        ("rec.txt", "20 1000 times\n", "20 1000 times"),
        ("ann-1.trans.txt", "Other NO\nRec SHE HAD\n", "SHE HAD"),
    ],
)
def test_labels_and_transcripts_are_told_apart(tmp_path, manifest, name, text, words):
    corpus = corpus_of(tmp_path, {"ann/Rec.wav": "", f"ann/{name}": text} | manifest)
    assert labels_of(corpus) == [None if words else name]
    assert read_transcript(corpus.utterances[0]) == words


def test_a_choice_between_label_files_is_noted(tmp_path):
    corpus = corpus_of(tmp_path, ["a/1.wav", "a/1.phn", "a/1.TextGrid", "a/2.wav"])
    assert labels_of(corpus) == ["1.phn", None]
    assert noted(corpus, "1.TextGrid")
    assert labels_of(corpus_of(tmp_path, labels="none")) == [None, None]


def test_label_root_never_lends_one_speakers_labels_to_another(tmp_path):
    root = write(tmp_path / "aligned", ["ann/1.TextGrid", "bob_2.TextGrid", "only.TextGrid"])
    audio = ["ann/1.wav", "ann/2.wav", "bob/1.wav", "bob/2.wav", "bob/only.wav"]
    corpus = corpus_of(tmp_path / "c", audio, label_root=str(root))
    assert labels_of(corpus) == ["1.TextGrid", None, None, "bob_2.TextGrid", "only.TextGrid"]


def test_nor_when_the_other_speaker_is_not_in_the_corpus(tmp_path):
    root = write(tmp_path / "timit", ["dr1/fcjf0/sa1.phn", "dr1/mabc0/sa2.phn"])
    corpus = corpus_of(tmp_path / "c", ["fcjf0/sa1.wav", "fcjf0/sa2.wav"], label_root=str(root))
    assert labels_of(corpus) == ["sa1.phn", None]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([], "does not exist"),
        (["other.phn"], "no labels for any recording"),
        (["1.phn"], "fit both"),
        (["old/ann/1.phn", "new/ann/1.phn"], "could be"),
    ],
)
def test_label_root_faults(tmp_path, labels, cause):
    with pytest.raises(VoxflowError, match=cause):
        corpus_of(tmp_path / "c", ["ann/1.wav", "bob/1.wav"], label_root=str(write(tmp_path / "l", labels)))


def test_a_lone_ctm_labels_the_utterances_that_it_lists(tmp_path):
    corpus = corpus_of(tmp_path, {"ann/1.wav": "", "bob/1.wav": "", "phones.ctm": "ann-1 1 0 0.1 sil\n"})
    assert labels_of(corpus) == ["phones.ctm", None]
    corpus = corpus_of(tmp_path, {"words.ctm": "ann-1 1 0 0.1 hello\n"})
    assert labels_of(corpus) == [None, None] and noted(corpus, "label_root", "words.ctm")
