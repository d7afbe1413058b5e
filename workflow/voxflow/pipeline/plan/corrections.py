"""Finding the automatic TextGrids that somebody has corrected, and the recordings that they belong to."""

import glob
from collections.abc import Mapping
from contextlib import suppress

from voxflow.base import store
from voxflow.base.errors import VoxflowError
from voxflow.base.stamps import stamp
from voxflow.corpus.clips import Clip
from voxflow.pipeline.results.checksums import ContentCache
from voxflow.pipeline.results.grids import correction_checksum
from voxflow.pipeline.results.labels import Correction
from voxflow.pipeline.results.workspace import Workspace

_GRIDS = f"labels/automatic-{'[0-9a-f]' * 10}/*/*.TextGrid"
_SLACK_S = 0.02


def find_corrections(workspace: Workspace) -> dict[str, Correction]:
    """By path in the results folder. Those of earlier releases and aligners count too."""
    cache, found = ContentCache(workspace.caches / "grids.json", correction_checksum), {}
    for name in sorted(glob.glob(_GRIDS, root_dir=workspace.results)):
        path = f"{workspace.results}/{name}"
        before = stamp(path)
        if checksum := cache.of(path):
            found[name] = Correction(path, before, checksum)
    cache.save()
    return found


def _labels_file(correction: Correction) -> str:
    return correction.path.removesuffix(".TextGrid") + ".h5"


def _end_s(correction: Correction, clip: Clip) -> float:
    try:
        return correction.labels(clip).ends_s[-1]
    except VoxflowError as error:
        raise VoxflowError(f"{error} Deleting the TextGrid brings the automatic labels back.") from None


def _fits(correction: Correction, clip: Clip) -> bool:
    """The stored file beside a TextGrid names its audio. Where none does, only the length can tell."""
    with suppress(store.DamagedFileError), store.opened(_labels_file(correction)) as stored:
        if stored.text("audio") != clip.digest:
            return False
    return abs(_end_s(correction, clip) - clip.duration_s) <= _SLACK_S


def match_corrections(
    found: Mapping[str, Correction], clips: Mapping[str, Clip], *, current_folder: str
) -> dict[Clip, Correction]:
    """`clips` go by `speaker/utterance` as files are named. Other folders may be of other corpora."""
    matched: dict[Clip, Correction] = {}
    for name, correction in found.items():
        if not (clip := clips.get(name.split("/", 2)[2].removesuffix(".TextGrid"))):
            continue
        if _fits(correction, clip):
            first = matched.setdefault(clip, correction)
            if first.checksum != correction.checksum:
                raise VoxflowError(
                    f"{first.path} and {correction.path} are different corrections of one recording. "
                    "Keep one, and move the other away."
                )
        elif name.startswith(f"{current_folder}/"):
            raise VoxflowError(
                f"{correction.path} does not fit the audio that {clip.utterance.path} now holds. Move it "
                "away to have the recording labelled again. To keep it, let it end at "
                f"{clip.duration_s:.2f} s as the audio does, and delete {_labels_file(correction)}."
            )
    return matched
