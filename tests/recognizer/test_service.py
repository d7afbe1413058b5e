"""What a service needs of a bank, and what needs none, on synthetic speech unless a test says so."""

import io
import json
import multiprocessing
import pickle
import tempfile
from concurrent.futures import ProcessPoolExecutor

import h5py
import numpy as np
import pytest
import soundfile as sf
import soxr
from sklearn.metrics import silhouette_score
from typer.testing import CliRunner

import voxflow
from encoders import kaldi_fbank, reference_embedding
from projects import Project
from voxflow import Recognizer, VoxflowError
from voxflow.cli import app
from voxflow.recognizer import comparing

QUICK = {"model": {"kind": "map", "components": 8}}


@pytest.fixture
def here(tmp_path, monkeypatch, say):
    """A working folder with two recordings each of voices 0, 1 and 5."""
    monkeypatch.chdir(tmp_path)
    for voice in (0, 1, 5):
        (tmp_path / f"calls/{voice}").mkdir(parents=True)
        for k in (8, 9):
            sf.write(f"calls/{voice}/{k}.wav", say(voice, k), 16000)
    return tmp_path


def command(*arguments, status=0, **options):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result.stdout


def lines(*arguments, **options):
    return [json.loads(own) for own in command(*arguments, "--json", **options).splitlines() if own[0] == "{"]


def test_bytes_and_file_objects_are_files_and_leave_nothing_behind(household, here, monkeypatch):
    (spool := here / "spool").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    path = here / "calls/0/8.wav"
    expected, data = household.identify(path), path.read_bytes()
    with path.open("rb") as file:
        assert [household.identify(own) for own in (data, io.BytesIO(data), file)] == [expected] * 3
    with pytest.raises(VoxflowError, match=r"^The bytes: .*truncated"):
        household.identify(data[:5000])
    with path.open() as text, pytest.raises(VoxflowError, match="`rb`"):
        household.identify(text)
    household.enroll("ann", data)
    household.enroll("ann", path)
    assert len(household.recordings("ann")) == 4
    assert not list(spool.iterdir())


def test_commands_take_folders_and_standard_input_and_verify_tells_by_its_status(household, here):
    household.save("bank")
    found = lines("identify", "bank", "calls")
    assert [own["speaker"] for own in found] == ["ann", "ann", "bob", "bob", None, None]
    assert found[0]["file"] == "calls/0/8.wav"
    data = (here / "calls/0/8.wav").read_bytes()
    assert lines("identify", "bank", "-", input=data) == [found[0] | {"file": "-"}]
    command("verify", "bank", "ann", "calls/0")
    assert [
        own["accepted"] for own in lines("verify", "bank", "ann", "calls/5/8.wav", "calls/0", status=1)
    ] == [False, True, True]
    command("enroll", "bank", "eve", "-", input=(here / "calls/5/8.wav").read_bytes())
    command("verify", "bank", "eve", "calls/5/9.wav")


def test_timelines_are_printed_or_written_and_their_marks_enrol(household, here):
    household.save("bank")
    printed = command("identify", "bank", "calls/1/8.wav", "--timeline", "--format", "rttm")
    assert printed.split()[:3] + printed.split()[7:8] == ["SPEAKER", "8", "1", "bob"]
    with pytest.raises(VoxflowError, match="--out DIR"):
        command("identify", "bank", "calls", "--format", "srt")
    command("identify", "bank", "calls", "--format", "audacity", "--out", "labels")
    assert (here / "labels/5_9.txt").read_text().endswith("\tunknown 1\n")
    with pytest.raises(VoxflowError, match="left as it is"):
        command("identify", "bank", "calls", "--format", "audacity", "--out", "labels")
    (here / "calls/1/8.rttm").write_text(printed)
    for number, marked in enumerate(
        [
            ["calls/1/8.rttm"],
            ["bob", "calls/1/8.rttm"],
            ["calls/1/8.wav", "labels/1_8.txt"],
            ["bob", "calls/1/8.wav", "--marks", "labels/1_8.txt"],
        ]
    ):
        command("enroll", number, *marked, "--recipe", "neural")
        assert list(Recognizer.load(str(number)).speakers) == ["bob"]


