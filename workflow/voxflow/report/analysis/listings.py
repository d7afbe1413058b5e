"""The long CSV files, which are for programs and are not shown: decisions, speakers, split and manifest."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat

import numpy as np

from voxflow.base.arrays import Bools, Float32, Float64, Ints
from voxflow.config.segment import Segment
from voxflow.config.study import Split
from voxflow.corpus.clips import by_speaker
from voxflow.corpus.inputs import Inputs
from voxflow.evaluation import splits
from voxflow.report.analysis.entries import Entry
from voxflow.report.analysis.scores import Scored
from voxflow.report.analysis.studies import Run, StudyPlan
from voxflow.report.formats import csv_lines, inert
from voxflow.report.wording import printable

HEADERS = {
    "decisions.csv": b"system,condition,segment_s,fold,repeat,speaker,utterance,decision,correct,total,rank,"
    b"score,best_other_score,wrong,taken_for\n",
    "speakers.csv": b"system,condition,segment_s,speaker,correct,total,accuracy,undecided,modelled,train_s,"
    b"test_s\n",
}


def _decimals(values: Float32 | Float64, places: int) -> list[str]:
    return [f"{value:.{places}f}" if value - value == 0 else "" for value in values.tolist()]


def _commonest(files: Ints, decisions: Ints, counts: Ints, *, size: int) -> Ints:
    """(size,): each file's decision with the highest count, or -1."""
    order, found = np.lexsort((-counts, files)), np.full(size, -1)
    owners, firsts = np.unique(files[order], return_index=True)
    found[owners] = decisions[order][firsts]
    return found


def decision_lines(
    entry: Entry, run: Run, scored: Scored, speakers: Sequence[str], *, across_files: Sequence[Segment]
) -> bytes:
    """A line for each whole trial, and one for a file's windows, or a speaker's if they cross files."""
    names = np.array([*map(inert, speakers), ""], object)
    utterances = np.array([*map(inert, scored.utterances)], object)
    _, firsts, places = np.unique(scored.file_speakers, return_index=True, return_inverse=True)
    lines = []
    for segment, trials in scored.trials.items():
        own = firsts[places][trials["file"]] if segment in across_files else trials["file"]
        totals = np.bincount(own)
        files = np.flatnonzero(totals)
        correct = np.bincount(own, scored.hits(segment)).astype(int)[files]
        codes = own.astype(np.int64) * len(names) + trials["decision"] + 1
        codes, counts = np.unique(codes, return_counts=True)
        owners, winners = codes // len(names), codes % len(names) - 1
        wrong = (winners >= 0) & (winners != scored.file_speakers[owners])
        decisions, taken_for = (
            names[_commonest(owners[kept], winners[kept], counts[kept], size=len(totals))[files]]
            for kept in (slice(None), wrong)
        )
        details: list[Sequence[object]] = [[""] * len(files)] * 3
        if segment.whole:
            details = [[rank or "" for rank in trials["rank"].tolist()]]
            details += [_decimals(scores, 4) for scores in scored.scores[segment].T]
        shared = map(
            repeat, (inert(entry.name), inert(entry.condition), segment, run.fold + 1, run.repeat + 1)
        )
        who = names[scored.file_speakers[files]], repeat("") if segment in across_files else utterances[files]
        right = decisions, correct.tolist(), totals[files].tolist()
        errors = (totals[files] - correct).tolist(), taken_for
        lines.append(csv_lines(zip(*shared, *who, *right, *details, *errors, strict=False)))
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


def _span(span_s: tuple[float, float] | None, *, endless: str = "") -> list[str]:
    return [f"{time:.12g}" if time < math.inf else endless for time in span_s] if span_s else ["", ""]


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


def manifest_file(inputs: Inputs, *, results: str) -> bytes:
    """The usable recordings as they were read. It lies in the reports, and is a corpus from there."""
    clips = inputs.clips

    # From a linked results folder, `..` would lead somewhere else.
    near = {results: "../"} | ({} if os.path.islink(results) else {os.path.dirname(results): "../../"})

    def located(path: str | None) -> str:
        """What lies in or beside the results folder moves with it."""
        for folder, steps in near.items():
            if path and path.startswith(folder + "/"):
                return steps + path.removeprefix(folder + "/")
        return path or ""

    def apart(path: str | None, audio: str) -> str:
        """A file with the audio's name is found beside it again."""
        return located(path) if path and path.rpartition(".")[0] != audio.rpartition(".")[0] else ""

    spans = [_span(clip.span_s, endless="inf") for clip in clips]
    columns = {
        "path": [located(clip.utterance.path) for clip in clips],
        "speaker": [clip.speaker for clip in clips],
        "utterance": [clip.name for clip in clips],
        "start_s": [start for start, _ in spans],
        "end_s": [end for _, end in spans],
        "duration_s": [f"{clip.duration_s:.3f}" for clip in clips],
        "sample_rate": [str(clip.rate) for clip in clips],
    }
    if any(clip.utterance.channel for clip in clips):
        columns["channel"] = [str(clip.utterance.channel or "") for clip in clips]
    for name in sorted({name for clip in clips for name in clip.utterance.fields} - set(columns)):
        columns[name] = [clip.field(name) for clip in clips]
    if inputs.corpus.convention and "role" not in columns:  # A manifest has no layout to tell its split.
        split = splits.resolve(Split(), clips, convention=inputs.corpus.convention)
        tests = {
            clip
            for own in splits.divide(by_speaker(clips), split, free=True)[0].values()
            for clip in own.test
        }
        columns["role"] = ["test" if clip in tests else "train" for clip in clips]
    sources = {
        "label_path": [apart(clip.utterance.label_path, clip.utterance.path) for clip in clips],
        "transcript_path": [apart(clip.utterance.transcript_path, clip.utterance.path) for clip in clips],
        "transcript": [clip.utterance.transcript or "" for clip in clips],
    }
    columns |= {name: cells for name, cells in sources.items() if any(cells)}
    cells = (map(printable if name == "path" else inert, own) for name, own in columns.items())
    return csv_lines([map(inert, columns)]) + csv_lines(zip(*cells, strict=True))
