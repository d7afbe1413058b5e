"""A stand-in for the published encoder, with synthetic voices that it can tell apart."""

import functools

import pytest

from encoders import rippled, write_ripple_encoder
from voxflow import Recognizer
from voxflow.audio import read_audio
from voxflow.demo import write_timit
from voxflow.features.network import network
from voxflow.recognizer.outsiders import shipped_outsiders


@pytest.fixture(scope="session")
def say(tmp_path_factory):
    """Sentence number k, of 10, in a numbered voice."""
    write_timit(folder := tmp_path_factory.mktemp("sentences"), speakers=1)
    sentences = [read_audio(path, rate=16000) for path in sorted(folder.rglob("*.WAV"))]
    return functools.cache(lambda voice, k: rippled(sentences[k], voice))


@pytest.fixture(scope="session")
def ripple_encoder(tmp_path_factory):
    return write_ripple_encoder(tmp_path_factory.mktemp("encoder") / "ripple.onnx")


@pytest.fixture
def published(ripple_encoder, monkeypatch):
    """The shipped thresholds take the stand-in for the encoder that they were measured with."""
    monkeypatch.setenv("VOXFLOW_ENCODER", str(ripple_encoder))
    monkeypatch.setitem(shipped_outsiders(), "encoder signature", network(ripple_encoder).signature.values)


@pytest.fixture
def household(published, say):
    """Voices 0, 1 and 2."""
    recognizer = Recognizer("neural")
    for voice, name in enumerate(["ann", "bob", "cy"]):
        recognizer.enroll(name, [say(voice, k) for k in range(3)], rate=16000)
    return recognizer


@pytest.fixture
def real_encoder(corpora, monkeypatch):
    monkeypatch.setenv("VOXFLOW_ENCODER", str(corpora.parent / "models" / "campplus.onnx"))


@pytest.fixture(scope="session")
def people(corpora):
    """The ten files of each real speaker."""
    return {own.name: sorted(own.glob("*.wav")) for own in sorted(corpora.glob("timit-sample/dr*"))}
