"""The long CSV files, which are for programs and are not shown: decisions, speakers, split and manifest."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat

import numpy as np

from voxflow.base.arrays import Bools, Float32, Float64, Ints
from voxflow.config.segment import JOINED, Segment
from voxflow.corpus.inputs import Inputs
from voxflow.report.analysis.entries import Entry
from voxflow.report.analysis.scores import Scored
from voxflow.report.analysis.studies import Run, StudyPlan
from voxflow.report.formats import csv_lines, inert

HEADERS = {
    "decisions.csv": b"system,condition,segment_s,fold,repeat,speaker,utterance,decision,correct,total,rank,"
    b"score,best_other_score\n",
    "speakers.csv": b"system,condition,segment_s,speaker,correct,total,accuracy,undecided,modelled,train_s,"
    b"test_s\n",
}


def _decimals(values: Float32 | Float64, places: int) -> list[str]:
    return [f"{value:.{places}f}" if value - value == 0 else "" for value in values.tolist()]


def _commonest(files: Ints, decisions: Ints, *, speakers: int) -> Ints:
    """The decision that each file's windows reached most often, for the files that have any."""
    codes, counts = np.unique(files.astype(np.int64) * (speakers + 1) + decisions + 1, return_counts=True)
    owners, winners = np.divmod(codes, speakers + 1)
    order = np.lexsort((-counts, owners))
    return winners[order][np.unique(owners[order], return_index=True)[1]] - 1


def decision_lines(entry: Entry, run: Run, scored: Scored, speakers: Sequence[str]) -> bytes:
    """A line for each whole trial, and one for all the windows that end in a file."""
    names = np.array([*map(inert, speakers), ""], object)
    utterances = np.array([*map(inert, scored.utterances)], object)
    lines = []
    for segment, trials in scored.trials.items():
        totals = np.bincount(trials["file"])
        files = np.flatnonzero(totals)
        correct = np.bincount(trials["file"], scored.hits(segment)).astype(int)[files]
        details: list[Sequence[object]] = [[""] * len(files)] * 3
        if segment.whole:
            decisions = trials["decision"]
            details = [[rank or "" for rank in trials["rank"].tolist()]]
            details += [_decimals(scores, 4) for scores in scored.scores[segment].T]
        else:
            decisions = _commonest(trials["file"], trials["decision"], speakers=len(speakers))
        shared = (inert(entry.name), inert(entry.condition), segment, run.fold + 1, run.repeat + 1)
        who = names[scored.file_speakers[files]], repeat("") if segment == JOINED else utterances[files]
        counts = correct.tolist(), totals[files].tolist()
        lines.append(
            csv_lines(zip(*map(repeat, shared), *who, names[decisions], *counts, *details, strict=False))
        )
    return b"".join(lines)


def speaker_lines(
    entry: Entry,
    speakers: Sequence[str],
    counts: Mapping[Segment, tuple[Ints, Ints, Ints]],
    modelled: Bools,
    durations_s: tuple[Float32, Float32],
) -> bytes:
    """`counts` has each segment's correct, total and undecided trials by speaker."""
    names = [*map(inert, speakers)]
    facts = [np.where(modelled, "yes", "no").tolist(), *(_decimals(own, 2) for own in durations_s)]
    lines = []
    for segment, (correct, total, undecided) in counts.items():
        shared = map(repeat, (inert(entry.name), inert(entry.condition), segment))
        accuracy = _decimals(100 * correct / np.where(total, total, np.nan), 2)
        own = correct.tolist(), total.tolist(), accuracy, undecided.tolist()
        lines.append(csv_lines(zip(*shared, names, *own, *facts, strict=False)))
    return b"".join(lines)


def _span(span_s: tuple[float, float] | None) -> list[str]:
    return [f"{time:.12g}" if time < math.inf else "" for time in span_s] if span_s else ["", ""]


def split_file(plan: StudyPlan) -> bytes:
    def rows() -> Iterator[Sequence[object]]:
        yield "condition", "fold", "speaker", "utterance", "role", "start_s", "end_s"
        for condition, folds in plan.protocols.items():
            for fold, protocol in enumerate(folds, 1):
                for speaker in protocol.speakers:
                    shared = inert(condition), fold, inert(speaker)
                    tested = "test" if speaker in protocol.enrolled else "stranger"
                    for role, clips in (("train", protocol.enrolled), (tested, protocol.tests)):
                        for clip in clips.get(speaker, ()):
                            yield *shared, inert(clip.name), role, *_span(clip.span_s)

    return csv_lines(rows())


def manifest_file(inputs: Inputs) -> bytes:
    """The usable recordings as they were read, with paths from the corpus's folder."""
    root = inputs.corpus.root
    own = ["path", "speaker", "utterance", "start_s", "end_s", "duration_s", "sample_rate"]
    own += ["channel"] if any(clip.utterance.channel for clip in inputs.clips) else []
    fields = sorted({name for clip in inputs.clips for name in clip.utterance.fields} - set(own))
    rows = [[*own, *map(inert, fields)]]
    for clip in inputs.clips:
        path = clip.utterance.path
        path = path.removeprefix(root + "/") if path.startswith(root + "/") else os.path.relpath(path, root)
        texts = map(inert, (path, clip.speaker, clip.name))
        facts = [*_span(clip.span_s), f"{clip.duration_s:.3f}", str(clip.rate)]
        facts += [str(clip.utterance.channel or "")] if "channel" in own else []
        rows.append([*texts, *facts, *(inert(clip.field(name)) for name in fields)])
    return csv_lines(rows)
