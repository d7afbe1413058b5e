import pytest

from voxflow import VoxflowError
from voxflow.corpus import trial_list
from voxflow.corpus.trial_list import read_trial_list

LABELLED = [("a/1.wav", "a/2.wav", 1), ("a/1.wav", "b/1.wav", 0)]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    found = read_trial_list(str(tmp_path / "list"), encoding="cp1252")
    return [
        (found.names[a], found.names[b], k)
        for a, b, k in zip(found.enroll, found.test, found.labels, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1 a/1.wav a/2.wav\n0 a/1.wav b/1.wav",
        "\ufeff# a comment\r\n1  a/1.wav\ta/2.wav \r\n\r\n0\ta/1.wav\tb/1.wav\r\n",
        "1\ta/1.wav\ta/2.wav\n0 a/1.wav b/1.wav\n",
        "a/1.wav a/2.wav target\na/1.wav b/1.wav nontarget\n",
        "a/1.wav,a/2.wav,TRUE\na/1.wav,b/1.wav,FALSE\n,,\n",
        "enroll, test, label\na/1.wav, a/2.wav, 1\na/1.wav,b/1.wav,0\n",
        "a/1.wav, a/2.wav, 1\na/1.wav, b/1.wav, 0\n",
        "enroll,test,label\na/1.wav,a/2.wav,1\nenroll,test,label\na/1.wav,b/1.wav,0\n",
        'Trials;;;\n\n"Label";"Note";"Test";"Enrolment"\n1.0;"x; y";a/2.wav;a/1.wav\n0.0;;b/1.wav;a/1.wav\n',
        "modelid\tsegmentid\tside\ttargettype\na/1.wav\ta/2.wav\ta\ttarget\na/1.wav\tb/1.wav\ta\tnontarget\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_form_gives_the_same_trials(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == LABELLED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b\nc d\n", [("a", "b", -1), ("c", "d", -1)]),
        ("enroll,test\nmy a.wav,b\n", [("my a.wav", "b", -1)]),
        ("enroll,test,label\na,b,\na,c,1\n", [("a", "b", -1), ("a", "c", 1)]),
        ('1 "my a.wav" b\n', [("my a.wav", "b", 1)]),
        ("1\tmy a.wav\tb\n", [("my a.wav", "b", 1)]),
        ("1 a target\n0 a nontarget\n", [("1", "a", 1), ("0", "a", 0)]),
        ("1 a 0\n007 a 1\n", [("1", "a", 0), ("007", "a", 1)]),
    ],
)
def test_missing_labels_spaces_and_speakers_that_look_like_labels(tmp_path, text, expected):
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n# nothing\n", "holds no trial"),
        ("enroll,test,label\n", "holds no trial"),
        ("a.wav\n", "line 1: 'a.wav' is not a trial"),
        ("1 a b\n\n2 a c\n", "line 3: '2' is not a label"),
        ("1 a b\n0 my a.wav c\n", "line 2: .* quotes around a name"),
        ("1 a b\n0 a\n", "line 2: '0 a' is not like"),
        ("enroll,test,match\na,b,1\n", "the column `match` may hold the labels"),
        ("1 a 0\n0 b 1\n", "both its first and its last column"),
    ],
)
def test_a_faulty_list_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(VoxflowError, match=message):
        read(tmp_path, text)


def test_too_many_trials_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(trial_list, "MOST_TRIALS", 100)
    with pytest.raises(VoxflowError, match="limit of 100 trials"):
        read(tmp_path, "1 a b\n" * 200)
