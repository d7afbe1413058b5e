"""Going over a timeline again, on real speech unless a test says so."""

import itertools

import numpy as np
import pytest
import soundfile as sf

from voxflow.recognizer import hindsight
from voxflow.recognizer.answers import Candidate, Identification
from voxflow.recognizer.strangers import Strangers
from voxflow.recognizer.stream import Stream


def joined(files):
    return np.concatenate([sf.read(own, dtype="float32")[0] for own in files])


def answer(best, *, named):
    reason = None if named else "below the threshold"
    return Identification(best if named else None, (Candidate(best, 0),), reason, 2 if named else 0, 1)


def follower(identify):
    voices = Strangers(itertools.count(7), rate=16000, content_rate=16000)
    return hindsight.Hindsight(identify, voices, rate=16000, numbers=itertools.count(1))


@pytest.mark.parametrize(
    ("before", "leaning", "labels"),
    [
        ("dr1-fvmh0", "ann", ["ann", "ann"]),
        ("dr1-fvmh0", "bob", ["unknown 1", "ann"]),
        ("dr1-mcpm0", "ann", ["unknown 1", "ann"]),
    ],
)
def test_earlier_speech_gets_a_name_only_if_both_its_sound_and_the_bank_agree(
    people, before, leaning, labels
):
    answers = [answer(leaning, named=False)]
    stream = Stream(follower(lambda _: answers[-1]), rate=16000)
    turns = stream.feed(np.append(joined(people[before][:3]), np.zeros(48_000, np.float32)))
    answers.append(answer("ann", named=True))
    turns += stream.feed(joined(people["dr1-fvmh0"][3:])) + stream.close()
    assert [own.label for own in turns] == labels


def test_strangers_keep_their_numbers_from_one_stretch_to_the_next(people, monkeypatch):
    monkeypatch.setattr(hindsight, "_STRETCH_S", 12)
    woman, man = people["dr1-fvmh0"], people["dr1-mcpm0"]
    stream = Stream(follower(lambda _: answer("ann", named=False)), rate=16000)
    turns = stream.feed(joined([*woman[:5], *man[:5], *woman[5:], *man[5:]])) + stream.close()
    assert [own.stranger for own in turns] == [1, 2, 1, 2]


def test_a_long_synthetic_turn_stays_whole_and_is_not_held_in_memory(say, monkeypatch):
    monkeypatch.setattr(hindsight, "_STRETCH_S", 5)
    stream, held = Stream(own := follower(lambda _: answer("ann", named=True)), rate=16000), []
    for k in [*range(10)] * 2:
        assert stream.feed(say(0, k)[4000:-4000]) == []
        held.append(len(own._parts))
    (turn,) = stream.close()
    assert (turn.speaker, turn.end_s) == ("ann", pytest.approx(stream.heard_s, abs=0.5))
    assert max(held) <= 7


def test_a_strangers_remark_between_two_pauses_gets_no_name(people):
    answers, pause = [answer("ann", named=True)], np.zeros(48_000, np.float32)
    stream, turns = Stream(follower(lambda _: answers[-1]), rate=16000), []
    ann, remark = people["dr1-fvmh0"], joined(people["dr2-faem0"][2:3])[4000:24_000]
    for samples, named in [(joined(ann[:4]), True), (remark, False), (joined(ann[4:8]), True)]:
        answers.append(answer("ann", named=named))
        turns += stream.feed(np.append(samples, pause))
    assert [own.label for own in turns + stream.close()] == ["ann", "unknown 1", "ann"]


def test_no_turn_spans_the_noise_after_the_end_of_a_stretch(people, monkeypatch):
    monkeypatch.setattr(hindsight, "_STRETCH_S", 0)
    ann, noise = people["dr1-fvmh0"], np.random.default_rng(0).normal(0, 0.02, 160_000)
    stream = Stream(follower(lambda _: answer("ann", named=True)), rate=16000)
    first, second = stream.feed(np.concatenate([joined(ann[:2]), noise, joined(ann[2:4])])) + stream.close()
    assert second.start_s - first.end_s > 7
