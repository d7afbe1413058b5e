"""One test speaker's trials at every segment length, in one pass over the frames."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.config.system import System
from voxflow.system.decisions import decide
from voxflow.system.trained import Streams, SystemScorer
from voxflow.system.windows import SlidingWindows

TRIAL = np.dtype([("file", "<i4"), ("decision", "<i4"), ("rank", "<i4")])
"""The file that a trial ends in (the first, for `joined`), the winner (-1 for none), and the true speaker's
rank (0 for none)."""
MOST_IMPOSTORS = 1000


class Trials(NamedTuple):
    decisions: dict[str, NDArray[Any]]
    """By segment: (trials,) of `TRIAL`."""
    scores: dict[str, Float32]
    """For `file` and `joined`: (trials, 2 + impostors) with the true speaker's score, the best other's,
    then an even sample of the others'. NaN where there is no score."""


def _records(files: int | Ints, winners: Ints, ranks: Ints) -> NDArray[Any]:
    records = np.empty(len(winners), TRIAL)
    records["file"], records["decision"], records["rank"] = files, winners, ranks
    return records


def _whole_trials(
    scorer: SystemScorer, sums: Float64, frames: Ints, *, truth: int | None
) -> tuple[NDArray[Any], Float32]:
    scores = scorer.normalized(sums / np.maximum(frames, 1))
    winners, ranks = decide(scores, truth=truth)
    others = scores if truth is None else np.delete(scores, truth, axis=0)
    sample = np.linspace(0, len(others) - 1, min(scorer.speakers - 1, MOST_IMPOSTORS)).round().astype(int)
    own = np.full(len(frames), np.nan) if truth is None else scores[truth]
    kept = np.vstack([own, others.max(axis=0, initial=-np.inf), others[sample]]).T.astype(np.float32)
    empty = frames == 0  # Still a trial, and a miss: nobody wins on no evidence.
    winners[empty], ranks[empty], kept[empty] = -1, 0, np.nan
    return _records(np.arange(len(frames)), winners, ranks), kept


def run_trials(
    scorer: SystemScorer, files: Sequence[Streams], *, truth: int | None, segments: Sequence[str], join: bool
) -> Trials:
    """`truth` is the speaker's row in the scorer; one without a model has none and misses every trial."""
    seconds = [segment for segment in segments if segment not in ("file", "joined")]
    lengths = [scorer.system.frames_in(float(segment)) for segment in seconds]
    found = [[np.empty(0, TRIAL)] for _ in seconds]
    sums = np.zeros((scorer.rows, len(files)))
    for number, (environment, frames) in enumerate(map(scorer.place, files)):
        if number == 0 or not join:
            windows = SlidingWindows(speakers=scorer.rows, lengths=lengths)
        for batch in scorer.frame_scores(frames, environment=environment):
            sums[:, number] += batch.sum(axis=1, dtype=np.float64)
            for k, block in windows.add(batch) if lengths else ():
                found[k].append(
                    _records(number, *decide(scorer.ranking(block, frames=lengths[k]), truth=truth))
                )

    trials = Trials({segment: np.concatenate(own) for segment, own in zip(seconds, found, strict=True)}, {})
    counts = np.array([len(frames[0]) for frames in files])
    wholes = {"file": (sums, counts), "joined": (sums.sum(axis=1, keepdims=True), counts.sum(keepdims=True))}
    for segment in wholes.keys() & segments:
        trials.decisions[segment], trials.scores[segment] = _whole_trials(
            scorer, *wholes[segment], truth=truth
        )
    return trials


def unscored_trials(
    system: System, files: Sequence[Streams], *, segments: Sequence[str], join: bool
) -> Trials:
    """The same trials where nobody has a model: all of them misses."""
    counts = np.array([len(frames[0]) for frames in files])
    trials = Trials({}, {})
    for segment in segments:
        if segment in ("file", "joined"):
            ends = np.arange(len(files) if segment == "file" else 1)
            trials.scores[segment] = np.full((len(ends), 2), np.nan, np.float32)
        else:
            spare = np.maximum(
                (np.cumsum(counts) if join else counts) - system.frames_in(float(segment)) + 1, 0
            )
            ends = np.repeat(np.arange(len(files)), np.diff(spare, prepend=0) if join else spare)
        trials.decisions[segment] = _records(ends, np.full(len(ends), -1), np.zeros(len(ends), int))
    return trials