@pytest.mark.parametrize("recipe", ["neural", QUICK | {"features": {"high_hz": 3400}}], ids=["neural", "map"])
def test_a_sealed_bank_answers_alike_and_holds_no_audio(household, here, say, recipe):
    household.enroll("ann", "calls/0/8.wav")
    household.retrain(recipe)
    household.save("bank")
    command("seal", "bank", "sealed")
    bank, copy = Recognizer.load("bank"), Recognizer.load("sealed")
    noisy = say(1, 7) + np.random.default_rng(0).normal(0, say(1, 7).std() / 6, len(say(1, 7)))
    for samples, rate in [(say(0, 9), 16000), (noisy, 16000), (soxr.resample(say(5, 9), 16000, 8000), 8000)]:
        assert copy.identify(samples, rate=rate) == bank.identify(samples, rate=rate)
    data = (here / "sealed").read_bytes()
    assert b"fLaC" not in data and b"8.wav" not in data
    with h5py.File("sealed") as file:
        assert len(file["audio"]) == 0
    for arguments in [
        ("enroll", "sealed", "eve", "calls/5"),
        ("remove", "sealed", "ann"),
        ("enroll", "sealed", "--recipe", "classic"),
    ]:
        with pytest.raises(VoxflowError, match="is sealed"):
            command(*arguments)
    for action in (bank.seal, copy.save):
        with pytest.raises(VoxflowError, match="audio would be lost"):
            action("bank")
    command("rename", "sealed", "ann", "zoe")
    renamed = Recognizer.load("sealed").identify(say(0, 9), rate=16000)
    assert renamed.lead == pytest.approx(bank.identify(say(0, 9), rate=16000).lead)
    command("seal", "bank", "sealed")


def test_renaming_keeps_the_scores_and_refuses_a_name_that_is_taken(household, say):
    before = household.identify(say(0, 9), rate=16000)
    household.rename("ann", "zoe")
    after = household.identify(say(0, 9), rate=16000)
    assert (after.speaker, after.lead, list(household.speakers)) == (
        "zoe",
        pytest.approx(before.lead),
        ["bob", "cy", "zoe"],
    )
    for new, message in [("bob", "merge them"), ("Bob", "differ only in case")]:
        with pytest.raises(VoxflowError, match=message):
            household.rename("zoe", new)
    household.rename("zoe", "Zoe")


def test_one_recording_is_removed_by_its_file_name_or_id(household, here, say):
    before = household.identify(say(0, 7), rate=16000)
    household.enroll("ann", ["calls/0", "calls/5/8.wav"], force=True)
    household.save("bank")
    listed = [own.split() for own in command("speakers", "bank", "--recordings").splitlines()]
    (first,) = (own[0] for own in listed if own[-1] == "calls/0/8.wav")
    for recording, message in [("8.wav", "2 recordings of `ann`"), ("other.wav", "No recordings")]:
        with pytest.raises(VoxflowError, match=message):
            command("remove", "bank", "ann", "--recording", recording)
    (here / "calls/5/8.wav").rename("moved.wav")
    command("remove", "bank", "ann", "--recording", "moved.wav", "--recording", "9.wav", "--recording", first)
    assert Recognizer.load("bank").identify(say(0, 7), rate=16000) == before


def test_a_loaded_recognizer_goes_to_a_worker_without_its_file(here):
    recognizer = Recognizer(QUICK)
    recognizer.enroll("ann", "calls/0/8.wav")
    recognizer.save("bank")
    loaded = Recognizer.load("bank")
    (here / "bank").unlink()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(loaded.identify, "calls/0/9.wav").result() == loaded.identify("calls/0/9.wav")
    copy = pickle.loads(pickle.dumps(loaded))
    copy.enroll("bob", "calls/1", force=True)
    assert (list(copy.speakers), list(loaded.speakers)) == (["ann", "bob"], ["ann"])


def test_compare(published, here):
    (same,), (other,) = (lines("compare", "calls/0/8.wav", own) for own in ("calls/0/9.wav", "calls/1/9.wav"))
    assert (list(same), same["same"], other["same"]) == (["a", "b", "score", "same"], True, False)
    assert voxflow.compare("calls/1/9.wav", "calls/0/8.wav").score == pytest.approx(other["score"])
    sf.write("hiss.wav", np.random.default_rng(0).normal(0, 0.1, 32000), 16000)
    with pytest.raises(VoxflowError, match=r"hiss\.wav holds too little speech"):
        voxflow.compare("hiss.wav", "hiss.wav")


def test_embed_is_the_makers_embedding(encoder, here):
    expected = reference_embedding(kaldi_fbank(sf.read("calls/0/8.wav")[0]))
    np.testing.assert_allclose(voxflow.embed("calls/0/8.wav"), expected, atol=1e-3)
    np.testing.assert_allclose(lines("embed", "calls/0")[0]["embedding"], expected, atol=1e-3)


