import os

import pytest

from user_files import column, corpus_of, damaged, ids, noted, write
from voxflow.base.errors import VoxflowError
from voxflow.corpus import read_transcript

CLEAN = "path,speaker,role,age\na/1.wav,007,train,06\na/2.wav,NA,test,\nb/é.wav,José,train,NA\n"
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "excel text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "header": CLEAN.replace("path,speaker,role,age", " File Name , Speaker ID,ROLE,Age"),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": 'sep=,\nMy "speakers, 2024\n\n' + CLEAN,
    "backslashes": CLEAN.replace("/", "\\"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "roles": CLEAN.replace("train", "Enrol").replace("test", "TESTING"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "joined": CLEAN.replace("b/é", "path,speaker,role,age\nb/é"),
    "path case": CLEAN.replace("a/1.wav", "./A/1.WAV"),
    "short row": CLEAN.replace("test,", "test"),
}
AUDIO = ["a/1.wav", "a/2.wav", "b/é.wav"]


@pytest.mark.parametrize("saved", SAVED)
def test_reads_the_same_however_it_was_saved(tmp_path, saved):
    corpus = corpus_of(write(tmp_path, AUDIO), {"Manifest.CSV": SAVED[saved]})
    assert [(u.speaker, u.name, u.path, u.fields) for u in corpus.utterances] == [
        ("007", "1", f"{tmp_path}/a/1.wav", {"role": "train", "age": "06"}),
        ("José", "é", f"{tmp_path}/b/é.wav", {"role": "train", "age": "NA"}),
        ("NA", "2", f"{tmp_path}/a/2.wav", {"role": "test"}),
    ]


def test_a_missing_file_is_kept_and_an_unlisted_one_noted(tmp_path):
    corpus = corpus_of(tmp_path, {"manifest.csv": CLEAN, "a/1.wav": "", "a/3.wav": ""})
    assert [os.path.exists(u.path) for u in corpus.utterances] == [True, False, False]
    assert noted(corpus, "not listed", "a/3.wav")


def test_file_names_stored_decomposed_are_found(tmp_path):
    corpus = corpus_of(tmp_path, {"manifest.csv": "path,speaker\né/é.wav,a", "e\u0301/e\u0301.wav": ""})
    assert os.path.exists(corpus.utterances[0].path)
    assert (ids(corpus), corpus.notes) == (["a:é"], ["Speakers and their recordings: a (1)."])


def test_names_include_the_session_and_never_collide(tmp_path):
    text = "path,speaker,session\nx/1.wav,a,may\ny/1.wav,a,june\nx/2.wav,b,\ny/2.wav,b,\n"
    corpus = corpus_of(write(tmp_path, {"list.tsv": text}) / "list.tsv")
    assert ids(corpus) == ["a:june/1", "a:may/1", "b:x/2.wav", "b:y/2.wav"]


def test_kinds_of_space_do_not_split_a_speaker_or_a_group(tmp_path):
    text = "path,speaker,room\n1.wav,Jo Li,a b\n2.wav,Jo\xa0Li,a  b\n"
    corpus = corpus_of(tmp_path, {"manifest.csv": text})
    assert (ids(corpus), column(corpus, "room")) == (["Jo Li:1", "Jo Li:2"], ["a b"] * 2)


def test_stretches_of_one_file(tmp_path):
    text = "path;speaker;start_s;end_s\nx.wav;a;0;1,5\nx.wav;a;1.5 s;0:01:02.5\ny.wav;a;;\n"
    corpus = corpus_of(tmp_path, {"manifest.csv": text, "x.txt": "the whole file's words"})
    assert [u.span_s for u in corpus.utterances] == [(0, 1.5), (1.5, 62.5), None]
    assert column(corpus, "start_s") == [None] * 3
    assert read_transcript(corpus.utterances[0]) is None


def test_columns_for_labels_and_words(tmp_path):
    text = 'path,speaker,label_path,transcript\nx.wav,a,l/y.phn,"Hello,\nyou"\n'
    (utterance,) = corpus_of(tmp_path, {"manifest.csv": text}).utterances
    assert (utterance.label_path, read_transcript(utterance)) == (f"{tmp_path}/l/y.phn", "Hello, you")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("path,who\na.wav,x", "no header.*'path,who'"),
        ("path,speaker\n", "lists no recordings"),
        ("path,speaker,Speaker\n", "line 1: two columns"),
        ("path,speaker\n\na.wav,\n", "line 3: the speaker is blank"),
        ("path,speaker\na.wav,Smith, Jo\n", "line 2: has 3 cells"),
        ('path,speaker\na.wav,"x\nb.wav,y\n', "line 2: a quote is never closed"),
        ("path,speaker\na.wav,x\n./a.wav,y\n", "line 3: .* already listed on line 2"),
        ("path,speaker,role\na.wav,x,dev\n", "line 2: the role is 'dev'"),
        ("path,speaker,role\na.wav,x,train\nb.wav,x,\n", "line 3: the role is blank"),
        ("path,speaker\nC:\\data\\a.wav,x\n", "relative to the manifest"),
        ("path,speaker,start_s,end_s\na.wav,x,2,1\n", "line 2: the stretch ends"),
        ("path,speaker,start_s,end_s\na.wav,x,,1\n", "line 2: '' is not a time"),
        ("path,speaker,start_s,end_s\na.wav,x,0,nan\n", "'nan' is not a time"),
        ('path,speaker,start_s,end_s\na.wav,x,0,"1,234"\n', "thousands or decimals"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(VoxflowError, match=f"manifest.csv.*{cause}"):
        corpus_of(tmp_path, {"manifest.csv": text})


def test_a_workbook_is_refused(tmp_path):
    with pytest.raises(VoxflowError, match="Save the sheet as CSV"):
        corpus_of(write(tmp_path, {"m.xlsx": b"PK\3\4\0"}) / "m.xlsx")


@pytest.mark.parametrize("sample", [CLEAN, "path;speaker;start_s;end_s\nx.wav;a;0;1,5\nx.wav;a;2;3\n"])
def test_any_bytes_give_utterances_or_a_named_error(tmp_path, sample):
    read = 0
    for data in damaged(sample.encode(), seed=2, count=600):
        try:
            corpus = corpus_of(tmp_path, {"manifest.csv": data})
        except VoxflowError as error:
            assert str(tmp_path) in str(error)
            continue
        read += 1
        assert len(set(ids(corpus))) == len(corpus.utterances) > 0
        assert all(u.speaker and (not u.span_s or 0 <= u.span_s[0] < u.span_s[1]) for u in corpus.utterances)
    assert read > 20
