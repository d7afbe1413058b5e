"""Enrolment that listens, on synthetic speech unless a test says so."""

import numpy as np
import pytest
import soundfile as sf

from voxflow import Recognizer, VoxflowError
from voxflow.augment.degrade import degrade
from voxflow.config.degradation import Degradation
from voxflow.features.network import Network
from voxflow.recognizer import listening
from voxflow.recognizer.second_names import rivals_of


@pytest.fixture
def file_of(tmp_path):
    def write(name, *parts):
        sf.write(tmp_path / name, np.concatenate(parts), 16000)
        return tmp_path / name

    return write


def test_somebody_elses_recording_is_named_and_nothing_is_enrolled(household, say, file_of):
    files = [file_of(f"{k}.wav", say(4 if k == 2 else 3, k)) for k in range(4)]
    with pytest.raises(
        VoxflowError, match=r"2\.wav does not sound like the other recordings of `di`"
    ) as stop:
        household.enroll("di", files)
    assert "--force" in str(stop.value)
    assert not any(f"{k}.wav" in str(stop.value) for k in (0, 1, 3))
    assert "di" not in household.speakers
    household.enroll("di", files, force=True)
    assert len(household.recordings("di")) == 4


def test_of_two_recordings_both_are_named(household, say, file_of):
    with pytest.raises(VoxflowError, match=r"[ab]\.wav does not sound like .*[ab]\.wav"):
        household.enroll("di", [file_of("a.wav", say(3, 0)), file_of("b.wav", say(4, 1))])


def test_more_audio_for_a_saved_speaker_must_be_their_voice(household, say, file_of, tmp_path):
    household.save(tmp_path / "bank")
    again = Recognizer.load(tmp_path / "bank")
    assert again.enroll("ann", say(0, 5), rate=16000) == []
    with pytest.raises(VoxflowError, match=r"wrong\.wav does not sound like"):
        again.enroll("ann", file_of("wrong.wav", say(1, 5)))


@pytest.mark.parametrize(("speaker", "own"), [("ann", 0), ("di", 5)])
def test_several_recordings_of_somebody_else_do_not_vouch_for_each_other(
    household, say, file_of, speaker, own
):
    right = [file_of(f"right{k}.wav", say(3, k)) for k in range(own)]
    wrong = [file_of(f"wrong{k}.wav", say(4, 6 + k)) for k in range(4)]
    with pytest.raises(VoxflowError, match=f"These do not sound like .* of `{speaker}`") as stop:
        household.enroll(speaker, right + wrong)
    assert all(file.name in str(stop.value) for file in wrong)
    assert not any(file.name in str(stop.value) for file in right)


@pytest.mark.parametrize("others", [0, 2])
def test_two_voices_in_a_recording(household, say, file_of, others):
    talk = file_of("talk.wav", say(3, 0), say(4, 1), say(3, 2))
    with pytest.raises(VoxflowError, match=r"talk\.wav seems to hold two voices.*--marks"):
        household.enroll("di", [talk, *(file_of(f"{k}.wav", say(3, 5 + k)) for k in range(others))])


def test_two_names_for_one_voice_stop_and_can_be_merged(household, say):
    again = [say(1, 5), say(1, 6)]
    with pytest.raises(VoxflowError, match="`bob` and `robert` sound like one person"):
        household.enroll("robert", again, rate=16000)
    household.enroll("robert", again, rate=16000, force=True)
    with pytest.raises(VoxflowError, match="does not sound like"):
        household.merge("robert", "ann")
    seconds = household.speakers
    household.merge("robert", "bob")
    assert household.speakers == pytest.approx(
        {"ann": seconds["ann"], "bob": seconds["bob"] + seconds["robert"], "cy": seconds["cy"]}
    )
    assert household.identify(say(1, 9), rate=16000).speaker == "bob"


def test_among_many_speakers_only_gross_mistakes_stop(published, say, file_of, tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "_MANY_SPEAKERS", 2)
    for name, voice, first in [("ann", 0, 0), ("bob", 1, 0), ("cy", 2, 0), ("robert", 1, 3)]:
        (tmp_path / name).mkdir()
        for k in range(first, first + 3):
            file_of(f"{name}/{k}.wav", say(voice, k))
    notes = Recognizer("neural").enroll_corpus(tmp_path)
    assert notes[-1].startswith("Check this: `bob` and `robert`")
    file_of("ann/9.wav", say(5, 9))
    with pytest.raises(VoxflowError, match=r"9\.wav does not sound like"):
        Recognizer("neural").enroll_corpus(tmp_path)


