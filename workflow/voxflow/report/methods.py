"""A methods text written from the settings, with the versions and the resolved config."""

import platform
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import Any, TypeVar

import yaml

from voxflow.clips import Clip
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model
from voxflow.config.run import Config
from voxflow.config.system import System
from voxflow.evaluation.intervals import DRAWS
from voxflow.plan.inputs import Inputs
from voxflow.report.findings import Findings
from voxflow.report.names import setting_text, used_settings
from voxflow.report.scores import WHOLE
from voxflow.report.wording import counted, either, level

Part = TypeVar("Part", FrontEnd, Model)
_MOST_DESCRIBED = 6
_LIBRARIES = ("voxflow", "snakemake", "numpy", "scipy", "numba", "soundfile", "soxr", "h5py", "matplotlib")
_ADAPTED = {
    "map": "Mixtures adapted by MAP from a background model of all training audio",
    "hardmap": "Full-covariance mixtures adapted from a background model, with one component a frame,",
    "supervector": "Supervectors over a background model, projected by LDA,",
}
_SILENCE = {"cut": "cut out before framing", "remove": "dropped", "trim": "dropped away from speech"}
_SPELT_OUT = {
    *("kind", "coefficients", "c0", "sample_rate", "amplitude", "silence", "silence_db", "silence_block_ms"),
    *("preemphasis", "frame_ms", "hop_ms", "window", "filters", "low_hz", "high_hz", "log_base", "floor_db"),
    *("lpc_order", "deltas", "normalize"),
}
"""The front end's settings that have a phrase. Any other that was changed is given by its name."""
_CEPSTRA = {"mfcc": "mel-frequency", "lfcc": "linear-frequency", "lpcc": "linear-prediction"}


def _settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {setting_text(value)}" for name, value in settings.items())


def _sizes(parts: Iterable[Part], size: str) -> list[tuple[Part, str]]:
    """The parts that differ in more than their size, each with its sizes in words."""
    found: dict[Part, set[int]] = {}
    for part in parts:
        found.setdefault(part.without([size]), set()).add(getattr(part, size))
    return [(part, either(sorted(sizes))) for part, sizes in found.items()]


def _front_end(own: FrontEnd, sizes: str) -> str:
    steps = [f"audio at {own.rate} Hz" + f", scaled by its {own.amplitude}" * (own.amplitude != "none")]
    if own.silence != "keep":
        how = _SILENCE[own.silence]
        steps.append(
            f"{own.silence_block_ms:g} ms blocks {own.silence_db:g} dB or more under the reference {how}"
        )
    steps += [f"pre-emphasis {own.preemphasis:g}"]
    steps += [f"{own.frame_ms:g} ms {own.window.capitalize()} frames every {own.hop_ms:g} ms"]
    band = f"from {own.low_hz:g} to {own.high_hz or own.rate / 2:g} Hz"
    if own.kind == "lpcc":
        order = f"order {own.lpc_order}" if own.lpc_order else "the same order"
        steps.append(f"an autocorrelation predictor of {order}, {band}")
    else:
        steps.append(f"{own.filters} triangular filters {band}; logarithms to base {own.log_base}")
        steps += [] if own.floor_db is None else [f"a spectral floor {own.floor_db:g} dB under the mean"]
    steps += [["first differences", "first and second differences"][own.deltas - 1]] * bool(own.deltas)
    steps += [f"each file's {own.normalize.replace('_', ' and ')} normalised"] * (own.normalize != "none")
    if rest := {name: value for name, value in own.changed().items() if name not in _SPELT_OUT}:
        steps.append(_settings_text(rest))
    kind = _CEPSTRA.get(own.kind, own.kind)
    return (
        f"{own.kind.upper()} features were {sizes} {kind} cepstra{' and c0' * own.c0} ({'; '.join(steps)})."
    )


def _model(own: Model, sizes: str) -> str:
    if own.kind == "vq":
        return (
            f"Codebooks of {sizes} codewords were trained by LBG and scored by mean {own.distance} distance."
        )
    if own.kind == "gmm":
        start = "an LBG codebook" if own.start == "lbg" else "random frames"
        start += " with unit variances" * (own.start_variance == "unit")
        passes = f"up to {own.iterations}" if own.tolerance else str(own.iterations)
        return (
            f"Mixtures of {sizes} Gaussians with {own.covariance} covariances were started from {start} and "
            f"trained by {passes} EM passes, with variances floored at {own.variance_floor:g} of the data's."
        )
    rest = {name: value for name, value in used_settings(own).items() if name not in ("kind", "components")}
    size = f"{sizes} components, " * ("components" in used_settings(own))
    return f"{_ADAPTED.get(own.kind, own.kind)} had {size}{_settings_text(rest)}."


def _capped(sentences: list[str]) -> list[str]:
    sentences = list(dict.fromkeys(sentences))
    more = len(sentences) - _MOST_DESCRIBED
    return sentences[:_MOST_DESCRIBED] + [f"The config lists {counted(more, 'further variant')}."] * (
        more > 0
    )


