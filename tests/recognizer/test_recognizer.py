"""The Python interface, on synthetic speech."""

import h5py
import numpy as np
import pytest
import soundfile as sf
import soxr

from voxflow import Recognizer, VoxflowError
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.demo import write_timit

QUICK = {"features": {"coefficients": 20}, "model": {"kind": "map", "components": 8}}


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    """Ten files of each of 32 speakers."""
    folder = tmp_path_factory.mktemp("voices")
    write_timit(folder, speakers=32)
    return {
        first.parent.name: sorted(first.parent.glob("*.WAV")) for first in sorted(folder.rglob("SA1.WAV"))
    }


def enrolled(voices, count, system=None):
    recognizer = Recognizer(system)
    for name in list(voices)[:count]:
        recognizer.enroll(name, voices[name][:6])
    return recognizer


@pytest.fixture(scope="module")
def bank(voices, tmp_path_factory):
    path = tmp_path_factory.mktemp("bank") / "bank"
    enrolled(voices, 12).save(path)
    return path


@pytest.fixture
def recognizer(bank):
    return Recognizer.load(bank)


def held_out(voices, names):
    return [(name, path) for name in names for path in voices[name][6:]]


def test_known_speakers_rank_first_and_strangers_are_not_named(recognizer, voices):
    known, strangers = held_out(voices, recognizer.speakers), held_out(voices, list(voices)[12:])
    found = [(name, recognizer.identify(path)) for name, path in known]
    assert np.mean([answer.candidates[0].speaker == name for name, answer in found]) >= 0.9
    assert all(answer.speaker in (name, None) for name, answer in found)
    assert all((answer.speaker is None) == (answer.lead <= answer.threshold) for _, answer in found)
    assert np.mean([recognizer.identify(path).speaker is not None for _, path in strangers]) <= 0.15
    assert recognizer.caution() is None
    recognizer.false_accept = 1
    assert all(recognizer.identify(path).speaker for _, path in strangers[:5])
    recognizer.false_accept = 1e-4
    assert "too small to calibrate" in recognizer.caution()


@pytest.mark.parametrize(
    ("how", "environment"), [({"low_hz": 300, "high_hz": 3400}, "telephone"), ({"noise": "white"}, "white")]
)
def test_degraded_speech_is_scored_in_its_environment(recognizer, voices, how, environment):
    rng, right = np.random.default_rng(0), []
    for name, path in held_out(voices, recognizer.speakers):
        samples = degrade(
            sf.read(path, dtype="float32")[0], rate=16000, degradation=Degradation(**how), rng=rng
        )
        found = recognizer.identify(samples, rate=16000)
        assert found.environment == environment
        right.append(found.candidates[0].speaker == name)
    assert np.mean(right) >= 0.8


def test_arrays_rates_gain_and_padding_give_the_files_answer(recognizer, voices):
    _, path = held_out(voices, recognizer.speakers)[0]
    samples, expected = sf.read(path)[0], recognizer.identify(path)
    assert recognizer.identify(sf.read(path, dtype="int16")[0], rate=16000) == expected
    for audio, rate in [
        (np.column_stack([samples, samples]) / 50, 16000),
        (np.pad(samples, 40000), 16000),
        (soxr.resample(samples, 16000, 44100), 44100),
    ]:
        found = recognizer.identify(audio, rate=rate)
        assert found.speaker == expected.speaker
        assert found.candidates[0].score == pytest.approx(expected.candidates[0].score, abs=0.05)
    with pytest.raises(VoxflowError, match="sample rate"):
        recognizer.identify(samples)


def test_what_is_not_speech_never_gets_a_name(recognizer, voices):
    recognizer.false_accept = 1
    speech = sf.read(next(iter(voices.values()))[0])[0]
    for samples in (
        np.zeros(32000),
        np.random.default_rng(0).standard_normal(32000),
        speech[16000:18000],
        speech[:9],
    ):
        found = recognizer.identify(samples, rate=16000)
        assert (found.speaker, found.reason) == (None, "too little speech")
        assert not recognizer.verify(next(iter(voices)), samples, rate=16000).accepted


