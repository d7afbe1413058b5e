"""Finding what is somebody else's among one speaker's recordings."""

from collections.abc import Iterator

import numpy as np

from voxflow.base.arrays import Float64, Ints
from voxflow.models.vectors import unit
from voxflow.recognizer.answers import Doubt
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.voiceprints import Ear, Windows, counted

_GROSS_SHARE = 0.55
_REMEDY = "Listen, and leave out what is somebody else's."


def _lined_up(embeddings: Float64) -> Ints:
    """The rows in order along the direction in which they differ most, so that two voices fall apart."""
    centred = embeddings - embeddings.mean(axis=0)
    return np.argsort(np.linalg.eigh(centred @ centred.T)[1][:, -1])


def _second_voice(ear: Ear, windows: Float64, everything: Float64) -> float:
    """Under 1 if some of a recording's windows are too unlike the rest of the speaker's."""
    prints = np.column_stack([windows[_lined_up(windows)], np.ones(len(windows))])
    parts = np.vstack([prints.cumsum(axis=0)[:-1], prints[::-1].cumsum(axis=0)[:-1]])
    return float(ear.mixed_share(parts, recording=prints.sum(axis=0), everything=everything).min(initial=1))


def _called(recording: Recording) -> str:
    return recording.name or f"An array of {recording.duration_s:.1f} s"


def _group_doubts(ear: Ear, speaker: str, heard: Windows, known: Float64) -> Iterator[Doubt]:
    """Several recordings of another person vouch for each other, so they are also judged together."""
    prints = np.array([*map(counted, heard.values()), *([known] if known[-1] else [])])
    if len(prints) < 3:
        return
    order = _lined_up(unit(prints[:, :-1]))
    parts = prints[order].cumsum(axis=0)[:-1]
    shares = ear.group_share(parts, prints.sum(axis=0) - parts)
    if shares[cut := int(shares.argmin())] >= 1:
        return
    sides = sorted(order[: cut + 1].tolist()), sorted(order[cut + 1 :].tolist())
    odd = min(sides, key=lambda rows: (len(heard) in rows, len(rows)))  # Never the side of the known audio.
    names = [_called(own) for row, own in enumerate(heard) if row in odd]
    yield Doubt(
        f"These do not sound like the other recordings of `{speaker}`: {', '.join(names)}. {_REMEDY}",
        bool(shares[cut] < _GROSS_SHARE),
    )


def wrong_voices(ear: Ear, speaker: str, heard: Windows, known: Float64) -> Iterator[Doubt]:
    """Of new recordings, beside the voiceprint of the `known` ones.

    The worst recording is set aside first, so that it casts no doubt on the others.
    """
    left = {recording: windows for recording, windows in heard.items() if len(windows)}
    while left:
        prints = {own: counted(windows) for own, windows in left.items()}
        everything = known + sum(prints.values())
        mixed = {own: _second_voice(ear, windows, everything) for own, windows in left.items()}
        other = {own: float(ear.recording_share(whole, everything - whole)) for own, whole in prints.items()}
        worst = min(left, key=lambda own: min(mixed[own], other[own]))
        if (share := min(mixed[worst], other[worst])) >= 1:
            yield from _group_doubts(ear, speaker, left, known)
            return
        windows, name = left.pop(worst), _called(worst)
        if _second_voice(ear, windows, prints[worst]) < 1 or other[worst] >= 1:
            text = (
                f"{name} seems to hold two voices, and is given for `{speaker}`. Cut it, or mark who speaks "
                "when and give that with --marks."
            )
        else:
            rest = [own.name for own in left if own.name] if len(left) == 1 and not known[-1] else []
            text = (
                f"{name} does not sound like {rest[0] if rest else 'the other recordings'} of `{speaker}`. "
                f"{_REMEDY}"
            )
        yield Doubt(text, share < _GROSS_SHARE)
