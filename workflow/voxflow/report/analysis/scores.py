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
    impostors: dict[Segment, Float32]
    """By whole segment: other speakers' scores, flat."""
    common: dict[Segment, Bools]
    """By length of window, where it was asked for: which trials a system with an encoder takes too."""

    def on_common_windows(self) -> "Scored":
        return replace(self, trials={own: self.trials[own][kept] for own, kept in self.common.items()})

    def hits(self, segment: Segment) -> NDArray[np.bool_]:
        trials = self.trials[segment]
        return trials["decision"] == self.file_speakers[trials["file"]]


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
    impostors: dict[Segment, list[Float32]] = {segment: [] for segment in scores}
    common: dict[Segment, list[Bools]] = {segment: [] for segment in common_of}
    for number, file in enumerate(files):
        with file.opened() as stored:
            if number == 0:
                train_frames, modelled = stored.array("train_frames"), stored.array("modelled")
            for segment, found in trials.items():
                found.append(stored.array(f"trials_{segment}"))
                found[-1]["file"] += len(utterances)
            for segment in scores:
                block = stored.array(f"scores_{segment}")
                scores[segment].append(block[:, :2].copy())
                others = block[:, 2 + number % impostor_step :: impostor_step]
                impostors[segment].append(others[np.isfinite(others)])
            for segment, flags in common.items():
                flags.append(stored.array(f"common_{segment}"))
            owners.append(stored.array("file_speakers"))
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
        joined(impostors),
        joined(common),
    )


def read_strangers(file: File, segment: Segment) -> Claims:
    with file.opened() as stored:
        scores = stored.array(f"scores_{segment}")
    others = scores[:, 2:]
    return Claims(np.empty(0, np.float32), np.empty(0, bool), scores[:, 1], others[np.isfinite(others)])