def test_verify_accepts_exactly_whom_identify_names(recognizer, voices):
    for _, path in held_out(voices, list(voices)[11:13]):
        claims = [recognizer.verify(name, path) for name in recognizer.speakers]
        found = recognizer.identify(path)
        assert [claim.speaker for claim in claims if claim.accepted] == [found.speaker] * bool(found.speaker)
        assert max(claim.score for claim in claims) == pytest.approx(found.lead)
    with pytest.raises(VoxflowError, match="not in the bank"):
        recognizer.verify("nobody", path)


def test_the_timeline_finds_who_speaks_when(recognizer, voices):
    recognizer.false_accept = 1
    names = [list(voices)[k] for k in (0, 7, 0)]
    parts = [
        np.concatenate([sf.read(path)[0] for path in voices[name][k : k + 2]])
        for name, k in zip(names, (6, 6, 8), strict=True)
    ]
    turns = recognizer.timeline(np.concatenate([parts[0], parts[1], np.zeros(80000), parts[2]]), rate=16000)
    assert [turn.speaker for turn in turns if turn.end_s - turn.start_s > 1] == names
    change_s, pause_s = len(parts[0]) / 16000, (len(parts[0]) + len(parts[1])) / 16000
    assert next(turn for turn in turns if turn.speaker == names[1]).start_s == pytest.approx(change_s, abs=1)
    assert not any(turn.start_s < pause_s + 4 and turn.end_s > pause_s + 1 for turn in turns)


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_bank_says_that_it_is_not_calibrated(voices, count):
    recognizer, (name, files) = enrolled(voices, count), next(iter(voices.items()))
    found = recognizer.identify(files[-1])
    assert (found.speaker, found.reason, found.candidates[0].speaker) == (None, "bank not calibrated", name)
    assert "too small to calibrate" in recognizer.caution()


def test_the_order_of_enrolment_and_saving_change_nothing(voices, tmp_path):
    names = list(voices)[:4]
    for name in reversed([*names, list(voices)[4]]):
        path = tmp_path / "bank"
        recognizer = Recognizer.load(path) if path.exists() else Recognizer(QUICK)
        recognizer.enroll(name, voices[name][:6])
        recognizer.save(path)
    with Recognizer.editing(path) as recognizer:
        recognizer.remove(list(voices)[4])
        recognizer.enroll(names[0], voices[names[0]][:6])
    file = voices[names[0]][-1]
    assert Recognizer.load(path).identify(file) == enrolled(voices, 4, QUICK).identify(file)
    assert "reliably" in recognizer.caution()


def test_a_large_bank_keeps_its_other_models_when_a_speaker_comes_or_goes(voices, tmp_path):
    names = list(voices)
    enrolled(voices, 31, QUICK).save(tmp_path / "bank")
    earlier = Recognizer.load(tmp_path / "bank")
    with Recognizer.editing(tmp_path / "bank") as recognizer:
        recognizer.enroll(names[31], voices[names[31]][:6])
        recognizer.remove(names[3])
    file = voices[names[31]][-1]
    before, after = (
        {c.speaker: c.score for c in r.identify(file).candidates}
        for r in (earlier, Recognizer.load(tmp_path / "bank"))
    )
    assert max(after, key=after.get) == names[31]
    del before[names[3]], after[names[31]]
    assert after == pytest.approx(before, abs=1e-4)


def test_long_audio_is_sampled_evenly(voices):
    recognizer = Recognizer(QUICK)
    recognizer.enroll("long", np.tile(sf.read(next(iter(voices.values()))[0])[0], 150), rate=16000)
    assert 160 <= recognizer.speakers["long"] <= 180


def test_bad_enrolments_are_refused_and_leave_the_bank_alone(bank, voices):
    before, (name, files) = bank.read_bytes(), next(iter(voices.items()))
    noise = np.random.default_rng(0).standard_normal(48000)
    for audio, message in [
        (files[0], f"same recording is given for `{name}`"),
        (noise, "no speech"),
        (0 * noise, "silent"),
        (sf.read(files[-1])[0][16000:24000], "under 1 s"),
        ("missing.wav", "missing.wav"),
    ]:
        with pytest.raises(VoxflowError, match=message), Recognizer.editing(bank) as recognizer:
            recognizer.enroll("new", audio, rate=16000)
    assert bank.read_bytes() == before


