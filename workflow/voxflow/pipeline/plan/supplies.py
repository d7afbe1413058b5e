"""Features from the user's files in a plan: what they can serve, and all that is wrong with them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from voxflow.base.errors import Problem, VoxflowError
from voxflow.config.features import FrontEnd
from voxflow.config.study import Study
from voxflow.config.system import System
from voxflow.corpus.audit import summarize
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.features.array_files import Place
from voxflow.features.files import Files
from voxflow.pipeline.plan.identities import identity_of
from voxflow.pipeline.plan.sources import Source
from voxflow.pipeline.plan.tasks import SuppliedTask, Task
from voxflow.system.steps import View

_MOST_NAMED = 50


class Supplies:
    """The sources of one corpus's `files` front ends. Each is looked through once."""

    def __init__(self, inputs: Inputs, caches: Path) -> None:
        self._inputs, self._caches = inputs, caches
        self._sources: dict[str, Source] = {}
        self._identities: dict[str, str] = {}
        self._located: dict[Files, Files] = {}

    def source(self, front_end: Files) -> Source:
        if front_end.path not in self._sources:
            self._sources[front_end.path] = Source(front_end, self._inputs, self._caches)
        return self._sources[front_end.path]

    def identity(self, front_end: Files) -> str:
        """Which source this is, wherever it has moved and however it has been edited."""
        if (path := front_end.path) not in self._identities:
            self._identities[path] = identity_of(
                path,
                self.source(front_end).checksums,
                record=self._caches / f"sources-{self._inputs.identity[:16]}.json",
                taken=self._identities.values(),
            )
        return self._identities[path]

    def located(self, front_end: FrontEnd) -> FrontEnd:
        """As its own `located`, but frames that do not fit this corpus's durations lose their times."""
        if not isinstance(front_end, Files):
            return front_end.located()
        if front_end not in self._located:
            own = front_end.located()
            misfit = own.follows_time and self.source(own).misfitting_hop_ms(own)
            self._located[front_end] = own.model_copy(update={"timed": False}) if misfit else own
        return self._located[front_end]

    def pinned(self, front_end: FrontEnd) -> object:
        """Its settings, with the content of its files."""
        settings = self.located(front_end).model_dump()
        return (settings, self.source(front_end).checksums) if isinstance(front_end, Files) else settings

    def _why_whole(self, front_end: FrontEnd) -> str | None:
        own = self.located(front_end)
        if own.follows_time or not isinstance(own, Files):
            return None
        if own.embeds:
            return f"{own.path} has one embedding for each recording"
        if not front_end.follows_time:
            return f"The frames in {own.path} are not `timed`"
        return (
            f"The frames in {own.path} do not fill their recordings at `hop_ms: {own.hop_ms:g}` (about "
            f"{self.source(own).misfitting_hop_ms(own):.3g} would, unless some were dropped)"
        )

    def fitted(self, study: Study, systems: Sequence[System], *, notes: list[str]) -> Study:
        """Without its windows, if none of the systems can take them. `notes` gains what is left out."""
        wholes = [segment for segment in study.segment_s if segment.whole]
        reasons = [[*filter(None, map(self._why_whole, system.front_ends()))] for system in systems]
        for reason in dict.fromkeys(reason for own in reasons for reason in own):
            if not wholes:
                raise VoxflowError(f"{reason}, so it cannot score windows. Add `file` to `segment_s`.")
            if wholes != study.segment_s:
                notes.append(f"{reason}, so its systems take no windows.")
        return study.model_copy(update={"segment_s": wholes}) if all(reasons) else study


def require_possible(view: View) -> None:
    if not isinstance(front_end := view.front_end, Files):
        return
    if view.treatment and view.treatment.degradation.changed():
        raise VoxflowError(
            f"the features in {front_end.path} are of the audio as it is, and cannot be degraded. "
            "Use them in a study without `degrade`, and in a system without degraded `copies`. If "
            "other streams need degraded copies, give this stream `copies: {clean: {}}`."
        )
    if view.selection.picks_frames and not front_end.follows_time:
        raise VoxflowError(
            f"phone classes and `limit` pick frames by their time, and {front_end.path} "
            + (
                "has one embedding for each recording. Leave them out, or supply frames."
                if front_end.embeds
                else f"has no frame for every {front_end.hop_ms:g} ms. Leave them out, or correct `hop_ms`."
            )
        )


def require_supplied(tasks: Iterable[Task]) -> None:
    """Names every array that the plan needs and cannot use."""
    problems: dict[Problem, None] = {}
    owners: dict[Place, Clip] = {}
    for task in (own for own in tasks if isinstance(own, SuppliedTask)):
        if isinstance(task.array, Problem):
            problems[task.array] = None
        elif (first := owners.setdefault(task.array.place, task.clip)).uncut_digest != task.clip.uncut_digest:
            message = f"fits both {first.utterance.path} and {task.clip.utterance.path}."
            remedy = "Give the recordings of the two corpora different paths."
            problems[Problem("error", "shared", str(task.array.place), message, remedy)] = None
    if problems:
        counts = ", ".join(f"{n:,} {kind}" for kind, n in Counter(own.kind for own in problems).items())
        found = summarize(sorted(problems, key=lambda own: own.path), shown=_MOST_NAMED)
        raise VoxflowError("\n".join([f"Some arrays of `files` need a correction ({counts}):", *found]))
