"""Reading one run's score files into flat arrays."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxflow.base.arrays import Bools, Float32, Ints
from voxflow.base.store import File
from voxflow.config.segment import Segment
from voxflow.report.analysis.claims import Claims
from voxflow.system.trials import impostor_rows


@dataclass(slots=True)
class Scored:
    """Speakers are numbered as in the study, but `train_frames` is in the order of the enrolment."""

    utterances: list[str]
    file_speakers: Ints
    file_frames: Ints
    train_frames: Ints
    modelled: Ints
    trials: dict[Segment, NDArray[Any]]
    """By segment: `TRIAL` records in the order of the files."""
    scores: dict[Segment, Float32]
    """By whole segment: (trials, 2) with the true speaker's score and the best other's."""
    impostors: dict[Segment, tuple[Float32, Ints]]
    """By whole segment: other speakers' scores, flat; and (2, scores) whose model and whose trial each is."""
    common: dict[Segment, Bools]
    """By length of window, where it was asked for: which trials a system with an encoder takes too."""

    def on_common_windows(self) -> Scored:
        return replace(self, trials={own: self.trials[own][kept] for own, kept in self.common.items()})

    def hits(self, segment: Segment) -> NDArray[np.bool_]:
        trials = self.trials[segment]
        return trials["decision"] == self.file_speakers[trials["file"]]


def _impostors(block: Float32, tested: Ints, modelled: Ints, kept: slice) -> tuple[Float32, Ints]:
    """The `kept` columns of other speakers' scores in a block of whole trials."""
    rows = np.full(max(tested.max(initial=0), modelled.max(initial=0)) + 1, -1)
    rows[modelled] = np.arange(len(modelled))
    others, own = block[:, 2:][:, kept], rows[tested, None]
    # A speaker with a model has a sample of one row fewer, which steps over their own.
    models = np.empty(others.shape, np.int32)
    for has_model in np.unique(own >= 0).tolist():
        sample = impostor_rows(len(modelled) - has_model, truth=None, count=block.shape[1] - 2)[kept]
        alike = (own[:, 0] >= 0) == has_model
        models[alike] = modelled[sample + (sample >= own[alike]) if has_model else sample]
    scored = np.isfinite(others)
    return others[scored], np.array([models[scored], tested.repeat(scored.sum(axis=1))], np.int32)


def read_scores(
    files: Sequence[File],
    segments: Sequence[Segment],
    *,
    speakers: Ints,
    impostor_step: int = 1,
    common_of: Sequence[Segment] = (),
) -> Scored:
    """`speakers` has each enrolled speaker's number in the study. Every `impostor_step`-th score is kept."""
    utterances: list[str] = []
    owners, frames = [], []
    trials: dict[Segment, list[NDArray[Any]]] = {segment: [] for segment in segments}
    scores: dict[Segment, list[Float32]] = {segment: [] for segment in segments if segment.whole}
    impostors: dict[Segment, list[tuple[Float32, Ints]]] = {segment: [] for segment in scores}
    common: dict[Segment, list[Bools]] = {segment: [] for segment in common_of}
    for number, file in enumerate(files):
        with file.opened() as stored:
            if number == 0:
                train_frames, modelled = stored.array("train_frames"), stored.array("modelled")
            owners.append(stored.array("file_speakers"))
            for segment, found in trials.items():
                found.append(stored.array(f"trials_{segment}"))
                found[-1]["file"] += len(utterances)
            for segment in scores:
                block = stored.array(f"scores_{segment}")
                scores[segment].append(block[:, :2].copy())
                tested = speakers[owners[-1][trials[segment][-1]["file"] - len(utterances)]]
                kept = slice(number % impostor_step, None, impostor_step)
                impostors[segment].append(_impostors(block, tested, speakers[modelled], kept))
            for segment, flags in common.items():
                flags.append(stored.array(f"common_{segment}"))
            frames.append(stored.array("file_frames"))
            utterances += json.loads(stored.text("utterances"))

    def joined(parts: dict[Segment, list[NDArray[Any]]]) -> dict[Segment, NDArray[Any]]:
        return {segment: np.concatenate(parts.pop(segment)) for segment in list(parts)}

    records = joined(trials)
    for own in records.values():
        own["decision"] = np.append(speakers, -1)[own["decision"]]
    return Scored(
        utterances,
        speakers[np.concatenate(owners)],
        np.concatenate(frames),
        train_frames,
        speakers[modelled],
        records,
        joined(scores),
        {
            own: (np.hstack([s for s, _ in each]), np.hstack([p for _, p in each]))
            for own, each in impostors.items()
        },
        joined(common),
    )


def read_strangers(file: File, segment: Segment, *, speakers: Ints) -> Claims:
    """`speakers` has the numbers of the enrolled speakers, and then of the strangers."""
    with file.opened() as stored:
        scores, modelled = stored.array(f"scores_{segment}"), stored.array("modelled")
        tested = speakers[stored.array("file_speakers")[stored.array(f"trials_{segment}")["file"]]]
    others = _impostors(scores, tested, speakers[modelled], slice(None))
    return Claims(np.empty(0, np.float32), tested[:0], np.empty(0, bool), scores[:, 1], *others)
