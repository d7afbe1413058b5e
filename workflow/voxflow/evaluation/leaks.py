"""Audio that is on both sides of a split."""

import math
from collections.abc import Sequence
from itertools import chain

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
    if a.uncut_digest == b.uncut_digest:
        return _same_audio(a, b)
    copies = a.copy_group is not None and a.copy_group == b.copy_group
    return copies or (_track(a) == _track(b) and _overlap(a, b))


def shared_pairs(first: Sequence[Clip], second: Sequence[Clip]) -> list[tuple[Clip, Clip]]:
    """Every clip of the first with every clip of the second that shares audio with it."""

    def marks(clip: Clip) -> list[object]:
        return [own for own in (_track(clip), clip.uncut_digest, clip.copy_group) if own is not None]

    holders: dict[object, list[Clip]] = {}
    for clip in first:
        for mark in marks(clip):
            holders.setdefault(mark, []).append(clip)
    near = dict.fromkeys((a, b) for b in second for mark in marks(b) for a in holders.get(mark, ()))
    return [pair for pair in near if share_audio(*pair)]


def refuse_leaks(division: Division) -> None:
    """Stop when the same audio, in any form or by overlapping stretches of a file, is on both sides."""
    by_content: dict[str, list[Clip]] = {}
    by_file: dict[tuple[object, ...], list[Clip]] = {}
    by_group: dict[int | None, list[Clip]] = {}
    for roles in division.values():
        for clip in roles.train:
            by_content.setdefault(clip.uncut_digest, []).append(clip)
            by_group.setdefault(clip.copy_group, []).append(clip)
            by_file.setdefault(_track(clip), []).append(clip)
    by_group.pop(None, None)
    leaks = []
    for clip in (clip for roles in division.values() for clip in roles.test):
        overlapping = (c for c in by_file.get(_track(clip), ()) if _overlap(c, clip))
        copies = [c for c in by_content.get(clip.uncut_digest, ()) if _same_audio(c, clip)]
        if clip in copies:
            raise VoxflowError(
                f"{clip.utterance.path} fits both `train` and `test` of the split. Narrow one of them, or "
                "give only one: the other then takes the remaining files."
            )
        altered = (c for c in by_group.get(clip.copy_group, ()) if c.uncut_digest != clip.uncut_digest)
        twin = next(chain(copies, overlapping, altered), None)
        if twin:
            leaks.append(f"  {twin.utterance.path} (training) and {clip.utterance.path} (test)")
    if leaks:
        more = [f"  and {len(leaks) - 20:,} more pairs"] if len(leaks) > 20 else []
        raise VoxflowError(
            "\n".join(["the same audio is on both sides of the split:", *leaks[:20], *more])
            + "\nA copy may be louder, compressed, resampled, cut, or at another speed or pitch. Remove it, "
            "or give both the same role in a manifest. Without roles, `split: auto` keeps a speaker's copies "
            "on one side."
        )
