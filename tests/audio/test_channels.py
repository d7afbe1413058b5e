"""Choosing a channel, and telling a call from a stereo recording."""

import numpy as np
import pytest

from audio.recordings import RATE, sndfile
from audio.speech import filtered, hiss, in_room, rounded, speech
from voxflow.audio import AudioError, from_array, read_audio, survey, talker_channels, talkers

ANN, BOB = speech(seed=1) / 2, speech(seed=2) / 2
LEFT, RIGHT = np.r_[ANN, 0 * BOB], np.r_[0 * ANN, BOB]
NOISE = hiss(len(LEFT), level=150)
HUM = 3000 * np.sin(2 * np.pi * 50 * np.arange(len(LEFT)) / RATE)
SWAY = 10 ** np.linspace(-0.2, 0.2, len(LEFT))
CALL = rounded(np.c_[LEFT, RIGHT])

CALLS = {
    "turns": (LEFT, RIGHT),
    "crosstalk": (LEFT + 0.25 * RIGHT, RIGHT + 0.25 * LEFT),
    "loud crosstalk": (LEFT + 0.7 * RIGHT, RIGHT + 0.7 * LEFT),
    "microphones in one room": (
        LEFT + in_room(RIGHT, direct_db=3, delay=60) / 2,
        RIGHT + in_room(LEFT, direct_db=3, delay=60, seed=1) / 2,
    ),
    "line noise": (LEFT + NOISE + HUM, RIGHT + NOISE[::-1] + HUM),
    "overlap": (LEFT, np.roll(RIGHT, -32000)),
    "a faint party": (LEFT, RIGHT / 30),
    "a few words": (LEFT, RIGHT * (np.arange(len(RIGHT)) < 64000)),
}
ONE_SOUND = {
    "dual mono": (ANN, ANN),
    "inverted": (ANN, -ANN),
    "dead": (ANN, 0 * ANN),
    "hiss": (LEFT, NOISE),
    "hum and a click": (LEFT, HUM + 20000 * (np.arange(len(HUM)) == 70000)),
    "one party and crosstalk": (LEFT, LEFT / 10 + NOISE / 10),
    "stereo microphone": (in_room(LEFT, direct_db=10), in_room(LEFT, direct_db=8, delay=5, seed=1) / 2),
    "two talkers at one microphone": (LEFT + 0.9 * RIGHT, RIGHT + 0.9 * LEFT),
    "a talker who sways": (LEFT * SWAY, LEFT / SWAY),
    "spaced": (in_room(LEFT, direct_db=-3), in_room(LEFT, direct_db=-3, delay=150, seed=1)),
    "near and far": (LEFT, in_room(LEFT, direct_db=-10, delay=250) + NOISE / 5),
    "an echo that flutters": (2 * ANN, in_room(2 * ANN, direct_db=-10, delay=250, seed=8)),
    "a dull side": (ANN, filtered(ANN, lambda hz: 1 / np.hypot(1, (hz / 1000) ** 2))),
    "silence": (0 * ANN, 0 * ANN),
    "too short": (ANN[:2000], BOB[:2000]),
}


@pytest.fixture
def write(tmp_path):
    def save(samples):
        (tmp_path / "a.wav").write_bytes(sndfile(samples))
        return tmp_path / "a.wav"

    return save


@pytest.mark.parametrize("kind", [*CALLS, *ONE_SOUND])
def test_only_a_call_has_talkers_apart(write, kind):
    stereo = rounded(np.stack((CALLS | ONE_SOUND)[kind], axis=1))
    expected = [1, 2] if kind in CALLS else []
    assert survey(write(stereo)).talkers_apart is bool(expected)
    assert talker_channels(write(stereo)) == talker_channels(stereo.T / 32768, rate=RATE) == expected


def test_only_channels_with_a_talker_are_listed():
    assert talker_channels(np.c_[NOISE, LEFT, 0 * LEFT, RIGHT], rate=RATE) == [2, 4]
    assert talker_channels(ANN, rate=RATE) == []


def test_a_long_call_is_judged_from_a_sample_of_all_of_it(monkeypatch):
    monkeypatch.setattr(talkers, "MOST_FRAMES", 100)
    assert talker_channels(
        np.c_[np.r_[np.tile(ANN, 12), RIGHT * 0], np.r_[np.tile(0 * ANN, 12), RIGHT]], rate=RATE
    ) == [1, 2]


@pytest.mark.parametrize("channel", [1, 2])
def test_a_chosen_channel_is_read_as_a_mono_file_of_it_would_be(write, channel):
    own = CALL[:, channel - 1]
    alone = survey(write(own))
    facts = survey(write(CALL), channel=channel)
    assert (facts.digest, facts.peak, facts.channels, facts.talkers_apart) == (
        alone.digest,
        alone.peak,
        2,
        False,
    )
    np.testing.assert_array_equal(read_audio(write(CALL), rate=RATE, channel=channel), own / 32768)
    np.testing.assert_array_equal(
        read_audio(write(CALL), rate=RATE, span_s=(2, 4), channel=channel), own[32000:64000] / 32768
    )
    np.testing.assert_array_equal(
        from_array(CALL.T, rate=RATE, to_rate=RATE, name="a", channel=channel), own / 32768
    )


def test_mono_audio_has_a_first_channel_only(write):
    path = write(speech())
    assert survey(path, channel=1) == survey(path)
    with pytest.raises(AudioError, match="no channel 2: it has only one"):
        survey(path, channel=2)


@pytest.mark.parametrize("channel", [0, -1, 3, "1", 1.5, True])
def test_a_channel_that_is_not_there(write, channel):
    words = f": The audio has no channel {channel!r}: it has 2. .* counted from 1"
    with pytest.raises(AudioError, match=f"a.wav{words}"):
        read_audio(write(CALL), rate=RATE, channel=channel)
    with pytest.raises(AudioError, match=f"^take 2{words}"):
        from_array(CALL, rate=RATE, to_rate=RATE, name="take 2", channel=channel)


@pytest.mark.parametrize("kind", ["crosstalk", "loud crosstalk", "microphones in one room"])
def test_a_chosen_channel_holds_nothing_of_the_other_talker(write, kind):
    stereo = rounded(np.stack(CALLS[kind], axis=1))
    for channel, own, other in ((1, slice(46000), slice(50000, None)), (2, slice(54000, None), slice(46000))):
        heard, stored = 32768 * read_audio(write(stereo), rate=RATE, channel=channel), stereo[:, channel - 1]
        assert len(heard) == len(stored) and stored[other].std() > 100
        assert heard[other].var() < stored[other].var() / 10
        assert heard[own].var() > 0.8 * stored[own].var()


def test_crosstalk_is_muted_alike_in_every_block_of_a_long_call(write):
    stereo = rounded(np.tile(np.stack(CALLS["loud crosstalk"], axis=1), (5, 1)))
    heard = read_audio(write(stereo), rate=RATE, channel=1).reshape(5, -1)
    assert heard[1].std() > 0.01 and not heard[:, 56000:88000].any()
    np.testing.assert_allclose(heard[1:4], heard[2:5], atol=1e-6)


@pytest.mark.parametrize("kind", ["line noise", "overlap", "a faint party", "stereo microphone", "spaced"])
def test_a_channel_without_crosstalk_is_left_as_it_is(write, kind):
    stereo = rounded(np.stack((CALLS | ONE_SOUND)[kind], axis=1))
    for channel in (1, 2):
        assert (32768 * read_audio(write(stereo), rate=RATE, channel=channel) == stereo[:, channel - 1]).all()
