"""A methods text written from the settings, with the versions and the resolved config."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import yaml

from voxflow.config.corpus import CorpusSettings
from voxflow.config.run import Config
from voxflow.config.segment import FILE, JOINED
from voxflow.config.system import System
from voxflow.corpus.inputs import Inputs
from voxflow.evaluation.intervals import DRAWS
from voxflow.features.encoder import Encoder
from voxflow.features.windows import STEP_S
from voxflow.models import FrameModel
from voxflow.report.analysis.comparisons import compared_systems
from voxflow.report.analysis.findings import Findings
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.display.corpus import label_origins
from voxflow.report.display.descriptions import system_paragraphs
from voxflow.report.display.keys import abbreviations_in
from voxflow.report.display.materials import class_sentences, data_sentences, limit_sentences
from voxflow.report.wording import counted, either, level, quoted

_LIBRARIES = ("voxflow", "snakemake", "numpy", "scipy", "numba", "soundfile", "soxr", "h5py", "matplotlib")


def option_sentences(systems: list[System], plan: StudyPlan, inputs: Inputs) -> Iterator[str]:
    if plan.background:
        other = plan.study.background
        where = f"of {Path(other.path).name}" if isinstance(other, CorpusSettings) else "of the same corpus"
        yield (
            "Backgrounds and cohorts learnt only from "
            f"{counted(sum(map(len, plan.background.values())), 'recording')} by "
            f"{counted(len(plan.background), 'other speaker')} {where}."
        )
    if any(system.needs_labels for system in systems):
        source = (
            "automatic labels made with pocketsphinx"
            if inputs.settings.labels == "auto"
            else "the corpus's labels"
        )
        yield f"A frame belonged to the phone at its centre, by {source}."
        yield from filter(None, [label_origins(inputs)])
    yield from class_sentences(systems, inputs)
    yield from limit_sentences(systems)
    if any(system.fuse for system in systems):
        yield "Fused systems summed their streams' weighted scores."
    if norms := [f"{system.norm.upper()}-norm" for system in systems if system.norm != "none"]:
        cohort = "background's" if plan.background else "enrolled"
        yield f"Where scores were normalised ({either(norms)}), the {cohort} speakers were the cohort."
    if tops := [str(system.cohort_size) for system in systems if system.cohort_size]:
        yield f"Adaptive S-norm (AS-norm) used the {either(tops)} highest of the cohort's scores."
    if any(system.choose for system in systems):
        yield "Chosen model sizes were picked on the last quarter of the training files, never on test files."


def comparison_sentences(plan: StudyPlan) -> Iterator[str]:
    if plan.study.comparisons:
        each = (f"“{title}” ({len(names)} systems)" for title, names in compared_systems(plan.study).items())
        yield (
            "Systems were tested, and p values adjusted, only within each of these comparisons: "
            f"{either(each, 'and')}."
        )


def _trials(findings: Findings, systems: list[System]) -> Iterator[str]:
    segments, study = findings.roster.segments, findings.plan.study
    wholes = {FILE: "each test file", JOINED: "a speaker's test files joined"}
    kinds = [text for segment, text in wholes.items() if segment in segments]
    if windows := [segment for segment in segments if not segment.whole]:
        where = "across a speaker's test files" if study.join else "within a file"
        kinds.insert(0, f"each window of {either(windows)} s {where}")
    yield f"A trial was {'; or '.join(kinds)}. The speaker with the best score won."
    if windows and any(system.counted_stream is None for system in systems):
        yield f"Systems on all frames took the same windows of audio time, {1000 * STEP_S:g} ms apart."
    if windows and any(system.counted_stream is not None for system in systems):
        yield "Where frames were selected or silence removed, windows counted kept frames and slid by one."
    if windows and any(system.embeds for system in systems):
        kinds = [own.features.kind for system in systems for own in system.streams if own.features.embeds]
        yield (
            f"Systems that give one vector for a window ({either(kinds, 'and')}) took only windows that "
            "overlap "
            "by half at most, and other systems were compared with them on those."
        )
    if any(isinstance(stream.model, FrameModel) for system in systems for stream in system.streams):
        yield "Frame scores were averaged over the trial."
    yield "A trial counted as wrong if it had no frame to score, or if its speaker had no model."
    if any(result.entry.repeats > 1 for result in findings.results):
        yield f"Systems that draw at random were run with {study.repeats} seeds, and the trials were pooled."
    yield (
        f"{level(findings.settings.confidence)} intervals come from a Bayesian bootstrap over speakers "
        f"({DRAWS:,} draws), in mid-P form. Systems were compared by a permutation test over "
        "speakers, adjusted for all pairs by the maximum statistic."
    )
    yield from comparison_sentences(findings.plan)


def uses_encoder(config: Config) -> bool:
    systems = (system for study in config.selected.values() for system in study.systems)
    return any(isinstance(kind, Encoder) for system in systems for kind in system.kinds)


def versions(inputs: Inputs, config: Config) -> str:
    names = [*_LIBRARIES, *(["pocketsphinx"] if inputs.settings.labels == "auto" else [])]
    systems = [system for study in config.selected.values() for system in study.systems]
    names += ["onnxruntime"] if uses_encoder(config) else []
    kinds = (kind for system in systems for kind in system.kinds)
    libraries = [
        *(f"{name} {version(name)}" for name in names),
        *sorted({own.package for own in kinds} - {""}),
    ]
    return ", ".join([*libraries, f"Python {platform.python_version()}"])


def methods_paragraphs(findings: Findings, inputs: Inputs) -> list[str]:
    systems = [experiment.runs[0].enrolment.system for experiment in findings.plan.experiments]
    return [
        " ".join(data_sentences(findings.plan, inputs)),
        *system_paragraphs(systems),
        *filter(None, [" ".join(option_sentences(systems, findings.plan, inputs))]),
        " ".join(_trials(findings, systems)),
    ]


def for_a_paper(paragraphs: Sequence[str], closing: str) -> list[str]:
    """Without backticks, and with its abbreviations spelt out."""
    spelt = "; ".join(f"{short}, {long}" for short, long in abbreviations_in(" ".join(paragraphs)).items())
    return [*map(quoted, paragraphs), closing, *([f"Abbreviations: {spelt}."] if spelt else [])]


def resolved_config(config: Config) -> str:
    """Every setting of the studies that ran, with sweeps spelt out. It runs again as it is."""
    document = config.model_dump(mode="json", exclude={"results", "shards", "studies"})
    document["studies"] = {name: study.model_dump(mode="json") for name, study in config.selected.items()}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(document, Dumper=dumper, sort_keys=False, default_flow_style=None, width=110)
