"""Loading the frames that a system uses from feature and subset files."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Bools, Float32, Ints
from voxflow.base.seeds import generator
from voxflow.base.stamps import stamp
from voxflow.base.store import File
from voxflow.config.features import Features
from voxflow.corpus.clips import Clip
from voxflow.features.embedder import Embedder, end_to_end
from voxflow.features.phonetics import keep_at_most, speech_classes
from voxflow.system.amounts import total_s
from voxflow.system.hearing import Analysed
from voxflow.system.steps import View
from voxflow.system.workshop import heard

_SMALL_SUBSET_BYTES = 250_000
_MOST_KEPT_S = 300
"""Of audio whose spectra stay in memory, which take about 0.3 MB a second."""


class Subset:
    """A subset file. Its rows lie class by class, and within a class in the order in which they were
    spoken."""

    def __init__(self, file: File) -> None:
        with file.opened() as stored:
            self.classes: dict[str, list[str]] = json.loads(stored.text("classes"))
            self.utterances: list[str] = json.loads(stored.text("utterances"))
            self.seconds, self._index = stored.array("class seconds"), stored.array("frame index")
            self._frames = np.concatenate([stored.array(name) for name in self.classes])
        self._spoken: dict[str, tuple[Features, Ints]] = {}

    def _members(self, name: str) -> Bools:
        classes = list(self.classes)
        if name in classes:
            return self._index["class"] == classes.index(name)
        if name in ("all", "speech"):
            wanted = classes if name == "all" else speech_classes(classes)
            return np.isin(self._index["class"], [classes.index(c) for c in wanted])
        return self._index["phone"] == [phone for own in self.classes.values() for phone in own].index(name)

    def _in_order(self, name: str) -> tuple[Features, Ints]:
        """With the row at which each utterance starts."""
        if name not in self._spoken:
            rows = np.flatnonzero(self._members(name))
            utterances, positions = self._index["utterance"][rows], self._index["position"][rows]
            order = np.argsort(utterances.astype(np.int64) << 32 | positions, kind="stable")
            edges = np.searchsorted(utterances[order], np.arange(len(self.utterances) + 1))
            self._spoken[name] = Features(self._frames.take(rows[order], axis=0), positions[order]), edges
        return self._spoken[name]

    def frames(self, name: str) -> Float32:
        """Of a class, of `speech`, or of one phone, in the order in which they were spoken."""
        return self._in_order(name)[0].frames

    def by_clip(self, name: str, clips: tuple[str, ...]) -> list[Features]:
        features, edges = self._in_order(name)
        rows = {
            utterance: slice(*own)
            for utterance, own in zip(self.utterances, pairwise(edges.tolist()), strict=True)
        }
        return [Features(features.frames[rows[clip]], features.positions[rows[clip]]) for clip in clips]


# Each system of a study reads all speakers' files, and tasks that follow each other mostly read the same.
_small_subset, _large_subset = (functools.lru_cache(maxsize=count)(Subset) for count in (700, 2))


def _subset(file: File) -> Subset:
    small = stamp(file.location)[0] < _SMALL_SUBSET_BYTES
    return _small_subset(file) if small else _large_subset(file)


@functools.lru_cache(maxsize=2)
def _features(files: tuple[File, ...], *, embeddings: bool) -> list[Features]:
    found = []
    for file in files:
        with file.opened() as stored:
            names = ("frame positions", "ranges") if embeddings else ("positions",)
            found.append(Features(stored.array("features"), *map(stored.array, names)))
    return found


@dataclass(frozen=True, slots=True, eq=False)
class Copies:
    """Views of a speaker's clips that are quicker to make together than to store."""

    clips: Sequence[Clip]
    views: list[View]


@functools.lru_cache(maxsize=1)
def _spectra_of(clips: tuple[Clip, ...]) -> Analysed | None:
    """A speaker's models in all environments follow each other, and are made from the same spectra."""
    return {} if total_s(clips) <= _MOST_KEPT_S else None


@functools.lru_cache(maxsize=1)
def _made(copies: Copies) -> Sequence[list[Features]]:
    wanted = [(view, copies.clips) for view in copies.views]
    return heard(copies.clips[0].speaker, wanted, _spectra_of(tuple(copies.clips)))


class StoredSpeech(NamedTuple):
    """Some clips of one speaker in one view."""

    speaker: str
    clips: tuple[str, ...]
    view: View
    files: tuple[File, ...]
    subset: File | None
    key: str
    duration_s: float
    copies: Copies | None = None
    """Set where the view is made from the audio when it is needed. `files` then hold clean features, if
    any."""

    def joined(self) -> Features:
        """An embedder hears the frames that are picked from all the clips together."""
        features, (front_end, treatment, selection, _) = end_to_end(self.features()), self.view
        if not (isinstance(front_end, Embedder) and front_end.embeds and selection.picks_frames):
            return features
        piece_s = (treatment and treatment.piece_s) or front_end.piece_s
        return front_end.model_copy(update={"piece_s": piece_s}).encode(features)

    def features(self) -> list[Features]:
        """Of each clip, within the selection's limits."""
        phone_class, most, seed, equal_among = self.view.selection
        if self.copies:
            found = _made(self.copies)[self.copies.views.index(self.view)]
        elif self.subset is None or not self.clips:
            found = _features(self.files, embeddings=self.view.stored_front_end.embeds)
        else:
            subset = _subset(self.subset)
            found = subset.by_clip(phone_class, self.clips)
            counts = [
                sum(len(own.frames) for own in subset.by_clip(name, self.clips)) for name in equal_among
            ]
            most = min([*counts, *([] if most is None else [most])], default=None)
        if most is None:
            return found
        edges = np.cumsum([0, *(len(own.frames) for own in found)])
        rng = None if seed is None else generator(seed, self.speaker, self.clips)
        kept = keep_at_most(most, of=int(edges[-1]), rng=rng)
        rows = (
            own - edge
            for own, edge in zip(np.split(kept, kept.searchsorted(edges[1:-1])), edges, strict=False)
        )
        return [Features(own.frames[k], own.positions[k]) for own, k in zip(found, rows, strict=False)]