def test_cluster_finds_the_voices_and_writes_a_manifest_that_enroll_and_run_read(published, here):
    assert voxflow.cluster("calls") == [1, 1, 2, 2, 3, 3]
    assert [voxflow.cluster(own) for own in ("calls/1", "calls/1/8.wav", [])] == [[1, 1], [1], []]
    (here / "calls/broken.wav").write_text("no audio")
    found = lines("cluster", "calls", "--manifest", "lists/voices.csv", status=1)
    assert [own["cluster"] for own in found] == [1, 1, 2, 2, 3, 3, None]
    with pytest.raises(VoxflowError, match="left as it is"):
        command("cluster", "calls", "--manifest", "lists/voices.csv")
    command("enroll", "bank", "lists/voices.csv", "--recipe", "neural")
    assert Recognizer.load("bank").identify("calls/5/8.wav").speaker == "voice 3"
    project = Project(here, speakers=0, corpus="lists/voices.csv")
    project.study.update(
        systems={"features": "encoder"}, segment_s="file", split={"train": {"utterance": "*8"}}
    )
    project.run()
    assert [(row["correct"], row["total"]) for row in project.rows()] == [("3", "3")]


def test_the_cut_between_groups_follows_how_close_the_voices_are():
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(6, 400)), 5, axis=0) + 0.6 * rng.normal(size=(30, 400))
    truth = np.repeat(np.arange(6), 5)
    for shared in (0, 1.1):  # The same microphone brings different voices to a cosine of 0.47.
        embeddings = comparing.unit(vectors + shared * rng.normal(size=400))
        assert comparing.group(embeddings) == (truth + 1).tolist()
    distances = np.maximum(1 - embeddings @ embeddings.T, 0) * (1 - np.eye(30))
    assert comparing._silhouette(distances, truth // 2) == pytest.approx(
        silhouette_score(distances, truth // 2, metric="precomputed")
    )


def test_without_a_bank_the_encoder_is_needed(here):
    for arguments in [
        ("compare", "calls/0/8.wav", "calls/0/9.wav"),
        ("cluster", "calls"),
        ("embed", "calls"),
    ]:
        with pytest.raises(VoxflowError, match=r"only by the encoder.*voxflow fetch encoder"):
            command(*arguments)


def test_real_voices_are_compared_and_clustered(people, real_encoder):
    files = [path for own in list(people.values())[:3] for path in own[8:]]
    assert voxflow.cluster(files) == [1, 1, 2, 2, 3, 3]
    assert [voxflow.compare(files[0], other).same for other in files[1:3]] == [True, False]


def test_no_temporary_file_is_named_in_a_message_or_a_bank(household, here):
    sf.write("silence.wav", np.zeros(16000), 16000)
    for name in ("embed", "cluster"):
        (line,) = lines(name, "-", input=(here / "silence.wav").read_bytes(), status=1)
        assert line["error"].startswith("The audio ")
    (here / "marks.txt").write_text("0.0\t1.5\tdi\n")
    with open("calls/5/8.wav", "rb") as file:
        household.enroll_marked(file, "marks.txt")
    assert [own.name for own in household.recordings("di")] == ["calls/5/8.wav"]


def test_marks_without_audio_take_the_recording_beside_them(household, here):
    household.save("bank")
    (here / "calls/5/8.txt").write_text("0.0\t1.5\tdi\n")
    command("enroll", "bank", "--marks", "calls/5/8.txt", "--recipe", "neural")
    assert "di" in Recognizer.load("bank").speakers
    with pytest.raises(VoxflowError, match="Say which recording"):
        command("enroll", "bank", "--marks", "nowhere/8.txt")
    with pytest.raises(VoxflowError, match=r"8\.txt is read as marks.*transcript"):
        command("enroll", "bank", "di", *sorted(here.glob("calls/5/*")))


def test_skip_bad_leaves_out_the_bad_files_of_one_speaker(household, here):
    household.save("bank")
    sf.write("calls/5/silence.wav", np.zeros(16000), 16000)
    (here / "calls/5/cut.wav").write_bytes((here / "calls/5/8.wav").read_bytes()[:5000])
    with pytest.raises(VoxflowError, match="truncated"):
        command("enroll", "bank", "di", "calls/5")
    with pytest.raises(VoxflowError, match="is silent"):
        command("enroll", "bank", "di", "calls/5/silence.wav", "--skip-bad")
    command("enroll", "bank", "di", "calls/5", "--skip-bad")
    assert len(Recognizer.load("bank").recordings("di")) == 2


def test_a_file_of_one_sample_is_refused_by_its_name(household, tmp_path):
    sf.write(tmp_path / "one.wav", [0.1], 48000)
    with pytest.raises(VoxflowError, match=r"one\.wav: The audio is empty") as raised:
        household.identify(tmp_path / "one.wav")
    assert "array" not in str(raised.value)
