"""Enrolment audio from a recording in which a file marks who speaks when."""

import os
from collections.abc import Collection
from pathlib import Path

import numpy as np

from voxflow.audio import talker_channels
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.corpus.notes import listed
from voxflow.features import speech
from voxflow.labels.marks import Mark, read_marks, solo_stretches
from voxflow.recognizer.answers import stands_for_a_stranger
from voxflow.recognizer.enrolment import LEAST_SPEAKER_S, speaker_name
from voxflow.recognizer.recordings import Recording, recording_of
from voxflow.recognizer.sound import Audio, Location, name_of, readable
from voxflow.recognizer.transcripts import rttm_word

_LEAST_STRETCH_S, _JUDGED_S, _OVERSHOOT_S = 0.25, 1.5, 0.5


def _marks_of(audio: Audio, path: Location, known: Collection[str]) -> list[Mark]:
    """An RTTM file may cover many recordings, and spells a `known` name with `_` for each space."""
    marks, stem = read_marks(path), Path(name_of(audio)).stem
    names = list(dict.fromkeys(own.recording for own in marks))
    own = [mark for mark in marks if len(names) == 1 or mark.recording in (stem, rttm_word(stem))]
    if not own:
        raise VoxflowError(
            f"{path} marks {len(names)} recordings, such as `{names[0]}`, and none is named `{stem}`. "
            "Give the audio file the name that its lines have."
        )
    spelt = {rttm_word(name): name for name in known} | {name: name for name in known}
    return [mark._replace(speaker=spelt.get(name := speaker_name(mark.speaker), name)) for mark in own]


def _speech_in(whole: Recording, spans_s: list[tuple[float, float]]) -> list[Recording]:
    """These stretches as one recording, if they hold enough. People also mark breaths and laughter."""
    samples = whole.samples(speech.RATE)

    def heard(start_s: float, end_s: float) -> Float32:
        return samples[round(start_s * speech.RATE) : round(end_s * speech.RATE)]

    long = (own for own in spans_s if own[1] - own[0] >= _LEAST_STRETCH_S)
    spoken = [own for own in long if own[1] - own[0] < _JUDGED_S or speech.has_speech(heard(*own))]
    joined = np.concatenate([samples[:0], *(heard(*own) for own in spoken)])
    enough = len(joined) >= LEAST_SPEAKER_S * speech.RATE and speech.has_speech(joined)
    return [whole.excerpt(spoken)] if enough else []


def marked_audio(
    audio: Audio,
    path: Location,
    *,
    rate: int | None,
    channel: int | None,
    most_rate: int | None,
    known: Collection[str],
) -> tuple[dict[str, list[Recording]], list[str]]:
    """By speaker, what they say while nobody else does; and notes on who is left out."""
    marks, found = _marks_of(audio, path, known), dict[str, list[Recording]]()
    with readable(audio, rate) as source:
        sides = sorted({own.channel for own in marks})
        by_channel: dict[int | None, list[Mark]] = {channel: marks}
        if len(sides) > 1 and set(sides) <= set(map(str, talker_channels(source, rate=rate))):
            chosen = (int(side) for side in sides if channel in (None, int(side)))
            by_channel = {side: [own for own in marks if own.channel == str(side)] for side in chosen}
        for side, own in by_channel.items():
            whole = recording_of(source, rate=rate, channel=side, most_rate=most_rate)
            if (end_s := max(mark.end_s for mark in own)) > whole.duration_s + _OVERSHOOT_S:
                raise VoxflowError(
                    f"{os.fspath(path)} marks speech until {end_s:g} s, and the audio ends at "
                    f"{whole.duration_s:.1f} s. Check that they belong together, with times in seconds."
                )
            for speaker, spans_s in solo_stretches(own).items():
                found.setdefault(speaker, []).extend(_speech_in(whole, spans_s))
    named = {mark.speaker for own in by_channel.values() for mark in own}
    strangers = {name for name in named if stands_for_a_stranger(name.casefold())}
    found = {name: own for name, own in found.items() if own and name not in strangers}
    theirs, ours = marks[0].recording, Path(name_of(audio)).stem
    other = theirs and ours and theirs not in (ours, rttm_word(ours))
    return found, [
        *([f"The marks name the recording `{theirs}`, and are used for `{ours}`."] if other else []),
        *listed(
            f"Left out speakers who talk alone for under {LEAST_SPEAKER_S} s",
            named - strangers - found.keys(),
        ),
        *listed("Left out labels that stand for strangers", strangers),
    ]