def _options(systems: list[System], inputs: Inputs) -> Iterator[str]:
    if any(system.needs_labels for system in systems):
        source = (
            "automatic labels made with pocketsphinx"
            if inputs.settings.labels == "auto"
            else "the corpus's labels"
        )
        yield f"A frame belonged to the phone at its centre, by {source}."
    if picks := [system.limit.pick for system in systems if system.limit.train_s or system.limit.test_s]:
        how = either(
            {"first": "the first frames", "random": "a random draw of frames"}[pick] for pick in picks
        )
        yield f"Where speech was limited, {how} stayed; a speaker with less kept all."
    if any(system.limit.equal_among for system in systems):
        yield "In equal comparisons, a speaker kept no more frames of any class than of the scarcest."
    if any(system.fuse for system in systems):
        yield "Fused systems summed their streams' weighted frame scores."
    if any(
        how.changed()
        for system in systems
        for own in system.enroll_on.values()
        for how in own.copies.values()
    ):
        yield "Systems with `enroll_on` also trained on degraded copies of the training audio."
    if any(len(system.enroll_on) > 1 for system in systems):
        yield "With several environments, a test file was scored in the one whose mixture fitted it best."
    if norms := [f"{system.norm.upper()}-norm" for system in systems if system.norm != "none"]:
        yield f"Where scores were normalised ({either(norms)}), the enrolled speakers were the cohort."
    if any(system.choose for system in systems):
        yield "Chosen model sizes were picked on the last quarter of the training files, never on test files."


def _amount(by_speaker: list[list[Clip]]) -> str:
    seconds = sum(clip.duration_s for clips in by_speaker for clip in clips) / len(by_speaker)
    files = round(sum(map(len, by_speaker)) / len(by_speaker), 1)
    return f"{seconds:.1f} s in {files:g} file{'s' * (files != 1)}"


def _data(findings: Findings, inputs: Inputs) -> Iterator[str]:
    plan, speakers = findings.plan, len(findings.roster.speakers)
    kind = "synthetic speakers" if inputs.corpus.synthetic else "speakers"
    yield f"Closed-set identification was tested among {speakers:,} {kind}."
    told: dict[str, list[str]] = {}
    for condition, folds in plan.divisions.items():
        train, test = (_amount([roles[side] for own in folds for roles in own.values()]) for side in (0, 1))
        rotated = f", in each of {len(folds)} folds" * (len(folds) > 1)
        told.setdefault(f"trained on a mean of {train} and was tested on {test}{rotated}", []).append(
            condition
        )
    for text, conditions in told.items():
        yield (
            f"Under {either(conditions, 'and')}, a speaker {text}." if len(told) > 1 else f"A speaker {text}."
        )
    for condition in plan.divisions:
        if how := plan.study.conditions[condition].degrade.changed():
            yield f"Under {condition}, the test audio was degraded ({_settings_text(how)})."


def _trials(findings: Findings) -> Iterator[str]:
    segments, study = findings.roster.segments, findings.plan.study
    kinds = ["each test file"] * ("file" in segments) + ["a speaker's test files joined"] * (
        "joined" in segments
    )
    if windows := [segment for segment in segments if segment not in WHOLE]:
        where = "across a speaker's test files" if study.join else "within a file"
        kinds.insert(0, f"each window of {either(windows)} s, advanced by one frame {where}")
    yield f"A trial was {'; or '.join(kinds)}. The speaker with the best summed frame score won."
    yield "A trial without a frame, or of a speaker without a model, counted as a miss."
    if any(result.entry.repeats > 1 for result in findings.results):
        yield f"What draws at random was repeated with {study.repeats} seeds, and the trials were pooled."
    yield (
        f"{level(findings.settings.confidence)} intervals come from a Bayesian bootstrap over speakers "
        f"({DRAWS:,} draws), in mid-P form. Systems were compared by a permutation test over "
        "speakers, adjusted for all pairs by the maximum statistic."
    )


def versions(inputs: Inputs) -> str:
    names = [*_LIBRARIES, *["pocketsphinx"] * (inputs.settings.labels == "auto")]
    return ", ".join([*(f"{name} {version(name)}" for name in names), f"Python {platform.python_version()}"])


def methods_paragraphs(findings: Findings, inputs: Inputs, *, seed: int, software: str) -> list[str]:
    systems = [experiment.runs[0].enrolment.system for experiment in findings.plan.experiments]
    streams = [stream for system in systems for stream in system.streams]
    front_ends = [_front_end(*own) for own in _sizes((stream.features for stream in streams), "coefficients")]
    models = [_model(*own) for own in _sizes((stream.model for stream in streams), "components")]
    return [
        " ".join(_data(findings, inputs)),
        " ".join([*_capped(front_ends), *_capped(models), *_options(systems, inputs)]),
        " ".join(_trials(findings)),
        f"The seed was {seed}. Software: {software}.",
    ]


def resolved_config(config: Config) -> str:
    """Every setting of the studies that ran, with sweeps spelt out. It runs again as it is."""
    document = config.model_dump(mode="json", exclude={"results", "shards", "studies"})
    document["studies"] = {name: study.model_dump(mode="json") for name, study in config.selected.items()}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(document, Dumper=dumper, sort_keys=False, default_flow_style=None, width=110)
