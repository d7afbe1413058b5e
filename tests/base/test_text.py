import pytest

from voxflow.base import text
from voxflow.base.errors import VoxflowError

SAMPLES = ["", "é", "path;speaker\na.wav;José\n", "Søren,Åsa,François,’x’ – €", "Ã é", "# coding: latin-1\né"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_short_files_read_in_every_encoding(tmp_path, sample, encoding):
    (tmp_path / "a").write_bytes(sample.encode(encoding))
    assert text.read_text(tmp_path / "a") == sample


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_late_in_a_long_file(tmp_path, encoding):
    sample = "a.wav,alice\n" * 20_000 + "b.wav,Zoë\n"
    (tmp_path / "a").write_bytes(sample.encode(encoding))
    assert text.read_text(tmp_path / "a") == sample


def test_big_endian_ipa_and_line_ends(tmp_path):
    (tmp_path / "a").write_bytes("\ufeffŋ̊\r\nʃ\rɑ̃ː\n".encode("utf-16-be"))
    assert text.read_text(tmp_path / "a") == "ŋ̊\nʃ\nɑ̃ː\n"


def test_missing_binary_and_oversized_files_are_named(tmp_path, monkeypatch):
    with pytest.raises(VoxflowError, match="a: cannot be read"):
        text.read_text(tmp_path / "a")
    (tmp_path / "a").write_bytes(b"RIFF\0\0\0\0")
    with pytest.raises(VoxflowError, match="a: is not plain text"):
        text.read_text(tmp_path / "a")
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 4)
    with pytest.raises(VoxflowError, match="over the limit"):
        text.read_text(tmp_path / "a")
