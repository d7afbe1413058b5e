"""Automatic labels stop at speech that is not English."""

import math

import numpy as np
import pytest

from audio.recordings import sndfile
from audio.speech import speech
from voxflow.align.english import LEAST_LEAD, english_lead
from voxflow.audio import read_audio
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.audit import audit, language
from voxflow.corpus.utterance import Corpus, Utterance

ENGLISH = [
    "She had your dark suit.",
    "Please call Nkechi at 555 0199 before noon.",
    "Say hod again, and then say hvd again.",
]
FOREIGN = {
    "German": ["Der Nordwind und die Sonne stritten sich.", "Wer von ihnen ist stärker?", "Es regnet heute."],
    "French": [
        "La bise et le soleil se disputaient.",
        "Chacun assurait être le plus fort.",
        "Il pleut toujours.",
    ],
    "Spanish": ["El viento y el sol discutían.", "Cuál de ellos era más fuerte.", "Hoy llueve muchísimo."],
    "Russian": ["Северный ветер и солнце.", "Кто из них сильнее?", "Сегодня идёт дождь."],
    "Chinese": ["北风和太阳", "谁的本事大", "今天下雨"],
}


@pytest.fixture
def errors(tmp_path):
    """Of a corpus of nonsense syllables with these transcripts, three to a speaker."""
    (tmp_path / "a.wav").write_bytes(sndfile(speech()))

    def find(transcripts, *, fields=None, synthetic=False, labels=True, **settings):
        utterances = [
            Utterance(f"s{k // 3}", str(k), str(tmp_path / "a.wav"), transcript=text, fields=fields or {})
            for k, text in enumerate(transcripts)
        ]
        corpus = Corpus(str(tmp_path), "test", utterances, synthetic=synthetic)
        settings = CorpusSettings(path=corpus.root, labels="auto", **settings)
        return audit(corpus, settings, cache=tmp_path / "audit.json", labels=labels, known_phones=()).errors

    return find


@pytest.fixture
def deaf(monkeypatch):
    monkeypatch.delattr(language, "english_lead")


@pytest.mark.parametrize("name", FOREIGN)
def test_foreign_transcripts_stop(errors, deaf, name):
    (error,) = errors(FOREIGN[name], fields={"language": "en"})
    assert error.kind == "not English" and "transcripts are not English" in error.message


def test_one_foreign_speaker_stops_but_one_odd_transcript_does_not(errors, deaf):
    assert errors(ENGLISH * 20 + FOREIGN["Russian"])
    assert not errors([*ENGLISH * 9, "Zbigniewa Oyelaranu", None])


def test_speakers_of_two_languages_stop(errors, deaf):
    assert errors([*ENGLISH[1:], FOREIGN["Chinese"][0]] * 3)


def test_nothing_is_heard_where_the_language_is_known_or_does_not_matter(errors, deaf):
    assert not errors(ENGLISH, fields={"language": "Mandarin"})
    assert not errors([None], fields={"language": "en-GB"})
    assert not errors([None], synthetic=True)
    assert not errors(FOREIGN["German"], assume_english=True)
    assert not errors(FOREIGN["German"], labels=False)


def test_without_transcripts_the_sound_decides_once(errors, monkeypatch):
    (error,) = errors([None])
    assert "does not sound clearly so" in error.message and "assume_english" in error.remedy
    monkeypatch.delattr(language, "english_lead")
    assert errors([None]) == [error]


def test_silence_is_not_english():
    assert english_lead([np.zeros(16000, np.float32)]) == -math.inf


def test_real_english_sounds_so_until_it_is_reversed(corpora):
    samples = read_audio(next((corpora / "timit-sample").rglob("dr1-fvmh0/sa1.wav")), rate=16000)
    assert english_lead([samples]) > LEAST_LEAD > english_lead([samples[::-1]])
