"""The Python interface, on synthetic speech."""

import functools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import h5py
import numpy as np
import pytest
import soundfile as sf
import soxr
import threadpoolctl

from voxflow import Recognizer, VoxflowError
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.demo import write_timit
from voxflow.recognizer.bank import Bank
from voxflow.recognizer.bank_file import read_bank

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
        recognizer.enroll(name, voices[name][:6], force=count > 4)  # Listening to many takes its time.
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
    assert all((own.reason == "below the threshold") == (own.lead <= own.threshold) for _, own in found)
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
    rng, right, misplaced = np.random.default_rng(0), [], []
    for name, path in held_out(voices, recognizer.speakers):
        samples = degrade(
            sf.read(path, dtype="float32")[0], rate=16000, degradation=Degradation(**how), rng=rng
        )
        found = recognizer.identify(samples, rate=16000)
        if found.environment != environment:
            misplaced.append(found.environment)
        right.append(found.candidates[0].speaker == name)
    # Now and then, no sound of a sentence rises over the noise above a telephone's band.
    assert set(misplaced) <= {"telephone"} and len(misplaced) <= 0.1 * len(right)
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


def test_a_large_bank_keeps_its_other_models_when_a_speaker_comes(voices, tmp_path):
    names = list(voices)
    enrolled(voices, 31, QUICK).save(tmp_path / "bank")
    earlier = Recognizer.load(tmp_path / "bank")
    with Recognizer.editing(tmp_path / "bank") as recognizer:
        recognizer.enroll(names[31], voices[names[31]][:6])
    file = voices[names[31]][-1]
    before, after = (
        {c.speaker: c.score for c in r.identify(file).candidates}
        for r in (earlier, Recognizer.load(tmp_path / "bank"))
    )
    assert max(after, key=after.get) == names[31]
    del after[names[31]]
    assert after == pytest.approx(before, abs=1e-4)


def test_a_large_bank_keeps_no_trace_of_a_removed_speaker(voices):
    names, recognizer = list(voices), Recognizer(QUICK)
    for name in names[:31]:
        recognizer.enroll(name, voices[name][0], force=True)
    never = Recognizer(QUICK)
    for name in names[:30]:
        never.enroll(name, voices[name][0], force=True)
    recognizer.prepare()
    recognizer.remove(names[30])
    assert recognizer.identify(voices[names[30]][1]) == never.identify(voices[names[30]][1])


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
        file.attrs["format_version"] = 3
    for path, message in [(audio, "not a speaker bank"), (cut, "damaged"), (newer, "format version 3")]:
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
    narrow = soxr.resample(sf.read(others[0])[0], 16000, 8000)
    (note,) = by_folder.enroll(other, narrow, rate=8000)
    assert "end below the bank's 7200 Hz" in note and other in note
    (note,) = enrolled(voices, 1, QUICK).enroll(other, narrow, rate=8000)
    assert "up to 3600 Hz, not 8000 Hz" in note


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
    # The last speaker pauses for over a second between the two sentences, which may end a turn.
    names = (turn.speaker for turn in found if turn.end_s - turn.start_s > 1.5)
    assert [name for name, _ in groupby(names)] == [known[0][0], None, known[-1][0]]


def at_rate(path, rate, *, stored_at=None):
    samples = soxr.resample(sf.read(path)[0], 16000, rate)
    return soxr.resample(samples, rate, stored_at) if stored_at else samples


@pytest.mark.parametrize(("rate", "stored_at"), [(10000, None), (11025, None), (12000, 16000), (8000, 44100)])
def test_more_band_never_does_worse(recognizer, voices, rate, stored_at):
    def best(rate, stored_at=None):
        tests = held_out(voices, recognizer.speakers)[::2]
        found = (
            recognizer.identify(at_rate(p, rate, stored_at=stored_at), rate=stored_at or rate)
            for _, p in tests
        )
        return sum(own.candidates[0].speaker == name for (name, _), own in zip(tests, found, strict=True))

    assert best(rate, stored_at) >= best(8000) >= 21


@pytest.mark.parametrize(("rate", "stored_at"), [(8000, None), (12000, 16000)])
def test_a_bank_without_narrow_models_refuses_narrow_audio_with_a_remedy_that_works(voices, rate, stored_at):
    name, own = next(iter(voices.items()))
    narrow, wide_bank = at_rate(own[7], rate, stored_at=stored_at), enrolled(voices, 3, QUICK)
    for answer in (wide_bank.identify, wide_bank.timeline, functools.partial(wide_bank.verify, name)):
        with pytest.raises(VoxflowError, match=f"no sound above {rate // 2} Hz.*high_hz: 3400"):
            answer(narrow, rate=stored_at or rate)
    narrow_bank = enrolled(voices, 3, QUICK | {"features": {"high_hz": 3400}})
    assert narrow_bank.identify(narrow, rate=stored_at or rate).candidates[0].speaker == name


def test_upsampled_speech_under_loud_noise_is_heard_in_its_own_band(recognizer, voices):
    def heard_narrowly(path, rate):
        samples = at_rate(path, rate, stored_at=16000)
        samples += np.random.default_rng(0).normal(size=len(samples)) * samples.std() / 10
        return recognizer.identify(samples, rate=16000).environment == "telephone"

    paths = [path for _, path in held_out(voices, recognizer.speakers)[::4]]
    assert sum(heard_narrowly(path, 8000) for path in paths) >= 0.7 * len(paths)
    assert not any(heard_narrowly(path, 16000) for path in paths)


