"""The recordings and systems that a study can use, and the sample rates that set its band."""

from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.config.study import Study
from voxflow.config.system import System
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.corpus.notes import listed
from voxflow.evaluation import splits
from voxflow.report.analysis.studies import StudyPlan

FEW = 0.1
"""Under this share of the files, narrow ones are taken for a mistake and not for the corpus's nature."""
_MUCH_NARROWER = 0.85


def rates_of(clips: list[Clip]) -> set[int]:
    return {rate for clip in clips for rate in (clip.rate, clip.content_rate)}


def _few_narrow(clips: list[Clip], study: Study) -> list[Clip]:
    """The few files that would narrow the band of all the others."""
    usual = sorted(clip.content_rate for clip in clips)[int(FEW * len(clips) - 1e-9)]
    front_ends = {own for system in study.systems for own in system.front_ends()}

    def narrows(rate: int) -> bool:
        tops = ([own.for_rates({low, usual}).band_hz[1] for low in (rate, usual)] for own in front_ends)
        return any(narrow < _MUCH_NARROWER * wide for narrow, wide in tops)

    rates = {rate for rate in {clip.content_rate for clip in clips} if rate < usual and narrows(rate)}
    return [clip for clip in clips if clip.content_rate in rates]


def population(inputs: Inputs, study: Study) -> tuple[list[Clip], list[str]]:
    """With notes on what was left out."""
    splits.require_fields(study.speakers, inputs.clips)
    clips = [
        clip for clip in inputs.clips if not study.speakers or splits.matches(clip.field, study.speakers)
    ]
    choice = inputs.settings.few_narrow_files
    narrow = _few_narrow(clips, study) if clips and choice != "narrow_all" else []
    paths = {clip.utterance.path for clip in narrow}
    if narrow and choice == "stop":
        top_hz = min(clip.content_rate for clip in narrow) / 2
        raise VoxflowError(
            f"{listed(f'a few recordings have no sound above {top_hz:g} Hz or so', paths)[0]} All speakers "
            "would be heard in that narrow band, which costs accuracy. Either leave these files out, with "
            "`corpus.few_narrow_files: skip`, or accept the narrow band, with `corpus.few_narrow_files: "
            "narrow_all`."
        )
    left_out = set(narrow)
    names = [f"{clip.speaker}/{clip.name}" for clip in narrow]
    return [clip for clip in clips if clip not in left_out], listed("Left out for their narrow band", names)


def _require_phones(inputs: Inputs, clips: list[Clip], systems: list[System]) -> None:
    """A class without frames would miss every trial, and make any rival's lead look significant."""
    spoken = {phone for clip in clips for phone in inputs.audit.phones.get(clip.utterance.id, "").split()}
    for name in dict.fromkeys(name for system in systems for name in system.phone_names):
        if name not in ("all", "speech") and spoken.isdisjoint(inputs.classes.get(name, [name])):
            raise VoxflowError(
                f"no label belongs to `{name}`, so it has no frames. Take it out of the study, or correct "
                f"`phone_classes` or `corpus.phone_set`. The labels hold these known phones: "
                f"{' '.join(sorted(spoken)) or 'none'}."
            )


def usable_systems(inputs: Inputs, plan: StudyPlan, clips: list[Clip]) -> list[System]:
    """The plan gains a note on those that are left out."""
    classes, labelled = inputs.classes, inputs.labelled
    known = ["all", "speech", *classes, *(phone for phones in classes.values() for phone in phones)]
    for system in plan.study.systems:
        for name in system.phone_names:
            if name not in known:
                raise VoxflowError(f"there is no class or phone `{name}`. {suggestion(name, known)}")
    usable = [system for system in plan.study.systems if labelled or not system.needs_labels]
    remedy = "Add label files, or set `corpus.labels: auto` to make them."
    if not usable:
        raise VoxflowError(f"all its systems need phone labels, and the corpus has none. {remedy}")
    if len(usable) < len(plan.study.systems):
        left_out = len(plan.study.systems) - len(usable)
        plan.notes.append(
            f"The corpus has no phone labels, so the phonetic-class systems ({left_out}) are left out. "
            + remedy
        )
    if clips and labelled and inputs.settings.labels == "files":
        _require_phones(inputs, clips, usable)
    return usable
