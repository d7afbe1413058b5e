"""Audio that is on both sides of a split."""

import math
from collections.abc import Sequence

from voxflow.base.errors import VoxflowError
from voxflow.corpus.clips import Clip
from voxflow.evaluation.splits import Division


def _track(clip: Clip) -> tuple[object, ...]:
    return clip.speaker, clip.utterance.path, clip.utterance.channel


def _overlap(a: Clip, b: Clip) -> bool:
    (start_a, end_a), (start_b, end_b) = (clip.span_s or (0, math.inf) for clip in (a, b))
    return min(end_a, end_b) - max(start_a, start_b) > 0.05


def _same_audio(a: Clip, b: Clip) -> bool:
    """Of two clips with one uncut digest: cuts that differ come from one split, and so lie apart."""
    return a.digest == b.digest or a.offset_s is None or b.offset_s is None


def share_audio(a: Clip, b: Clip) -> bool:
    """Whether two clips are one, overlap in a file, or are copies in any form."""
    grouped = a.copy_group is not None and a.copy_group == b.copy_group
    copies = _same_audio(a, b) if a.uncut_digest == b.uncut_digest else grouped
    return copies or (_track(a) == _track(b) and _overlap(a, b))


def shared_pairs(first: Sequence[Clip], second: Sequence[Clip]) -> list[tuple[Clip, Clip]]:
    """Every clip of the first with every clip of the second that shares audio with it."""

    def marks(clip: Clip) -> list[object]:
        return [own for own in (clip.uncut_digest, _track(clip), clip.copy_group) if own is not None]

    holders: dict[object, list[Clip]] = {}
    for clip in first:
        for mark in marks(clip):
            holders.setdefault(mark, []).append(clip)
    near = ((a, b) for b in second for mark in marks(b) for a in holders.get(mark, ()))
    return [*dict.fromkeys(pair for pair in near if share_audio(*pair))]


def refuse_leaks(division: Division) -> None:
    """Stop when the same audio, in any form or by overlapping stretches of a file, is on both sides."""
    train, test = ([clip for roles in division.values() for clip in roles[side]] for side in (0, 1))
    twins: dict[Clip, Clip] = {}
    for twin, clip in shared_pairs(train, test):
        if twin is clip:
            raise VoxflowError(
                f"{clip.utterance.path} fits both `train` and `test` of the split. Narrow one of them, or "
                "give only one: the other then takes the remaining files."
            )
        twins.setdefault(clip, twin)
    leaks = [
        f"  {twin.utterance.path} (training) and {clip.utterance.path} (test)" for clip, twin in twins.items()
    ]
    if leaks:
        more = [f"  and {len(leaks) - 20:,} more pairs"] if len(leaks) > 20 else []
        raise VoxflowError(
            "\n".join(["the same audio is on both sides of the split:", *leaks[:20], *more])
            + "\nA copy may be louder, compressed, resampled, cut, or at another speed or pitch. Remove it, "
            "or give both the same role in a manifest. Without roles, `split: auto` keeps a speaker's copies "
            "on one side."
        )
