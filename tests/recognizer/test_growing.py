"""Adding to a bank without training or writing everyone again."""

import os
import shutil
import subprocess
import sys
import tempfile

import h5py
import numpy as np
import pytest

from voxflow import Recognizer, VoxflowError
from voxflow.audio import read_audio
from voxflow.base import spool
from voxflow.base.machine import in_processes
from voxflow.demo import write_timit
from voxflow.features.network import Network
from voxflow.recognizer import bank_format, cores
from voxflow.recognizer.bank_file import read_bank
from voxflow.recognizer.recordings import recording_of

QUICK = {"features": {"coefficients": 20}, "model": {"kind": "map", "components": 8}}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Of each of 16 speakers."""
    write_timit(folder := tmp_path_factory.mktemp("voices"), speakers=16)
    return [sorted(first.parent.glob("*.WAV")) for first in sorted(folder.rglob("SA1.WAV"))]


@pytest.fixture(scope="module")
def twelve(files):
    recognizer = Recognizer(QUICK)
    for number in range(12):
        recognizer.enroll(f"voice {2 * number}", files[number][:2], force=True)
    return recognizer


@pytest.fixture
def bank(twelve, tmp_path, monkeypatch):
    """It counts as a large one."""
    monkeypatch.setattr("voxflow.recognizer.bank._MANY", 12)
    monkeypatch.setattr(bank_format, "_LEAST_WITH_ROOM", 0)
    monkeypatch.setattr(bank_format, "_ROOM_SHARE", 0.5)
    twelve.save(tmp_path / "bank")
    return tmp_path / "bank"


def add(bank, name, audio):
    """The recognizer, and whether the file is still the same one."""
    before = bank.stat().st_ino
    with Recognizer.editing(bank) as recognizer:
        recognizer.enroll(name, audio, force=True)
    return recognizer, bank.stat().st_ino == before


def test_additions_answer_as_a_whole_file_does_and_disturb_no_reader(bank, files, twelve, tmp_path):
    reader = Recognizer.load(bank)
    assert add(bank, "voice 3", files[12][:2])[1]
    in_memory, in_place = add(bank, "voice 4", files[2][2])
    assert in_place
    (grown := Recognizer.load(bank)).save(tmp_path / "whole")
    assert list(grown.speakers)[:4] == ["voice 0", "voice 2", "voice 3", "voice 4"]
    assert len(grown.recordings("voice 4")) == 3
    for number, name in [(12, "voice 3"), (2, "voice 4"), (3, "voice 6")]:
        found = grown.identify(test := files[number][-1])
        assert found.candidates[0].speaker == name
        assert found == in_memory.identify(test) == Recognizer.load(tmp_path / "whole").identify(test)
        assert reader.identify(test) == twelve.identify(test)


def test_the_file_is_written_anew_once_a_fifth_has_changed(bank, files):
    assert [add(bank, f"new {k}", files[k][0])[1] for k in range(12, 16)] == [True, True, True, False]
    assert (read_bank(bank).changes, len(read_bank(bank).voices)) == (0, 16)


def test_a_small_bank_gets_the_models_of_a_new_one_and_keeps_its_thresholds(bank, files, twelve, monkeypatch):
    monkeypatch.setattr("voxflow.recognizer.bank._MANY", 30)
    add(bank, "new", files[12][:2])
    grown, test = Recognizer.load(bank), files[12][-1]
    found = grown.identify(test)
    grown.retrain(QUICK)
    assert found.candidates == grown.identify(test).candidates
    assert found.threshold == twelve.identify(test).threshold != grown.identify(test).threshold


def test_what_does_not_fit_and_a_linked_copy_get_a_new_file(bank, files, tmp_path):
    os.link(bank, tmp_path / "backup")
    assert not add(bank, "first", files[12][0])[1]
    assert len(Recognizer.load(tmp_path / "backup").speakers) == 12
    assert not add(bank, "long", files[13] + files[14])[1]
    assert len(Recognizer.load(bank).speakers) == 14


def test_an_addition_that_is_cut_off_leaves_the_old_bank(bank, files, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", interrupt)
        add(bank, "lost", files[12][:2])
    assert len(Recognizer.load(bank).speakers) == 12
    add(bank, "kept", files[13][0])
    assert Recognizer.load(bank).speakers.keys() & {"lost", "kept"} == {"kept"}


@pytest.mark.parametrize("change", ["remove", "rename", "merge"])
def test_nothing_stays_in_the_room_that_has_left_the_bank(bank, files, change):
    add(bank, "Secret Name", files[12][0])
    flac = read_bank(bank).recordings["Secret Name"][0].flac()[1000:1100]
    assert flac in bank.read_bytes() and b"Secret Name" in bank.read_bytes()
    with Recognizer.editing(bank) as recognizer:
        if change == "merge":
            recognizer.merge("Secret Name", "voice 0", force=True)
        else:
            getattr(recognizer, change)("Secret Name", *["other"][: change == "rename"])
    assert b"Secret Name" not in bank.read_bytes()
    assert change != "remove" or flac not in bank.read_bytes()


def test_a_new_default_rate_is_kept(bank):
    with Recognizer.editing(bank) as recognizer:
        recognizer.false_accept = 0.2
    assert Recognizer.load(bank).false_accept == 0.2


def test_a_damaged_room_is_refused(bank, files, tmp_path):
    add(bank, "new", files[12][0])
    with h5py.File(shutil.copy(bank, tmp_path / "copy"), "r+") as file:
        assert file.attrs["format_version"] == 2
        file["additions"][8:16] = 255
    with pytest.raises(VoxflowError, match="damaged"):
        Recognizer.load(tmp_path / "copy")


def test_the_encoder_hears_only_the_newcomer_and_copies_take_turns(published, say, monkeypatch):
    recognizer, heard, embed = Recognizer("neural"), [], Network.embed
    for voice in range(10):
        recognizer.enroll(f"voice {voice}", say(voice, 0), rate=16000, force=True)
    recognizer.prepare()
    monkeypatch.setattr(
        Network, "embed", lambda self, frames: heard.append(len(frames)) or embed(self, frames)
    )
    recognizer.enroll("new", [say(10, k) for k in range(9)], rate=16000, force=True)
    recognizer.prepare()
    assert 2.3 < sum(heard) / 100 / recognizer.speakers["new"] < 2.8
    models = recognizer._trained().environments[0].streams[0].speakers
    assert models[0]["count"] == 1.5 * len(heard)  # As if all four copies were whole.


@pytest.mark.parametrize("gain", [1, 0.37])
def test_spooled_audio_is_the_same_audio(files, gain, monkeypatch):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 1000)
    samples = read_audio(files[0][0], rate=16000) * gain
    recording = recording_of(samples, rate=16000, channel=None, most_rate=None)
    once = recording.decoded_into(spool.Spool())
    for rate in (16000, 8000):
        np.testing.assert_array_equal(once.samples(rate), recording.samples(rate), strict=True)


def test_forked_workers_train_the_same_bank(bank, files, twelve, monkeypatch):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 1)
    monkeypatch.setattr(cores, "_LEAST_FORKED", 2)
    monkeypatch.setattr(cores.threading, "active_count", lambda: 1)  # The time limit's thread holds no lock.
    monkeypatch.setattr(cores, "usable_cpus", lambda: 2)
    (recognizer := Recognizer.load(bank)).retrain(QUICK)
    assert recognizer.identify(files[0][-1]) == twelve.identify(files[0][-1])


def test_a_temporary_folder_that_fails_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 10)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(VoxflowError, match=r"gone.*TMPDIR"):
        spool.Spool().keep(bytes(100))


def test_forked_workers_read_their_own_models_from_one_loaded_bank(bank):
    def models(loaded):
        speakers = loaded.trained.environments[0].streams[0].speakers
        return [speakers[row]["means"].sum() for row in range(12)] + [
            len(own.flac()) + sum(own.flac()[-99:]) for each in loaded.recordings.values() for own in each
        ]

    expected, loaded = models(read_bank(bank)), read_bank(bank)
    assert in_processes([lambda: models(loaded)] * 8, workers=4) == [expected] * 8
    assert models(loaded) == expected


def test_a_lone_recording_counts_once_in_each_copy(published, say):
    recognizer = Recognizer("neural")
    recognizer.enroll("one", np.concatenate([say(0, k) for k in range(4)]), rate=16000, force=True)
    (model,) = recognizer._trained().environments[0].streams[0].speakers
    assert model["count"] == 4 * round(recognizer.speakers["one"] / 3)


def test_a_program_ends_cleanly_with_banks_still_open(bank):
    program = """
import gc, pickle, sys
from voxflow import Recognizer

kept = [Recognizer.load(sys.argv[1]) for _ in range(2)]
kept += [pickle.loads(pickle.dumps(kept[0])), kept]
gc.freeze()
"""
    ended = subprocess.run([sys.executable, "-c", program, bank], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
