"""One test speaker's trials at every segment length, in one pass over the recordings."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxflow.base.arrays import Bools, Float32, Float64, Ints
from voxflow.config.segment import FILE, Segment
from voxflow.config.system import System
from voxflow.features.windows import STEP_S, Extent, common_step, sliding_windows
from voxflow.system.decisions import decide
from voxflow.system.trained import Heard, TrainedSystem

TRIAL = np.dtype([("file", "<i4"), ("decision", "<i4"), ("rank", "<i4")])
"""The file that a trial ends in (the first, for `joined`), the winner (-1 for none), and the true speaker's
rank (0 for none)."""
MOST_IMPOSTORS = 1000
_APART_S = 1
"""A speaker's recordings lie on one time line, this far apart, so that no window strays into the next."""
_BLOCK_SCORES, _LEAST_BLOCK = 1 << 18, 128


class Trials(NamedTuple):
    decisions: NDArray[Any]
    """(trials,) of `TRIAL`."""
    scores: Float32
    """For `file` and `joined`: (trials, 2 + impostors) with the true speaker's score, the best other's,
    then an even sample of the others'. NaN where there is no score."""
    common: Bools
    """(trials,): which of them a system with an encoder takes too."""


class _TimeLine:
    def __init__(self, recordings: Sequence[Heard], extents: Sequence[Extent]) -> None:
        self.recordings, self._extents = recordings, extents
        self.starts_s = np.cumsum([0, *(own.duration_s + _APART_S for own in extents)])

    def owners(self, times_s: Float64 | float) -> Ints:
        return self.starts_s.searchsorted(times_s + _APART_S / 2) - 1

    def spans(self, segment: Segment, system: System, *, join: bool) -> tuple[Float64, Bools]:
        """The trials that the system takes, and which of them are common to all systems."""
        if segment.whole:
            spans_s = np.column_stack([self.starts_s[:-1], self.starts_s[1:] - 0.6 * _APART_S])
            spans_s = spans_s if segment == FILE else np.array([[0, spans_s[-1, 1]]])
            return spans_s, np.ones(len(spans_s), bool)
        if not system.takes_windows:
            return np.empty((0, 2)), np.empty(0, bool)
        if (counted := system.counted_stream) is None:
            centres_s, step_s = [own.steps_s() for own in self._extents], STEP_S
        else:
            streams = [own.streams[counted] for own in self.recordings]
            centres_s, step_s = [own.centres_s for own in streams], streams[0].hop_s
        runs = [own + start_s for own, start_s in zip(centres_s, self.starts_s, strict=False)]
        runs = [np.concatenate(runs)] if join else runs
        each = [sliding_windows(run, step_s=step_s, seconds=segment.seconds) for run in runs]
        spans_s, every = np.concatenate(each), common_step(segment.seconds, step_s=step_s)
        if counted is None:  # They lie on a grid from each recording's start, and hold no digital silence.
            steps = np.round((spans_s - self.starts_s[self.owners(spans_s[:, :1])]) / step_s).astype(int)
            common = (steps[:, 0] % every == 0) & (np.diff(steps)[:, 0] < segment.seconds / step_s + 1)
        else:
            common = np.concatenate([np.arange(len(own)) % every == 0 for own in each])
        return (spans_s[common], common[common]) if system.embeds else (spans_s, common)

    def evidence(self, trained: TrainedSystem, blocks: Sequence[Float64]) -> Iterator[tuple[Float64, Bools]]:
        """A span over several recordings takes the mean of its parts, weighted by their frames."""
        touched = [range(self.owners(own.min()), self.owners(own.max()) + 1) for own in blocks]
        own_blocks: list[list[Float64]] = [[] for _ in self.recordings]
        for spans_s, numbers in zip(blocks, touched, strict=True):
            for k in numbers:
                own_blocks[k].append(spans_s - self.starts_s[k])
        found = [*map(trained.evidence, self.recordings, own_blocks, strict=True)]
        for first, *others in touched:
            scores, frames = next(found[first])
            for part, count in (next(found[k]) for k in others):
                frames = frames + count
                scores = scores + (part - scores) * (count / np.maximum(frames, 1))
            yield scores, frames > 0


def impostor_rows(speakers: int, *, truth: int | None, count: int) -> Ints:
    """The even sample of other speakers whose scores a whole trial keeps."""
    others = np.arange(speakers) if truth is None else np.delete(np.arange(speakers), truth)
    return others[np.linspace(0, len(others) - 1, count).round().astype(int)]


def _kept_scores(scores: Float64, *, truth: int | None, impostors: int) -> Float64:
    others = scores if truth is None else np.delete(scores, truth, axis=0)
    sample = impostor_rows(len(scores), truth=truth, count=impostors)
    own = np.full(scores.shape[1], np.nan) if truth is None else scores[truth]
    return np.vstack([own, others.max(axis=0, initial=-np.inf), scores[sample]]).T


def _blocks(ends_s: Float64, groups: Ints, *, speakers: int) -> list[Ints]:
    """Trials' numbers by their ends, in blocks whose scores take little memory. No block mixes groups."""
    order, size = np.lexsort((ends_s, groups)), max(_LEAST_BLOCK, _BLOCK_SCORES // speakers)
    runs = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    return [run[first : first + size] for run in runs for first in range(0, len(run), size)]


def run_trials(
    trained: TrainedSystem,
    recordings: Sequence[Heard],
    extents: Sequence[Extent],
    *,
    truth: int | None,
    segments: Sequence[Segment],
    join: bool,
    stranger: bool = False,
) -> dict[Segment, Trials]:
    """`truth` is the speaker's row in `trained`; one without a model has none and misses every trial.

    A `stranger` is an impostor to every model.
    """
    line, speakers = _TimeLine(recordings, extents), len(trained.speakers)
    segments = sorted(segments, key=lambda segment: not segment.whole)
    each, common = zip(*(line.spans(own, trained.system, join=join) for own in segments), strict=True)
    spans_s, edges = np.concatenate(each), np.cumsum([0, *map(len, each)])
    records, ends_in = np.zeros(len(spans_s), TRIAL), line.owners(spans_s[:, 1])
    records["file"], records["decision"] = ends_in, -1  # Nobody wins on no evidence: the trial is a miss.
    wholes = edges[sum(segment.whole for segment in segments)]
    records["file"][:wholes] = line.owners(spans_s[:wholes, 0])
    impostors = min(speakers if stranger else max(speakers - 1, 0), MOST_IMPOSTORS)
    kept = np.full((wholes, 2 + impostors), np.nan, np.float32)

    # A trial over all recordings comes last and alone, or it would draw each of them into a large block.
    groups = np.where(records["file"] == ends_in, ends_in, len(recordings))
    blocks = _blocks(spans_s[:, 1], groups, speakers=speakers) if speakers else []
    found = line.evidence(trained, [spans_s[block] for block in blocks]) if speakers else ()
    for block, (evidence, heard) in zip(blocks, found, strict=True):
        ranking = trained.normalized(evidence) if trained.system.norms_both_ways else evidence[:speakers]
        winners, ranks = decide(ranking, truth=truth)
        records["decision"][block[heard]], records["rank"][block[heard]] = winners[heard], ranks[heard]
        if (whole := heard & (block < wholes)).any():
            scores = trained.normalized(evidence[:, whole])
            kept[block[whole]] = _kept_scores(scores, truth=truth, impostors=impostors)
    return {
        segment: Trials(records[start:end], kept[start:end], own)
        for segment, start, end, own in zip(segments, edges, edges[1:], common, strict=False)
    }
