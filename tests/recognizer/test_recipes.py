"""Banks with an encoder, on synthetic speech and a small network unless a test says so."""

import json
import shutil

import h5py
import numpy as np
import pytest
import soundfile as sf
import soxr
from typer.testing import CliRunner

from encoders import SPEAKER_3D, write_encoder
from voxflow import Recognizer, VoxflowError
from voxflow.cli import app
from voxflow.demo import write_timit
from voxflow.features.network import Network


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    write_timit(folder := tmp_path_factory.mktemp("voices"), speakers=3)
    return {own.parent.name: sorted(own.parent.glob("*.WAV")) for own in sorted(folder.rglob("SA1.WAV"))}


def bank_of(recipe, voices, path):
    recognizer = Recognizer(recipe)
    for name, files in voices.items():
        recognizer.enroll(name, files[:2])
    recognizer.save(path)
    return recognizer


def voxflow(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def scores(recognizer, path):
    return np.array(sorted((own.speaker, own.score) for own in recognizer.identify(path).candidates), object)[
        :, 1
    ]


def test_fused_sums_the_two_others_and_hears_each_copy_once(voices, encoder, tmp_path, monkeypatch):
    heard, embed, banks = [], Network.embed, {}
    Recognizer("neural")
    monkeypatch.setattr(Network, "embed", lambda self, frames: heard.append(1) or embed(self, frames))
    for recipe in ("classic", "neural", "fused"):
        heard.clear()
        banks[recipe] = bank_of(recipe, voices, tmp_path / recipe)
        assert len(heard) == (0 if recipe == "classic" else 4 * 2 * len(voices))
    test = next(iter(voices.values()))[-1]
    classic, neural, fused = (scores(Recognizer.load(tmp_path / recipe), test) for recipe in banks)
    assert fused == pytest.approx(0.03 * classic + neural, abs=1e-6)


def test_a_bank_keeps_its_recipe_until_it_is_told_another(voices, encoder, tmp_path):
    bank, (*first, last) = tmp_path / "bank", voices
    bank_of("classic", {name: voices[name] for name in first}, bank)
    with h5py.File(bank, "r+") as file:  # As the first release named it.
        for name in ("recipe", "system"):
            file.attrs[name] = file.attrs[name].replace('"classic"', '"default"')
    voxflow("enroll", bank, last, *voices[last][:2], "--false-accept", 0.1)
    assert Recognizer.load(bank).recipe == "classic"
    voxflow("enroll", bank, "--recipe", "neural")
    again, fresh = Recognizer.load(bank), bank_of("neural", voices, tmp_path / "fresh")
    assert (again.recipe, again.false_accept, again.speakers) == ("neural", 0.1, fresh.speakers)
    assert scores(again, voices[last][-1]) == pytest.approx(scores(fresh, voices[last][-1]), abs=1e-6)
    for arguments, message in [
        ((bank,), "Say what to enroll"),
        ((bank, "--recipe", "nueral"), "Did you mean `neural`"),
        ((tmp_path / "missing", "--recipe", "neural"), "There is no bank"),
    ]:
        with pytest.raises(VoxflowError, match=message):
            voxflow("enroll", *arguments)
    assert Recognizer.load(bank).recipe == "neural"


def test_a_bank_knows_its_encoder_by_what_it_computes(voices, encoder, tmp_path, monkeypatch):
    bank, (name, files) = tmp_path / "bank", next(iter(voices.items()))
    expected = bank_of("neural", voices, bank).identify(files[-1])
    written = bank.read_bytes()
    exported = write_encoder(tmp_path / "export.onnx", metadata=SPEAKER_3D | {"by": "others"}, names="ab")
    monkeypatch.setenv("VOXFLOW_ENCODER", str(exported))
    assert Recognizer.load(bank).identify(files[-1]) == expected

    monkeypatch.setenv("VOXFLOW_ENCODER", str(write_encoder(tmp_path / "other.onnx", seed=1)))
    uses = [("identify", files[0]), ("verify", name, files[0]), ("enroll", name, files[5]), ("remove", name)]
    for command, *arguments in uses:
        with pytest.raises(VoxflowError, match=r"encoder small\.onnx, and other\.onnx computes other"):
            voxflow(command, bank, *arguments)
    monkeypatch.delenv("VOXFLOW_ENCODER")
    with pytest.raises(VoxflowError, match=r"encoder small\.onnx.*voxflow fetch encoder"):
        voxflow("identify", bank, files[0])
    with pytest.raises(VoxflowError, match="voxflow fetch encoder"):
        voxflow("enroll", bank, "--recipe", "fused")
    assert name in voxflow("speakers", bank)
    assert bank.read_bytes() == written
    voxflow("enroll", bank, "--recipe", "classic")
    assert json.loads(voxflow("identify", bank, files[0], "--json"))["candidates"][0]["speaker"] == name


def test_a_named_file_is_found_from_anywhere_and_may_move(voices, encoder, tmp_path, monkeypatch):
    own, test = write_encoder(tmp_path / "own.onnx", seed=2), next(iter(voices.values()))[-1]
    monkeypatch.chdir(tmp_path)
    system = {"recipe": "neural", "features": {"path": "own.onnx"}}
    expected = bank_of(system, voices, tmp_path / "bank").identify(test)
    monkeypatch.chdir(encoder.parent)
    assert Recognizer.load(tmp_path / "bank").identify(test) == expected
    shutil.move(own, encoder)
    assert Recognizer.load(tmp_path / "bank").identify(test) == expected


def test_the_real_encoder_on_real_speech_with_a_speaker_enrolled_by_telephone(corpora, monkeypatch):
    monkeypatch.setenv("VOXFLOW_ENCODER", str(corpora.parent / "models" / "campplus.onnx"))
    *members, stranger = (sorted(own.glob("*.wav")) for own in sorted(corpora.glob("timit-sample/dr*"))[:5])
    recognizer = Recognizer("neural")
    for files in members[1:]:
        recognizer.enroll(files[0].parent.name, files[5:7])
    narrow = [soxr.resample(sf.read(path)[0], 16000, 8000) for path in members[0][5:7]]
    recognizer.enroll(members[0][0].parent.name, narrow, rate=8000)
    answers = [recognizer.identify(files[-1]) for files in [*members, stranger]]
    assert [own.candidates[0].speaker for own in answers[:-1]] == [own[0].parent.name for own in members]
    assert answers[-1].lead < min(own.lead for own in answers[:-1])