def test_a_louder_copy_under_another_name_is_found_without_an_encoder(say, file_of):
    recognizer = Recognizer("classic")
    recognizer.enroll("ann", [file_of("a.wav", say(0, 0)), file_of("b.wav", say(0, 1))])
    with pytest.raises(VoxflowError, match=r"b\.wav of `ann` and in .*louder\.wav of `zed`"):
        recognizer.enroll("zed", file_of("louder.wav", 1.5 * say(0, 1)[3000:]))


@pytest.mark.parametrize("recipe", ["classic", "neural"])
def test_a_real_voice_under_a_second_name(people, real_encoder, recipe):
    recognizer, (first, second, third) = Recognizer(recipe), list(people.values())[2:5]
    for name, files in [("ann", first), ("bob", second), ("cy", third)]:
        recognizer.enroll(name, files[:5])
    with pytest.raises(VoxflowError, match="`bob` and `zed`"):
        recognizer.enroll("zed", second[5:])


def test_real_mistakes_are_heard_without_an_encoder(people, file_of):
    woman, man = people["dr1-fvmh0"], people["dr1-mcpm0"]
    recognizer = Recognizer("classic")
    with pytest.raises(VoxflowError, match=r"dr1-mcpm0.* does not sound like the other recordings"):
        recognizer.enroll("ann", [*woman[:5], man[2]])
    with pytest.raises(VoxflowError, match="These do not sound like"):
        recognizer.enroll("ann", [*woman[:6], *man[5:]])
    talk = file_of("talk.wav", *(sf.read(own[k])[0] for k in range(5) for own in (woman, man)))
    with pytest.raises(VoxflowError, match=r"talk\.wav seems to hold two voices"):
        recognizer.enroll("ann", talk)
    assert recognizer.enroll("ann", woman) == recognizer.enroll("bob", man) == []


def test_a_real_speakers_telephone_recording_is_still_theirs(people, file_of):
    files, recognizer = people["dr1-fvmh0"], Recognizer("classic")
    line = degrade(
        sf.read(files[5], dtype="float32")[0],
        rate=16000,
        degradation=Degradation(low_hz=300, high_hz=3400),
        rng=np.random.default_rng(0),
    )
    recognizer.enroll("ann", files[:5])
    recognizer.enroll("ann", file_of("call.wav", line))
    assert len(recognizer.recordings("ann")) == 6


@pytest.mark.parametrize("first", [1, 7])
def test_two_real_people_on_a_telephone_are_not_enrolled_as_one(people, first):
    rng, how = np.random.default_rng(0), Degradation(low_hz=300, high_hz=3400)
    own, theirs = (
        [
            degrade(sf.read(path, dtype="float32")[0], rate=16000, degradation=how, rng=rng)
            for path in files[2:7]
        ]
        for files in [*people.values()][first::8]
    )
    recognizer = Recognizer("classic")
    with pytest.raises(VoxflowError, match=r"sound like|two voices"):
        recognizer.enroll("ann", own + theirs, rate=16000)
    recognizer.enroll("ann", own, rate=16000)
    assert len(recognizer.recordings("ann")) == 5


def test_two_names_for_one_rival_count_once():
    values, twins = np.array([9.0, 1, 2, 4]), [(1, 3)]
    assert rivals_of(0, values, twins).tolist() == [2, 2.5]
    assert rivals_of(1, values, twins).tolist() == [9, 2, 4]


@pytest.mark.parametrize("size", [2, 7, 8])
def test_a_real_second_name_moves_no_other_threshold_without_an_encoder(people, tmp_path, size):
    recognizer, (first, second, *_) = Recognizer({"model": {"kind": "gmm", "components": 2}}), people
    for name in list(people)[:size]:
        recognizer.enroll(name, people[name][: 5 if name == first else 4], force=True)
    recognizer.enroll("twin", people[first][5:], force=True)
    recognizer.rename(first, "zed")
    recognizer.seal(tmp_path / "sealed")
    with_twin = Recognizer.load(tmp_path / "sealed").identify(people[second][9])
    recognizer.merge("twin", "zed")
    merged = recognizer.identify(people[second][9])
    assert with_twin.candidates[0].speaker == second
    assert with_twin.threshold == pytest.approx(merged.threshold, rel=0.05)


def test_listening_spares_the_encoder_and_changes_no_model(published, say, monkeypatch):
    embed, frames = Network.embed, []
    monkeypatch.setattr(Network, "embed", lambda self, own: frames.append(len(own)) or embed(self, own))

    def enrolled(*, force):
        recognizer = Recognizer("neural")
        frames.clear()
        recognizer.enroll("ann", [say(0, k) for k in range(6)], rate=16000, force=force)
        recognizer.prepare()
        return sum(frames), recognizer.identify(say(0, 7), rate=16000).candidates

    assert enrolled(force=False) == enrolled(force=True)
