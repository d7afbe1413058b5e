import pytest

from user_files import corpus_of, noted
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_transcript
from voxflow.corpus.phone_labels import read_labels


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("Windows-1251", "Анна"),
        ("koi8-u", "Ґанна"),
        ("latin2", "Łucja"),
        ("shift_jis", "花子"),
        ("gbk", "王芳"),
    ],
)
@pytest.mark.parametrize("saved_as", [None, "utf-8", "utf-16"])
def test_the_code_page_is_used_for_files_that_are_not_unicode(tmp_path, encoding, name, saved_as):
    manifest = f"path,speaker\n1.wav,{name}\n".encode(saved_as or encoding)
    corpus = corpus_of(tmp_path, {"manifest.csv": manifest}, encoding=encoding)
    assert corpus.utterances[0].speaker == name
    assert noted(corpus, "not Unicode") == (saved_as is None)


def test_the_assumed_code_page_is_reported_with_a_name_as_read(tmp_path):
    corpus = corpus_of(tmp_path, {"manifest.csv": "path,speaker\n1.wav,Анна\n".encode("cp1251")})
    assert noted(corpus, "cp1252", "manifest.csv", "'Àííà'", "corpus.encoding")


def test_kaldi_tables_labels_and_transcripts_use_it_too(tmp_path):
    texts = {"wav.scp": "я 1.wav", "utt2spk": "я Анна", "1.txt": "да", "a.ctm": "я 1 0 0.1 д"}
    settings = CorpusSettings(path=str(tmp_path), encoding="cp1251")
    files = {name: text.encode("cp1251") for name, text in texts.items()}
    (utterance,) = corpus_of(tmp_path, files, encoding="cp1251").utterances
    assert (utterance.speaker, read_transcript(utterance, encoding="cp1251")) == ("Анна", "да")
    assert read_labels(utterance, settings, rate=16000).phones == ("д",)


@pytest.mark.parametrize("name", ["russian", "base64", ""])
def test_an_unknown_code_page_is_refused(name):
    with pytest.raises(ValueError, match="is not a code page"):
        CorpusSettings(path="x", encoding=name)
