"""Who speaks when, on synthetic speech unless a test says so."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf
import soxr
from praatio import textgrid

from voxflow import Recognizer, Turn, VoxflowError
from voxflow.labels.marks import read_marks
from voxflow.recognizer.transcripts import Timeline

SCRIPT = [(0, 4), (5, 3), (1, 1.25), (6, 3), (5, 2.5), (0, 3)]
"""Voices and their seconds."""


def talk(say, voice, seconds):
    """Without the pauses between sentences."""
    return np.concatenate([say(voice, k)[4000:-4000] for k in range(3, 10)])[: round(seconds * 16000)]


@pytest.fixture
def meeting(say):
    return np.concatenate([talk(say, *own) for own in SCRIPT])


def test_short_turns_are_found_and_strangers_are_told_apart(household, meeting):
    turns = household.timeline(meeting, rate=16000)
    assert [own.label for own in turns] == ["ann", "unknown 1", "bob", "unknown 2", "unknown 1", "ann"]
    assert [own.speaker for own in turns] == ["ann", None, "bob", None, None, "ann"]
    assert [own.end_s for own in turns] == pytest.approx(np.cumsum([own for _, own in SCRIPT]), abs=0.3)
    assert min(own.score for own in turns if own.speaker) > max(own.score for own in turns if own.stranger)


def test_pauses_and_noise_get_no_turn(household, say):
    noise = np.random.default_rng(0).normal(0, 0.05, 80_000)
    samples = np.concatenate([np.zeros(48_000), talk(say, 0, 3), np.zeros(64_000), noise])
    (turn,) = household.timeline(samples, rate=16000)
    assert (turn.start_s, turn.end_s, turn.speaker) == (3, 6, "ann")
    assert household.timeline(noise[:10], rate=16000) == []


@pytest.mark.parametrize(
    "recipe", ["neural", {"model": {"kind": "map", "components": 8}}], ids=["neural", "map"]
)
def test_a_stream_gives_the_files_turns_as_they_end(household, meeting, recipe):
    household.retrain(recipe)
    household.false_accept = 0.05 if recipe == "neural" else 1
    whole = (np.append(meeting, meeting[:64_000]) * 32767).astype("<i2")
    expected, stream, found = household.timeline(whole, rate=16000), household.stream(16000), []
    data = whole.tobytes()
    for start in range(0, len(data), 3333):
        ended = stream.feed(data[start : start + 3333])
        assert all(start / 32000 - own.end_s < 7 for own in ended)
        found += ended
    assert len(found) >= 2
    # A file's samples are rounded to 24 bits after resampling, and a stream's are not.
    assert found + stream.close() == [
        replace(own, score=pytest.approx(own.score, abs=1e-3)) for own in expected
    ]
    with pytest.raises(VoxflowError, match="closed"):
        stream.feed(b"")


def test_a_stream_takes_any_rate_and_refuses_what_is_no_chunk(household, meeting):
    stream = household.stream(44100)
    for chunk, message in [(np.zeros((9, 2)), "one channel"), ([1, 2], "int64"), (np.full(3, np.nan), "NaN")]:
        with pytest.raises(VoxflowError, match=message):
            stream.feed(chunk)
    chunks = np.array_split(soxr.resample(meeting, 16000, 44100), 40)
    turns = [turn for chunk in chunks for turn in stream.feed(chunk)] + stream.close()
    assert [own.label for own in turns] == [own.label for own in household.timeline(meeting, rate=16000)]
    with pytest.raises(VoxflowError, match="sample rate is 16 Hz"):
        household.stream(16)


def test_memory_does_not_grow_with_the_recording(household, say, tmp_path):
    def peak(repeats):
        sf.write(tmp_path / "long.wav", np.tile(talk(say, 0, 10), repeats), 16000)
        tracemalloc.start()
        assert [own.label for own in household.timeline(tmp_path / "long.wav")] == ["ann"]
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    household.prepare()
    assert peak(12) < 1.2 * peak(3)


def test_each_channel_of_a_call_has_its_own_turns(household, say):
    first, second, silence = talk(say, 5, 3), talk(say, 6, 3), np.zeros(48_000)
    call = np.column_stack(
        [np.concatenate([first, silence, silence]), np.concatenate([silence, second, talk(say, 0, 3)])]
    )
    found = household.timelines(call, rate=16000)
    labels = {channel: [own.label for own in turns] for channel, turns in found.channels.items()}
    assert (labels, found.duration_s) == ({1: ["unknown 1"], 2: ["unknown 2", "ann"]}, 9)


def test_other_programs_read_the_formats_and_names_stay_text(tmp_path):
    odd = 'Zoë "Z" <b>'
    found = Timeline(
        {1: [Turn(0.25, 2, odd, 0.5), Turn(3600, 3601.5, None, 0.1, 1)], 2: [Turn(1, 3, "unknown 1", 0.75)]},
        4000,
    )
    for name in ("rttm", "audacity", "textgrid"):
        (tmp_path / name).write_text(found.text(name, recording="my call"), encoding="utf-8")
    assert read_marks(tmp_path / "rttm") == [
        (0.25, 2, 'Zoë_"Z"_<b>', "my_call", "1"),
        (3600, 3601.5, "unknown_1", "my_call", "1"),
        (1, 3, "'unknown_1'", "my_call", "2"),
    ]
    assert read_marks(tmp_path / "audacity")[:2] == [(0.25, 2, odd, "", "1"), (1, 3, "'unknown 1'", "", "2")]
    grid = textgrid.openTextgrid(tmp_path / "textgrid", includeEmptyIntervals=False)
    assert [tuple(own) for own in grid.tiers[0].entries] == [(0.25, 2, odd), (3600, 3601.5, "unknown 1")]
    assert (len(grid.tiers), grid.maxTimestamp) == (2, 4000)
    assert found.text("srt").startswith(
        '1\n00:00:00,250 --> 00:00:02,000\nZoë "Z" &lt;b&gt; (channel 1)\n\n2\n'
    )
    assert "01:00:00,000 --> 01:00:01,500" in found.text("srt")


def rttm(*turns, recording="talk", channel=1):
    return "".join(
        f"SPEAKER {recording} {channel} {a} {b - a} <NA> <NA> {name} <NA> <NA>\n" for a, b, name in turns
    )


TURNS = [(0, 5, "ann"), (4, 7, "di"), (7, 7.5, "brief"), (8.25, 11.25, "unknown_2"), (11.25, 13.75, "di")]


@pytest.mark.parametrize(
    "text",
    [
        rttm(*TURNS),
        ";; a comment\nSPKR-INFO talk 1 <NA> <NA> <NA> unknown ann <NA>\n"
        + rttm(*TURNS)
        + rttm((0, 9, "cy"), recording="other"),
        "".join(f"{a:.6f}\t{b:.6f}\t{name}\n\\\t100.0\t200.0\n" for a, b, name in TURNS).replace(".", ","),
    ],
    ids=["RTTM", "RTTM of several recordings", "Audacity"],
)
def test_marked_stretches_are_enrolled_where_one_person_talks(published, say, meeting, tmp_path, text):
    sf.write(tmp_path / "talk.wav", meeting, 16000)
    (tmp_path / "marks").write_text(text, encoding="utf-16", newline="\r\n")
    recognizer = Recognizer("neural")
    notes = recognizer.enroll_marked(tmp_path / "talk.wav", tmp_path / "marks")
    assert recognizer.speakers == {"ann": 4, "di": 4.5}
    assert "brief" in notes[0] and "unknown_2" in notes[1]
    assert [recognizer.identify(say(voice, 0), rate=16000).speaker for voice in (0, 5, 6)] == [
        "ann",
        "di",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rttm((0, 400, "ann")), "the audio ends at 16.8 s"),
        (rttm((0, 4, "Ann Marie Lee")), "line 1: an RTTM line"),
        (rttm((0, 4, "ann"), recording="a") + rttm((0, 4, "bob"), recording="b"), "none is named"),
        ("4.0\t2.0\tann\n", "line 1: a stretch cannot run backwards"),
        ("#VALUE!\t3.0\tann\n", "'#VALUE!' is not a time"),
        ("1.0\t3.0\t\n", "marks no stretch with a name"),
        ("She had your dark suit\n", "is not a time"),
        (rttm((0, 4, "ann"), (0, 4, "bob")), "nobody with a name talks alone"),
    ],
)
def test_marks_that_do_not_fit_are_refused(meeting, tmp_path, text, message):
    (tmp_path / "marks").write_text(text)
    with pytest.raises(VoxflowError, match=message):
        Recognizer("classic").enroll_marked(meeting, tmp_path / "marks", rate=16000)


def test_marks_of_a_call_take_each_speaker_from_their_channel(published, say, tmp_path):
    first, second, silence = talk(say, 0, 4), talk(say, 1, 4), np.zeros(48_000)
    (tmp_path / "marks").write_text(rttm((0, 4, "ann")) + rttm((3, 7, "bob"), channel=2))
    recognizer, call = (
        Recognizer("neural"),
        np.column_stack([np.append(first, silence), np.append(silence, second)]),
    )
    recognizer.enroll_marked(call, tmp_path / "marks", rate=16000)
    assert recognizer.speakers == {"ann": 4, "bob": 4}
    assert recognizer.identify(say(1, 0), rate=16000).speaker == "bob"


@pytest.mark.parametrize("form", ["rttm", "audacity"])
def test_a_calls_own_timeline_enrolls_under_the_names_of_the_bank(household, say, tmp_path, form):
    household.rename("ann", "ann lee")
    call = np.zeros((160_000, 2))
    call[:64_000, 0], call[48_000:112_000, 1] = talk(say, 0, 4), talk(say, 5, 4)
    call[112_000:, 1] = talk(say, 6, 3)
    turns = {1: [Turn(0, 4, "ann lee")], 2: [Turn(3, 7, None, stranger=1), Turn(7, 10, "Unknown")]}
    (tmp_path / "marks").write_text(Timeline(turns, 10).text(form))
    before = household.speakers
    household.enroll_marked(call, tmp_path / "marks", rate=16000)
    assert household.speakers == pytest.approx(before | {"ann lee": before["ann lee"] + 4})


def test_a_real_meeting(corpora, real_encoder):
    recognizer, folder = Recognizer("neural"), corpora / "meetings"
    recognizer.enroll_marked(folder / "trn09.flac", folder / "trn09.rttm")
    samples = sf.read(folder / "trn06.flac", start=11 * 16000, stop=18 * 16000)[0]
    assert [own.label for own in recognizer.timeline(samples, rate=16000)] == ["unknown 1", "FEE083"]


def test_real_strangers_are_told_apart_without_an_encoder(people):
    member, woman, man = (people[own] for own in ("dr3-madc0", "dr1-fvmh0", "dr1-mcpm0"))
    recognizer = Recognizer({"model": {"kind": "gmm", "components": 2}}, false_accept=0.005)
    recognizer.enroll("ann", member[:5])
    parts = [np.concatenate([sf.read(file)[0] for file in own]) for own in (woman[:3], man[:3], woman[3:5])]
    turns = recognizer.timeline(np.concatenate(parts), rate=16000)
    assert [own.label for own in turns] == ["unknown 1", "unknown 2", "unknown 1"]
    assert [own.end_s for own in turns] == pytest.approx(np.cumsum([*map(len, parts)]) / 16000, abs=1.5)


def test_a_real_stranger_is_not_joined_to_a_like_voice_before_or_after_them(people):
    recognizer = Recognizer("classic")
    for name in ("dr1-fvmh0", "dr2-faem0", "dr3-falk0", "dr4-falr0"):
        recognizer.enroll(name, people[name][2:6])
    stranger = people["dr6-fapb0"][2:5]
    for files, speakers in [
        ((stranger, people["dr2-faem0"][6:9]), [None, "dr2-faem0"]),
        ((people["dr1-fvmh0"][6:9], stranger), ["dr1-fvmh0", None]),
    ]:
        first, second = (np.concatenate([sf.read(file)[0] for file in own]) for own in files)
        turns = recognizer.timeline(np.concatenate([first, second]), rate=16000)[-2:]
        assert [own.speaker for own in turns] == speakers
        assert turns[1].start_s == pytest.approx(len(first) / 16000, abs=0.5)
