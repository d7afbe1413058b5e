"""Loading the frames that a system uses from feature and subset files."""

import functools
import json
from pathlib import Path

import numpy as np

from voxflow.base import store
from voxflow.base.arrays import Bools, Float32
from voxflow.base.seeds import generator
from voxflow.features.phonetics import keep_at_most, speech_classes
from voxflow.pipeline.plan.tasks import File, Material


class Subset:
    """A subset file's frames, in the order in which they were spoken."""

    def __init__(self, path: Path) -> None:
        with store.opened(path) as stored:
            self.classes: dict[str, list[str]] = json.loads(stored.text("classes"))
            self.utterances: list[str] = json.loads(stored.text("utterances"))
            self.seconds = stored.array("class seconds")
            frames, index = (
                np.concatenate([stored.array(c) for c in self.classes]),
                stored.array("frame index"),
            )
        order = np.lexsort((index["position"], index["utterance"]))
        self.frames, self.index = frames[order], index[order]

    def members(self, name: str) -> Bools:
        """Which frames are of a class, of `speech`, or of one phone."""
        classes = list(self.classes)
        if name in classes:
            return self.index["class"] == classes.index(name)
        if name in ("all", "speech"):
            wanted = classes if name == "all" else speech_classes(classes)
            return np.isin(self.index["class"], [classes.index(c) for c in wanted])
        return self.index["phone"] == [phone for own in self.classes.values() for phone in own].index(name)

    def by_clip(self, name: str, clips: tuple[str, ...]) -> list[Float32]:
        members = self.members(name)
        frames = self.frames[members]
        edges = np.searchsorted(self.index["utterance"][members], np.arange(len(self.utterances) + 1))
        numbers = {utterance: k for k, utterance in enumerate(self.utterances)}
        return [frames[edges[numbers[clip]] : edges[numbers[clip] + 1]] for clip in clips]


# Tasks that follow each other mostly read the same files.
_subset = functools.lru_cache(maxsize=2)(Subset)


@functools.lru_cache(maxsize=2)
def _features(files: tuple[File, ...], results: Path) -> list[Float32]:
    frames = []
    for file in files:
        with store.opened(f"{results}/{file.path}") as stored:
            frames.append(stored.array("features"))
    return frames


def load_frames(material: Material, results: Path) -> list[Float32]:
    """(T, D) for each clip, within the selection's limits."""
    selection, most = material.selection, material.selection.most_frames
    if material.subset is None or not material.clips:
        frames = _features(material.features, results)
    else:
        subset = _subset(results / material.subset.path)
        frames = subset.by_clip(selection.phone_class, material.clips)
        counts = [sum(map(len, subset.by_clip(name, material.clips))) for name in selection.equal_among]
        most = min([*counts, *([] if most is None else [most])], default=None)
    if most is None:
        return frames
    edges = np.cumsum([0, *map(len, frames)])
    rng = None if selection.seed is None else generator(selection.seed, material.speaker, material.clips)
    kept = keep_at_most(most, of=int(edges[-1]), rng=rng)
    cuts = np.searchsorted(kept, edges)
    return [own[kept[cuts[k] : cuts[k + 1]] - edges[k]] for k, own in enumerate(frames)]


def pooled_frames(copies: list[Material], results: Path) -> Float32:
    """All frames of all copies: (T, D)."""
    parts = [frames for material in copies for frames in load_frames(material, results)]
    return np.concatenate(parts) if parts else np.empty((0, 0), np.float32)