def test_narrow_recordings_cost_only_their_own_speaker(voices):
    names, recognizer = list(voices)[::8], Recognizer(false_accept=1)
    for name in names[:3]:
        recognizer.enroll(name, voices[name][:3])
    recognizer.enroll(names[0], at_rate(voices[names[0]][3], 8000), rate=8000)
    recognizer.enroll(names[3], [at_rate(path, 8000) for path in voices[names[3]][:3]], rate=8000)
    for name, path in held_out(voices, names[:3]):
        found = recognizer.identify(path)
        assert (found.speaker, found.environment != "telephone") == (name, True)
    tests = voices[names[3]][6:]
    assert {recognizer.identify(at_rate(path, 8000), rate=8000).speaker for path in tests} == {names[3]}
    assert names[3] in {recognizer.identify(path).speaker for path in tests}


def call(voices, first, second):
    a, b = (sf.read(voices[list(voices)[k]][7])[0] for k in (first, second))
    return np.column_stack([np.append(a, 0 * b), np.append(0 * a, b)])


def test_the_two_sides_of_a_call_are_never_mixed(recognizer, voices):
    both, names = call(voices, 2, 5), list(voices)
    assert recognizer.channels(both, rate=16000) == [1, 2]
    for action in (recognizer.identify, recognizer.timeline, functools.partial(recognizer.enroll, "new")):
        with pytest.raises(VoxflowError, match="different talkers on channels 1 and 2"):
            action(both, rate=16000)
    found = [recognizer.identify(both, rate=16000, channel=k).candidates[0].speaker for k in (1, 2)]
    assert found == [names[2], names[5]]
    one_side = Recognizer(QUICK)
    one_side.enroll("ann", both, rate=16000, channel=2)
    alone = Recognizer(QUICK)
    alone.enroll("ann", both[:, 1], rate=16000)
    assert one_side.identify(both[:, 1], rate=16000) == alone.identify(both[:, 1], rate=16000)


def test_threads_share_a_recognizer_and_it_trains_once(voices, tmp_path, monkeypatch):
    names, recognizer, trainings = list(voices)[:4], enrolled(voices, 3, QUICK), []
    training, retrain = threading.Event(), Bank.retrain

    def slowly(bank, changed):
        trainings.append(set(changed))
        training.set()
        time.sleep(0.05)
        return retrain(bank, changed)

    monkeypatch.setattr(Bank, "retrain", slowly)
    with threadpoolctl.threadpool_limits(2), ThreadPoolExecutor(8) as pool:
        before = threadpoolctl.threadpool_info()
        answers = [pool.submit(recognizer.identify, voices[names[0]][-1]) for _ in range(6)]
        training.wait()
        recognizer.enroll(names[3], voices[names[3]][:6])
        assert {answer.result().candidates[0].speaker for answer in answers} == {names[0]}
        recognizer.save(tmp_path / "bank")
        assert threadpoolctl.threadpool_info() == before
    assert trainings == [set(names[:3]), {names[3]}]
    saved = Recognizer.load(tmp_path / "bank")
    assert [saved.identify(voices[name][-1]).candidates[0].speaker for name in names] == names


def test_the_same_files_again_change_nothing_for_a_speaker_over_the_limit(voices, tmp_path):
    files = [path for own in list(voices.values())[:8] for path in own]
    recognizer = Recognizer(QUICK)
    recognizer.enroll("long", files, force=True)
    recognizer.save(tmp_path / "bank")
    before = read_bank(tmp_path / "bank").recordings["long"]
    with Recognizer.editing(tmp_path / "bank") as again:
        again.enroll("long", files)
    assert 170 < again.speakers["long"] <= 180
    assert [own.digest for own in read_bank(tmp_path / "bank").recordings["long"]] == [
        own.digest for own in before
    ]
    assert again.identify(files[0]) == recognizer.identify(files[0])


@pytest.mark.parametrize(("first", "second"), [("alice", "Alice"), ("Ann Lee", "ann  lee"), ("7", "007")])
def test_a_second_spelling_of_a_name_is_refused(voices, first, second):
    files, recognizer = next(iter(voices.values())), Recognizer(QUICK)
    recognizer.enroll(first, files[0])
    with pytest.raises(VoxflowError, match="differ only in case"):
        recognizer.enroll(second, files[1])
    recognizer.enroll(first, files[1])
    assert list(recognizer.speakers) == [first]


def test_a_bank_opens_while_h5py_has_it_open(voices, tmp_path):
    enrolled(voices, 1, QUICK).save(tmp_path / "bank")
    with h5py.File(tmp_path / "bank"):
        assert Recognizer.load(tmp_path / "bank").identify(next(iter(voices.values()))[-1]).candidates
    recognizer = Recognizer.load(tmp_path / "bank")
    with h5py.File(tmp_path / "bank") as file:
        assert list(recognizer.speakers) == json.loads(file.attrs["speakers"])
