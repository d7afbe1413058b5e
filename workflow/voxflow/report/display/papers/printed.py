"""Whether our figures can be compared with a publication's."""

import re
from typing import NamedTuple

from voxflow.config.document import shipped
from voxflow.config.study import Study
from voxflow.corpus import timit
from voxflow.corpus.inputs import Inputs
from voxflow.report.analysis.findings import Findings
from voxflow.report.display.profiles import Profile
from voxflow.report.document import Cell

_DERIVATIVE = re.compile(r"(?<![a-z])(n|c|h|w|ffm|stc-?)timit", re.IGNORECASE)
"""Copies through a telephone or another microphone, which have TIMIT's files and names."""


def is_full_timit(inputs: Inputs) -> bool:
    clips = inputs.clips
    return (
        inputs.corpus.convention == "timit"
        and not inputs.corpus.synthetic
        and len({clip.speaker for clip in clips}) == timit.SPEAKERS
        and len(clips) == timit.SPEAKERS * timit.SENTENCES
        and all(clip.rate == 16000 for clip in clips)
        and not _DERIVATIVE.search(clips[0].utterance.path)
    )


def obstacle(study: Study, inputs: Inputs) -> str:
    """Why the study's figures cannot be compared with the printed ones; empty where they can."""
    if study.tables is None:
        return ""
    if study.tables == "nangalia":
        reason = "the dissertation's recordings are not published"
    elif inputs.corpus.synthetic:
        reason = "the paper used TIMIT, which this synthetic corpus only imitates"
    elif not is_full_timit(inputs):
        reason = f"the paper used all {timit.SPEAKERS} speakers of TIMIT, as they were recorded"
    elif inputs.settings.labels == "auto" and any(system.needs_labels for system in study.systems):
        reason = "the paper used TIMIT's own phone labels, and these are automatic"
    else:
        preset = Study.model_validate(shipped("preset", study.tables)["studies"][study.tables])
        if all(getattr(study, name) == getattr(preset, name) for name in ("speakers", "split", "conditions")):
            return ""
        reason = "this study's speakers, split or conditions are not the published ones"
    return f"These figures are not comparable with the printed ones, because {reason}."


class Context(NamedTuple):
    findings: Findings
    inputs: Inputs
    profile: Profile | None
    obstacle: str

    @property
    def comparable(self) -> dict[str, Cell]:
        """The last column of each table's CSV."""
        return {"comparison": "not comparable" if self.obstacle else "comparable"}

    def caption(self, text: str) -> str:
        return f"{text} {self.obstacle}".strip()
