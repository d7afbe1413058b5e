"""The scores in a stored file, each with the two speakers that it compares."""

import json
from pathlib import Path

import numpy as np

from voxflow.base import store
from voxflow.base.errors import VoxflowError
from voxflow.pipeline.results.catalogue import require_name
from voxflow.pipeline.results.tables import Columns
from voxflow.system.trials import impostor_rows


def labelled_scores(path: Path, segment: str) -> Columns:
    """For each trial the true speaker's score, unless that is a stranger, and then the others'."""
    with store.opened(path) as stored:
        wholes = [own for own in json.loads(stored.text("segments")) if own in ("file", "joined")]
        if not wholes:
            raise VoxflowError("Windows keep no scores. Add `file` to the study's `segment_s`, and run it.")
        require_name(segment, wholes, "segment with scores")
        speakers = np.array(json.loads(stored.text("speakers")), object)
        utterances = np.array(json.loads(stored.text("utterances")), object)
        files, scores = stored.array(f"trials_{segment}")["file"], stored.array(f"scores_{segment}")
        owners, modelled = stored.array("file_speakers")[files], stored.array("modelled")
        enrolled = len(stored.array("train_frames"))
    scores = np.delete(scores, 1, axis=1)  # The best other score is also among the others.
    claimed = np.empty(scores.shape, int)
    for owner in np.unique(owners):
        truth = next(iter(np.flatnonzero(modelled == owner).tolist()), None)
        others = impostor_rows(len(modelled), truth=truth, count=scores.shape[1] - 1)
        claimed[owners == owner] = [owner, *modelled[others]]
    trials, places = np.nonzero(claimed < enrolled)
    return {
        "speaker": speakers[owners[trials]],
        "utterance": utterances[files[trials]] if segment == "file" else np.full(len(trials), "", object),
        "enroll": speakers[claimed[trials, places]],
        "label": (places == 0).astype(np.int64),
        "score": scores[trials, places].astype(np.float64),
    }
