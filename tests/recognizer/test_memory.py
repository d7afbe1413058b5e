"""What a large bank's training keeps out of memory."""

import pickle
import subprocess
import sys
import tempfile
import threading
import tracemalloc

import numpy as np
import pytest

from voxflow import Recognizer, VoxflowError
from voxflow.base import spool
from voxflow.recognizer.ears import Ears
from voxflow.recognizer.encoder_ears import EncoderEar
from voxflow.recognizer.second_names import twins_among
from voxflow.recognizer.voices import Voice
from voxflow.system.held import Held, put_aside

FEATURES = {"coefficients": 20, "deltas": 1}


def traced(call):
    """Its result, and the bytes that it holds at the end and at its peak."""
    tracemalloc.start()
    try:
        return call(), *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def noise(seed, seconds):
    return np.random.default_rng(seed).normal(0, 0.1, seconds * 16000).astype(np.float32)


def to_train_again(system, *, speakers, recordings):
    """The first training loads the kernels."""
    recognizer = Recognizer(system)
    for number in range(speakers):
        audio = [noise((number, k), 2) for k in range(recordings)]
        recognizer.enroll(f"voice {number}", audio, rate=16000, force=True)
    recognizer._trained()
    recognizer.retrain(system)
    return recognizer


@pytest.fixture(autouse=True)
def little_in_memory(monkeypatch):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 1000)
    monkeypatch.setattr("voxflow.base.machine.usable_cpus", lambda: 1)


def test_a_spool_gives_back_what_it_took_before_and_after_it_went_to_its_file():
    shelf, parts = spool.Spool(), [bytes([k]) * 400 for k in range(5)]
    readers = []
    for count, part in enumerate(parts, 1):
        readers.append(shelf.keep(part))
        assert [read() for read in reversed(readers)] == parts[:count][::-1]


def test_a_model_that_is_put_aside_can_leave_its_process():
    (model,) = put_aside([Held({"means": np.arange(500.0)})], spool.Spool())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).arrays()["means"], np.arange(500.0))


def test_the_frames_of_a_backgrounds_speakers_are_not_all_in_memory(monkeypatch):
    monkeypatch.setattr("voxflow.recognizer.bank._is_tabled", lambda *_: True)  # It needs no thresholds.
    system = {"features": FEATURES, "model": {"kind": "map", "components": 2, "background_frames": 500}}
    _, _, peak = traced(to_train_again(system, speakers=40, recordings=10)._trained)
    frames = 40 * 10 * 200
    assert peak < frames * 40 * 4 / 2


def test_a_new_banks_models_wait_in_a_file_and_answer_as_the_saved_ones_do(tmp_path):
    system = {"features": FEATURES, "model": {"kind": "hardmap", "components": 8}}
    recognizer = to_train_again(system, speakers=105, recordings=1)
    trained, held, _ = traced(recognizer._trained)
    assert held < 105 * trained.environments[0].streams[0].speakers[0]["log2_joint"].nbytes / 4
    assert trained.environments[0].thresholds
    recognizer.save(tmp_path / "bank")
    found = recognizer.identify(noise((7, 0), 2), rate=16000)
    assert found == Recognizer.load(tmp_path / "bank").identify(noise((7, 0), 2), rate=16000)


def test_two_names_are_found_among_many_without_holding_every_pair():
    ear, prints = object.__new__(EncoderEar), np.random.default_rng(0).normal(size=(2000, 65))
    prints[:, -1], prints[1501, :-1] = 20, prints[3, :-1]
    voices = {str(k): Voice([], {ear.fact: own}) for k, own in enumerate(prints)}
    twins, _, peak = traced(lambda: twins_among(Ears(ear, ear), voices))
    assert twins == [("3", "1501")]
    assert peak < 2000 * 2000 * 8 / 2


def test_a_spool_is_still_open_when_a_program_saves_at_its_exit():
    program = (
        "import atexit; atexit.register(lambda: print(read()));"
        "from voxflow.base.spool import Spool; read = Spool().keep(b'kept')"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "b'kept'"


def test_a_temporary_folder_that_fails_leaves_no_worker_and_loses_no_speaker(tmp_path, monkeypatch):
    recognizer, before = to_train_again({"model": "map"}, speakers=6, recordings=1), threading.active_count()
    with monkeypatch.context() as patch, pytest.raises(VoxflowError, match="TMPDIR") as failure:
        patch.setattr("voxflow.recognizer.bank._decoded", lambda speakers: speakers)
        patch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
        recognizer.prepare()
    assert failure.traceback and threading.active_count() == before
    assert len(recognizer._trained().speakers) == 6


def test_a_kind_may_slice_the_models_of_a_new_bank_and_of_a_saved_one(tmp_path):
    (recognizer := to_train_again({"model": "map"}, speakers=3, recordings=1)).save(tmp_path / "bank")
    for own in (recognizer, Recognizer.load(tmp_path / "bank")):
        ((models,),) = own._trained().speaker_models()
        np.testing.assert_equal([*models[1:]], [models[1], models[2]])
