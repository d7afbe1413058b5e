"""Trials among a background's own speakers, whose scores calibrate a system."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np

from voxflow.config.degradation import Degradation
from voxflow.corpus.clips import Clip
from voxflow.evaluation.leaks import share_audio
from voxflow.evaluation.pairs import Pairs, full_name

MOST_SPEAKERS = 60
"""In each half of the background."""
_MODELS, _TESTS = 3, 5
"""Of each speaker."""
ANOTHER_SESSION = Degradation(
    rt60_s=0.4, rt60_spread_s=0.3, direct_db=3, equalizer_db=5, noise="pink", snr_db=22, snr_spread_db=10
)
"""Stands in for the other room and microphone that a background of single sessions lacks."""


def has_sessions(clips: Iterable[Clip]) -> bool:
    """Whether some speaker was recorded in more than one."""
    sessions = {(clip.speaker, clip.field("session")) for clip in clips}
    return len(sessions) > len({speaker for speaker, _ in sessions})


def _by_turns(clips: Sequence[Clip]) -> list[Clip]:
    """One from each session in turn."""
    sessions: dict[str, list[Clip]] = {}
    for clip in clips:
        sessions.setdefault(clip.field("session"), []).append(clip)
    return [clip for clip in chain(*zip_longest(*sessions.values())) if clip]


def _sides(clips: list[Clip], *, several: bool) -> Iterator[tuple[str, list[Clip]]]:
    if several:
        session = clips[0].field("session")
        own = [clip for clip in clips if clip.field("session") == session]
        yield clips[0].speaker, own if len(own) < len(clips) else own[: max(1, len(own) // 2)]
    else:
        yield from ((full_name(clip), [clip]) for clip in clips[:_MODELS])


def rehearsal(speakers: Mapping[str, Sequence[Clip]], *, several: bool) -> Pairs | None:
    """Every model against every test, of an even sample. None without trials of both kinds.

    A model has one recording, or `several`. A speaker with more than one session is tested across them.
    """
    sides: dict[str, list[Clip]] = {}
    tests: list[Clip] = []
    for clips in [*map(_by_turns, [*speakers.values()][:: -(-len(speakers) // MOST_SPEAKERS) or 1])]:
        own = dict(_sides(clips, several=several))
        sides |= own
        tests += [clip for clip in clips if not (several and clip in own[clip.speaker])][:_TESTS]
    sessions = {name: len({clip.field("session") for clip in own}) for name, own in speakers.items()}

    def fair(side: list[Clip], test: Clip) -> bool:
        same_session = side[0].speaker == test.speaker and side[0].field("session") == test.field("session")
        return not (same_session and sessions[test.speaker] > 1) and not any(
            share_audio(c, test) for c in side
        )

    trials = [
        (row, column, side[0].speaker == test.speaker)
        for row, side in enumerate(sides.values())
        for column, test in enumerate(tests)
        if fair(side, test)
    ]
    if len({same for *_, same in trials}) < 2:
        return None
    return Pairs.in_order(sides, tests, *np.array(trials, np.int32).T)