def test_other_files_are_never_taken_for_a_bank_or_replaced_by_one(recognizer, bank, voices, tmp_path):
    audio, cut, newer = next(iter(voices.values()))[0], tmp_path / "cut", tmp_path / "newer"
    cut.write_bytes(bank.read_bytes()[:-1000])
    newer.write_bytes(bank.read_bytes())
    with h5py.File(newer, "r+") as file:
        file.attrs["format_version"] = 2
    for path, message in [(audio, "not a speaker bank"), (cut, "damaged"), (newer, "format version 2")]:
        before = path.read_bytes()
        for action in (Recognizer.load, recognizer.save):
            with pytest.raises(VoxflowError, match=message):
                action(path)
        assert path.read_bytes() == before


def test_a_new_bank_is_private_and_a_protected_one_stays(voices, tmp_path):
    path, small = tmp_path / "bank", enrolled(voices, 1, QUICK)
    small.save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    small.save(path)
    assert path.stat().st_mode & 0o777 == 0o640
    path.chmod(0o440)
    with pytest.raises(VoxflowError, match="read-only"):
        small.save(path)


def test_a_mistaken_path_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    for name, create in [("folder", True), ("missing/bank", False)]:
        with pytest.raises(VoxflowError), Recognizer.editing(tmp_path / name, create=create):
            pass
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


def test_a_folder_stands_for_its_files_and_a_low_rate_is_noted(voices):
    (name, files), (other, others) = list(voices.items())[:2]
    by_folder, by_files = Recognizer(), Recognizer()
    assert by_folder.enroll(name, files[0].parent) == by_files.enroll(name, files) == []
    assert by_folder.speakers == pytest.approx(by_files.speakers)
    (note,) = by_folder.enroll(other, soxr.resample(sf.read(others[0])[0], 16000, 8000), rate=8000)
    assert "up to 3600 Hz, not 7200 Hz" in note


def test_a_corpus_names_whom_it_leaves_out(voices, tmp_path):
    speech = [sf.read(files[0])[0] for files in list(voices.values())[:4]]
    noise = np.random.default_rng(0).standard_normal(48000) / 10
    paths = ["train/ann", "test/ann", "test/untrained", "train/brief", "train/hiss"]
    for path, samples in zip(paths, [*speech[:3], speech[3][16000:24000], noise], strict=True):
        (tmp_path / path).mkdir(parents=True)
        sf.write(tmp_path / path / "a.wav", samples, 16000)
    recognizer = Recognizer()
    with pytest.raises(VoxflowError, match=r"(?s)`brief`.*`hiss`.*skip_bad"):
        recognizer.enroll_corpus(tmp_path)
    notes = " ".join(recognizer.enroll_corpus(tmp_path, skip_bad=True))
    assert list(recognizer.speakers) == ["ann"]
    assert all(word in notes for word in ("`test` (2)", "untrained", "`brief`", "`hiss`"))


def test_an_empty_bank_says_so():
    assert Recognizer().caution() is None
    with pytest.raises(VoxflowError, match="empty"):
        Recognizer().verify("ann", "any.wav")


def test_real_speakers_and_strangers(corpora):
    folders = sorted((corpora / "timit-sample").glob("dr*"))
    voices = {folder.name: sorted(folder.glob("*.wav")) for folder in folders}
    recognizer = enrolled(voices, 12)
    known, strangers = held_out(voices, recognizer.speakers), held_out(voices, list(voices)[12:])
    assert np.mean([recognizer.identify(path).speaker == name for name, path in known]) >= 0.85
    assert np.mean([recognizer.identify(path).speaker is not None for _, path in strangers]) <= 0.15
    turns = [known[0], known[1], strangers[0], strangers[1], known[-1], known[-2]]
    found = recognizer.timeline(np.concatenate([sf.read(path)[0] for _, path in turns]), rate=16000)
    assert [turn.speaker for turn in found if turn.end_s - turn.start_s > 1.5] == [
        known[0][0],
        None,
        known[-1][0],
    ]
