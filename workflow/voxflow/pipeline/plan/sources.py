"""Finding and checking the array that a `files` front end has for each utterance of a corpus."""

import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.base.errors import Problem, VoxflowError
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.features.array_files import Place, UnreadableError, archive_entries, read_array, scp_entries
from voxflow.features.files import Files, Supplied, checksum_of
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.results.checksums import ContentCache

_AGAIN = "Compute these arrays again, or take their recordings out of the corpus."


class _Facts(NamedTuple):
    shape: list[int]
    checksum: str
    fault: str


def _facts_of(array: Float32) -> _Facts:
    fault = "" if array.any() or not array.size else "holds only zeros."
    if not np.isfinite(array).all():
        fault = "holds NaN." if np.isnan(array).any() else "holds an infinite value."
    return _Facts([*array.shape], checksum_of(array), fault)


def _read_facts(place: Place) -> _Facts:
    try:
        return _facts_of(read_array(place))
    except UnreadableError as error:
        return _Facts([], "", str(error))


def _survey(path: str) -> str:
    """Of a `.npy` file, its facts; of an archive, each entry's key, offset and facts."""
    if path.endswith(".npy"):
        return json.dumps(_read_facts(Place(path)))
    return json.dumps([(key, offset, _facts_of(array)) for key, offset, array in archive_entries(path)])


def _names(inputs: Inputs) -> dict[Clip, list[str]]:
    """What each utterance's array may be called, the best first. A name that fits two is nobody's."""
    root, names = os.path.join(inputs.corpus.root, ""), {}
    for clip in inputs.clips:
        own = clip.utterance
        by_name = [f"{own.speaker}/{own.name}", own.name, f"{own.speaker}-{own.name}"]
        by_path = []
        if own.span_s is None and own.path.startswith(root):
            path = own.path.removeprefix(root)
            stem = os.path.splitext(path)[0]
            by_path = [stem, path, stem.replace("/", "-")]
        names[clip] = [*dict.fromkeys(by_path + by_name)]
    counts = Counter(name for own in names.values() for name in own)
    return {clip: [name for name in own if counts[name] == 1] for clip, own in names.items()}


class Source:
    """A folder or an archive, as one corpus sees it."""

    def __init__(self, front_end: Files, inputs: Inputs, caches: Path) -> None:
        self._path, self._layout = front_end.path, front_end.layout
        self._clips, self._names = {clip.utterance.id: clip for clip in inputs.clips}, _names(inputs)
        self._cache = ContentCache(
            caches / f"arrays-{digest(inputs.identity, self._path)[:16]}.json", _survey
        )
        self._archive = cache(self._read_archive)
        find = self._finder()
        self._found: dict[Clip, tuple[Place, _Facts]] = {}
        for clip, names in self._names.items():
            # `a.npy` beside `a.wav.npy` may be a leftover, and nobody can tell which.
            places = [*filter(None, map(find, names[:2]))] or [*filter(None, map(find, names[2:]))][:1]
            if places:
                facts = self._facts(places[0])
                if places[1:] and self._facts(places[1]) != facts:
                    facts = facts._replace(fault=f"differs from {places[1]}, which fits the same recording.")
                self._found[clip] = places[0], facts
        self._cache.save()

    def _finder(self) -> Callable[[str], Place | None]:
        if self._layout == "folder":
            return lambda name: Place(own) if os.path.lexists(own := f"{self._path}/{name}.npy") else None
        if self._layout == "scp":
            entries = [*scp_entries(self._path)]
        else:
            entries = [(key, Place(self._path, at)) for key, at, _ in json.loads(self._cache.of(self._path))]
        places: dict[str, Place] = {}
        for key, place in entries:
            if places.setdefault(key, place) != place:
                raise VoxflowError(f"{self._path}: `{key[:80]}` is in it twice. Keep one of the two.")
        return places.get

    def _read_archive(self, path: str) -> dict[int, _Facts]:
        """By offset. Empty for a file that cannot be read from end to end."""
        if os.path.isfile(path) and not path.endswith(".npy"):
            with suppress(VoxflowError):
                return {offset: _Facts(*facts) for _, offset, facts in json.loads(self._cache.of(path))}
        return {}

    def _facts(self, place: Place) -> _Facts:
        if place.offset is None:
            return _Facts(*json.loads(self._cache.of(place.file)))
        known = None if place.rows else self._archive(place.file).get(place.offset)
        return known or _read_facts(place)

    def whole(self, clip: Clip) -> Clip:
        """The utterance that a clip is, or was cut from."""
        return self._clips[clip.utterance.id]

    def has(self, clip: Clip) -> bool:
        return self.whole(clip) in self._found

    @property
    def checksums(self) -> list[str]:
        """In the corpus's order, and empty for an utterance without an array."""
        return [self._found[clip][1].checksum if clip in self._found else "" for clip in self._names]

    def misfitting_hop_ms(self, front_end: Files) -> float | None:
        """The hop that would fit the frames, if the front end's fits no more than half of the recordings."""
        shapes = [(own.shape, clip.duration_s) for clip, (_, own) in self._found.items() if own.shape[1:]]

        def fills(axis: int) -> bool:
            return 2 * sum(front_end.fills(shape[axis], seconds) for shape, seconds in shapes) > len(shapes)

        if not shapes or fills(0):
            return None
        if fills(1):
            raise VoxflowError(
                f"the arrays in {self._path} seem to have a column for each frame, and need a row for each. "
                "Save them transposed. If they are right as they are, set `timed: false`."
            )
        return median(1000 * seconds / max(shape[0], 1) for shape, seconds in shapes)

    def _missing(self, clip: Clip) -> Problem:
        name = next(iter(self._names[clip]), "/".join(clip.utterance.id))
        if self._layout == "folder":
            where, message = f"{self._path}/{name}.npy", "is missing."
        else:
            where, message = self._path, f"has no key `{name}`, nor `{clip.name}`."
        return Problem(
            "error", "missing", where, message, "Add an array for each recording, or correct `path`."
        )

    def supplied(self, front_end: Files, clip: Clip) -> Supplied | Problem:
        if clip.offset_s is not None and not front_end.follows_time:
            raise VoxflowError(
                f"{self._path} has features only for whole recordings, and {clip.utterance.path} would be "
                "cut. Split by file or session, not by time, and give the system no `enroll_most_s`."
            )
        clip = self.whole(clip)
        if clip not in self._found:
            return self._missing(clip)
        place, (shape, checksum, fault) = self._found[clip]
        where = str(place) if self._layout == "folder" else f"{place} ({clip.speaker}/{clip.name})"
        if fault:
            return Problem("error", "unusable", where, fault, _AGAIN)
        if not front_end.takes_shape(shape):
            wanted = f"({front_end.width},)" if front_end.embeds else f"(frames, {front_end.width})"
            remedy = f"Give every array the shape {wanted}, as most of the first have."
            remedy += "" if front_end.embeds else " A frame is a row, so librosa's arrays need transposing."
            return Problem("error", "wrong shape", where, f"has the shape {tuple(shape)}.", remedy)
        if front_end.follows_time and not front_end.fills(shape[0], clip.duration_s):
            message = (
                f"has {shape[0]:,} frames of {front_end.hop_ms:g} ms for {clip.duration_s:.2f} s of audio."
            )
            remedy = "Compute these arrays again. If frames were dropped on purpose, set `timed: false`."
            return Problem("error", "wrong length", where, message, remedy)
        return Supplied(place, checksum)
